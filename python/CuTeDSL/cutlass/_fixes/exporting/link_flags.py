"""With --with-tvm-ffi, aot_config's flags do not find libtvm_ffi, and a space in a path splits it.

The DSL prints only the runtime's folder, and quotes nothing.
"""

import shlex

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.wheels.library_flags import library_flags


@wraps("cutlass.cute.export.aot_config:get_libs", script=True)
def add_tvm_ffis_folder(enable_tvm_ffi: bool = False, target: str = "", *, original: Original) -> str:
    from cutlass.runtime import find_runtime_libraries

    libraries = find_runtime_libraries(enable_tvm_ffi=enable_tvm_ffi)
    if not libraries:
        return original(enable_tvm_ffi, target)
    return shlex.join(library_flags(libraries[0], libraries[-1] if enable_tvm_ffi else None, target))


@wraps("cutlass.cute.export.aot_config:get_ldflags", script=True)
def quote_for_a_shell(target: str = "", *, original: Original) -> str:
    flag = original(target)
    return flag and shlex.quote(flag)
