"""Facts about the GPU that a compile is for: from a recorded file, from the arch, or from such a GPU here."""

import contextlib
from collections.abc import Callable

from ..settings import GPU
from ..upstream.compilation import arch_being_compiled, note_read
from . import arch_names, gpu_records, local_gpu
from .arch_table import attributes_of
from .gpu_records import CLUSTERS, COMMAND, Record, UnknownGpuError

Measure = Callable[[], int]

_keeps_to_the_arch = False


def keep_to_the_arch() -> None:
    """From now on a later GPU that is here does not answer for an arch, though it runs it: the code goes elsewhere."""
    global _keeps_to_the_arch
    _keeps_to_the_arch = True


def target_arch() -> str | None:
    """None where this machine's GPU is the target."""
    return arch_being_compiled() or arch_names.stated()


def fact_name(name: str, device: int) -> str:
    return f"{name}@{device}" if device else name


def fact(name: str, arch: str | None, measure: Measure | None = None) -> int:
    """Answer, and note the read. Raises UnknownGpuError where nothing can answer.

    name: as in a Record, or with `fact_name` for a device other than the first.
    measure: the DSL's own way to ask that device, which is taken where it would work.
    """
    bare, _, device = name.partition("@")
    try:
        value = _look_up(bare, arch, int(device or 0), measure)
    except Exception:
        note_read("gpu", name, None)  # A trace may catch this, and go on with a figure of its own.
        raise
    note_read("gpu", name, value)
    return value


def named_record() -> Record:
    """Of the files that are named, the target's."""
    records = gpu_records.read_named_files()
    arch = target_arch() or _arch_if_none_is_stated(records, 0)
    if not (path := _path_for(arch, records)):
        raise _no_file_error(arch, records)
    return records[path]


def _look_up(name: str, arch: str | None, device: int, measure: Measure | None) -> int:
    records = gpu_records.read_named_files()
    if records and arch is None:
        arch = _arch_if_none_is_stated(records, device)
    path = _path_for(arch, records) if arch else None
    known = attributes_of(records[path].arch if path else arch) if arch else {}
    known.update(records[path].facts if path else {})
    if name in known and (records or not _another_gpu_answers(arch, device)):
        return known[name]
    if path:
        raise UnknownGpuError(f"{path} has no {name}, so that GPU or its driver gave none to `{COMMAND}`.")
    if records:
        raise _no_file_error(arch, records)
    return _ask_this_machine(name, arch, device, measure)


def _another_gpu_answers(arch: str | None, device: int) -> bool:
    """Whether a GPU here runs the arch, and may differ from the arch's row of the table."""
    if arch is None or _keeps_to_the_arch or arch.endswith("a"):
        return False
    if local_gpu.is_initialised():
        return local_gpu.device_for(arch, device) is not None
    with contextlib.suppress(UnknownGpuError):  # A driver that fails is as good as none.
        return local_gpu.record_in_a_child(arch, device, with_clusters=False) is not None
    return False


def _path_for(arch: str, records: dict[str, Record]) -> str | None:
    """The arch's own file. For a family such as sm_100f, a later member's will do."""
    own, is_family = arch_names.capability(arch), arch.endswith("f")
    found = sorted((arch_names.capability(record.arch), path) for path, record in records.items())
    return next((path for gpu, path in found if (arch_names.runs_on(arch, gpu) if is_family else gpu == own)), None)


def _arch_if_none_is_stated(records: dict[str, Record], device: int) -> str:
    if local_gpu.is_initialised() and local_gpu.device_for(None, device) is not None:
        return local_gpu.arch_of(device)
    here = local_gpu.record_in_a_child(None, device, with_clusters=False)
    if not here and len(records) > 1:
        raise UnknownGpuError(f"{GPU} names {_listed(records)}. Set CUTE_DSL_ARCH to choose one.")
    return (here or next(iter(records.values()))).arch


def _ask_this_machine(name: str, arch: str | None, device: int, measure: Measure | None) -> int:
    is_clusters = name.startswith(CLUSTERS)
    # Only GPUs of that very capability run an arch that ends in "a".
    wanted = f"{arch.rstrip('af')}a" if arch and _keeps_to_the_arch else arch
    if local_gpu.is_initialised():
        chosen = local_gpu.device_for(wanted, device)
        if chosen is None:
            raise _no_gpu_error(arch)
        # To count clusters the DSL compiles a kernel, which it cannot do within another compile.
        if (
            measure
            and chosen == device
            and (not is_clusters or (local_gpu.has_context() and not arch_being_compiled()))
        ):
            return measure()
        if (value := local_gpu.attribute(name, chosen)) is not None:
            return value
    record = local_gpu.record_in_a_child(wanted, device, with_clusters=is_clusters)
    if record is None:
        raise _no_gpu_error(arch)
    if name not in record.facts:
        raise UnknownGpuError(f"this machine's {record.arch} GPU gives no {name}.")
    return record.facts[name]


def _no_file_error(arch: str | None, records: dict[str, Record]) -> UnknownGpuError:
    return UnknownGpuError(
        f"{GPU} names no file for {arch}, only {_listed(records)}. {_remedy(arch)} Or set CUTE_DSL_ARCH."
    )


def _no_gpu_error(arch: str | None) -> UnknownGpuError:
    return UnknownGpuError(
        f"this machine has no {f'{arch} GPU' if arch else 'GPU'} to ask for its multiprocessors, cache or clusters, "
        f"and they cannot be guessed. {_remedy(arch)}"
    )


def _remedy(arch: str | None) -> str:
    gpu = f"an {arch} GPU" if arch else "the GPU"
    return f"Run `{COMMAND} > gpu.json` on a machine with {gpu}, and add that file to {GPU}."


def _listed(records: dict[str, Record]) -> str:
    return ", ".join(f"{path} ({record.arch})" for path, record in records.items())
