"""The linker's flags for the runtime and for TVM-FFI."""

import os


def library_flags(runtime: str, tvm_ffi: str | None, target: str = "") -> list[str]:
    """TVM-FFI's folder goes with its -l, since --ldflags is often asked for without --with-tvm-ffi."""
    flags = [link_flag(runtime)]
    if tvm_ffi:
        # Another target's libtvm_ffi comes from the user's sysroot.
        folder = [f"-L{os.path.dirname(tvm_ffi)}"] if is_native(target) else []
        flags += [*folder, link_flag(tvm_ffi)]
    return flags


def is_native(target: str) -> bool:
    return target.partition("-")[0] in ("", os.uname().machine)


def link_flag(library: str) -> str:
    name = os.path.basename(library)
    return f"-l{name[3:-3]}" if name.startswith("lib") and name.endswith(".so") else f"-l:{name}"
