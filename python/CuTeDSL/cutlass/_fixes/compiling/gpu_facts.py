"""A launch with min_blocks_per_mp=2 fails to compile with no GPU, or silently loses its shared-memory carve-out, or
takes another GPU's figure. HardwareInfo needs the GPU itself.

The trace asks the driver about device 0, whatever arch it compiles for. With this fix, the DSL's device queries and
HardwareInfo answer for the target GPU, whichever GPU is here, or none.
"""

import functools
from collections.abc import Callable
from typing import Any

from cutlass_dsl_fixed.gpus import arch_names, gpu_records, local_gpu
from cutlass_dsl_fixed.gpus.target_gpu import fact, fact_name, target_arch
from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.settings import GPU
from cutlass_dsl_fixed.upstream import compilation, targets

NEEDS = ("arch",)

_CAPABILITY = ("COMPUTE_CAPABILITY_MAJOR", "COMPUTE_CAPABILITY_MINOR")


@step(*targets.BUILD)
def record_the_target(record: compilation.Compilation) -> None:
    record.arch = str(record.options.gpu_arch or record.dsl.envar.arch)


def _arch_that_answers_for_the_capability() -> str | None:
    """Outside a compile, the capability is how programs find their GPU. So there only a file stands in for it."""
    return compilation.arch_being_compiled() or (arch_names.stated() if GPU.get() else None)


@wraps("cutlass.base_dsl.runtime.cuda:get_compute_capability_major_minor")
def answer_with_the_targets_capability(*args: Any, original: Original, **kwargs: Any) -> Any:
    arch = _arch_that_answers_for_the_capability()
    return tuple(fact(name, arch) for name in _CAPABILITY) if arch else original(*args, **kwargs)


@wraps("cutlass.base_dsl.runtime.cuda:get_device_attribute")
def answer_with_the_targets_attribute(attribute: Any, device_id: int = 0, *, original: Original) -> Any:
    name = local_gpu.name_of(attribute)
    measure = functools.partial(original, attribute, device_id)
    if name is None or (name in _CAPABILITY and not _arch_that_answers_for_the_capability()):
        return measure()
    return fact(fact_name(name, device_id), target_arch(), measure)


@wraps("cutlass.utils.hardware_info:HardwareInfo.__init__")
def do_without_an_initialised_gpu(self: Any, device_id: int = 0, *, original: Original) -> None:
    if local_gpu.is_initialised():
        original(self, device_id)
        return
    self.device_id = device_id
    if not GPU.get():  # Programs learn from this constructor that there is no GPU to ask.
        fact(fact_name("MULTIPROCESSOR_COUNT", device_id), target_arch())


def _ask(hardware: Any, name: str, method: Callable[..., int], *arguments: Any) -> int:
    measure = functools.partial(method, hardware, *arguments) if hasattr(hardware, "device") else None
    return fact(fact_name(name, getattr(hardware, "device_id", 0)), target_arch(), measure)


@wraps("cutlass.utils.hardware_info:HardwareInfo.get_device_multiprocessor_count")
def answer_with_the_targets_multiprocessors(self: Any, *, original: Original) -> int:
    return _ask(self, "MULTIPROCESSOR_COUNT", original)


@wraps("cutlass.utils.hardware_info:HardwareInfo.get_l2_cache_size_in_bytes")
def answer_with_the_targets_cache_size(self: Any, *, original: Original) -> int:
    return _ask(self, "L2_CACHE_SIZE", original)


@wraps("cutlass.utils.hardware_info:HardwareInfo.get_max_active_clusters")
def answer_with_the_targets_clusters(self: Any, cluster_size: int, stream: Any = None, *, original: Original) -> int:
    if int(cluster_size) not in gpu_records.CLUSTER_SIZES:
        raise ValueError(f"Cluster size {cluster_size} is not between 1 and {gpu_records.CLUSTER_SIZES[-1]}")
    device = getattr(self, "device_id", 0)
    if stream is not None and hasattr(self, "device") and local_gpu.device_for(target_arch(), device) == device:
        # A stream may own only part of the GPU. No fact has this name, so a cache cannot take it as unchanged.
        count = original(self, cluster_size, stream)
        compilation.note_read("gpu", "CLUSTERS_ON_A_STREAM", count)
        return count
    return _ask(self, f"{gpu_records.CLUSTERS}{int(cluster_size)}", original, cluster_size)
