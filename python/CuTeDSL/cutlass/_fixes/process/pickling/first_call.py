"""A worker that sees no GPU builds for a default arch, and CUDA's error for that names neither the arch nor the cure.

A copy's first call gives both. It goes through attributes of the instance, which a call that succeeds takes away.
"""

import functools
from typing import Any

from cutlass_dsl_fixed.gpus import local_gpu
from cutlass_dsl_fixed.settings import ARCH
from cutlass_dsl_fixed.upstream.dsl_errors import user_error

from .engines import is_for_tvm_ffi

# A TVM-FFI function with no parameters calls native code directly. It only asks for this beforehand.
_HANDLE = "__chandle__"


def name_an_absent_arch(copy: Any, arch: str) -> None:
    from cutlass.base_dsl.common import DSLBaseError

    own = vars(copy)
    if not is_for_tvm_ffi(type(copy)):
        names = ["to", "run_compiled_program"]
    else:
        names = ["_kwargs_wrapper" if "_kwargs_wrapper" in own else _HANDLE]
    kept = {name: own[name] for name in names if name in own}

    def first_call(name: str, /, *args: Any, **kwargs: Any) -> Any:
        if name == _HANDLE:
            _refuse_if_absent(arch)
        try:
            result = kept[name](*args, **kwargs) if kept else getattr(type(copy), name)(copy, *args, **kwargs)
        except (RuntimeError, DSLBaseError):
            _refuse_if_absent(arch)
            raise
        own.update(kept)
        for each in {*names} - {*kept}:
            own.pop(each, None)
        return result

    own.update({name: functools.partial(first_call, name) for name in names})


def _refuse_if_absent(arch: str) -> None:
    if local_gpu.is_initialised():
        is_here = local_gpu.device_for(arch, 0) is not None
    else:
        is_here = local_gpu.record_in_a_child(arch, 0, with_clusters=False) is not None
    if not is_here:
        raise user_error(
            f"this function was compiled for {arch} in another process, and this machine has no GPU that runs it. "
            "A worker that has no GPU, or was forked after CUDA started, cannot detect the arch. "
            f'State it there, as with {ARCH}=sm_90a or options="--gpu-arch sm_90a".'
        )
