"""The C compiler and NVIDIA's runtime for the host that will run the library."""

import os
import re
import shlex
import shutil
import subprocess
import zipfile
from pathlib import Path

from ...util.typed_text import setting, unquoted
from ...wheels.installation import Installation
from ...wheels.linking import (
    SHARED_RUNTIME,
    STATIC_RUNTIME,
    find_toolkit,
    required_toolkit,
    static_runtime,
    tvm_ffi_file,
)
from ..errors import BuildError
from ..generating.c_source import CSource
from ..request import Request


class Toolchain:
    """The constructor finds the compiler and the runtime, so that a missing one is reported before the spec runs."""

    def __init__(self, request: Request, installation: Installation, flavour: int | None) -> None:
        self._request = request
        self._flavour = flavour
        cross = request.cross_host
        if request.shared_runtime:
            self._runtime = b""
        elif cross:
            self._runtime = _runtime_in_wheel(request.runtime_wheel, installation.release, flavour, cross)
        else:
            self._runtime = Path(static_runtime(installation, flavour)).read_bytes()
        given = unquoted(request.cc or "") or (f"{cross}-linux-gnu-gcc" if cross else setting("CC") or "cc")
        try:
            program, *flags = [given] if shutil.which(given) else shlex.split(given)
        except ValueError as error:
            raise BuildError(f"the C compiler {given!r} is not a command: {error}.") from None
        if not (found := shutil.which(os.path.expanduser(program))):
            package = f"gcc-{cross}-linux-gnu" if cross else "gcc"
            raise BuildError(f"the C compiler {program!r} was not found. Install {package}, or name one with --cc.")
        self._cc = [os.path.abspath(found), *flags]

    def link(self, source: CSource, objects: list[str]) -> list[str]:
        """Make the libraries in the scratch folder, which holds the header and the objects. Returns what to ship."""
        library, folder, tvm_ffi = self._request.library, self._request.scratch, self._request.tvm_ffi
        includes = [required_toolkit(self._flavour).include] if source.needs_cuda_headers() else []
        includes += [tvm_ffi_file("include")] if tvm_ffi else []
        # Every worker is idle while this compiles. -O2 would take twice as long, to save nanoseconds a call.
        flags = ["-std=gnu11", "-O1", "-fno-inline", "-fPIC", *(f"-I{each}" for each in includes)]
        # The DSL's shared runtime contains CUDA's, and exports each CUDA function with a leading underscore.
        if self._request.shared_runtime:
            flags.append('-DDISPATCH_CUDA_PREFIX="_"')
        dispatcher = f"{library}__dispatch"
        # The #ident outlasts `strip`, and is how a later build knows the libraries for ours.
        (folder / f"{dispatcher}.c").write_text(f'#ident "{dispatcher}"\n{source.dispatcher()}', "utf-8")
        (folder / "exports.map").write_text(source.version_script(), "utf-8")

        # Relative names, no debug information and `ar`'s D keep paths and times out of the bytes.
        self._run(*self._cc, *flags, "-c", f"{dispatcher}.c")
        objects = [f"{dispatcher}.o", *objects]
        self._run(self._run(*self._cc, "-print-prog-name=ar"), "rcsD", f"lib{library}.a", *objects)
        if self._request.shared_runtime:
            copies = []
            self._stub(SHARED_RUNTIME, [])
        else:
            copies = self._copy_the_runtimes()
            objects.append(STATIC_RUNTIME)
            named = self._runtime + (folder / f"lib{library}.a").read_bytes()
            calls = sorted({name.decode() for name in re.findall(rb"(cuda[A-Z]\w+)\0", named)})
            self._stub(f"libcudart.so.{self._flavour}", calls)
        needs = ["-Wl,--as-needed", "-lpthread", "-lm"]
        # A manylinux wheel may name only the system's libraries, and auditwheel would copy any other into it.
        if self._request.runtime != "preloaded":
            needs = ["-Wl,--no-as-needed", "runtime.stub", *needs]
            needs += [tvm_ffi_file("lib/libtvm_ffi.so")] if tvm_ffi else []
        linker = f"-Wl,-soname,lib{library}.so,--version-script=exports.map,-rpath,$ORIGIN,-z,noexecstack"
        self._run(*self._cc, "-shared", linker, *objects, *needs, "-o", f"lib{library}.so")
        shutil.copyfile(folder / f"lib{library}.a", folder / f"lib{library}.static.a")  # For the pkg-config file.
        return [f"lib{library}.a", f"lib{library}.static.a", f"lib{library}.so", *copies]

    def undefined_symbols(self) -> set[str]:
        """Of the shared library, once it is linked."""
        nm = self._run(*self._cc, "-print-prog-name=nm")
        return set(self._run(nm, "--dynamic", "--undefined-only", f"lib{self._request.library}.so").split())

    def _stub(self, soname: str, functions: list[str]) -> None:
        """Make a stub library to link against, so that ours depends on `soname` even if this machine lacks it.

        CUDA's symbols carry its soname as their version. Without that, they would bind to whichever runtime a
        process had loaded first, whose launches then fail.
        """
        folder = self._request.scratch
        (folder / "stub.c").write_text("".join(f"void {name}(void) {{}}\n" for name in functions), "utf-8")
        (folder / "stub.map").write_text(f"{soname} {{ global: cuda*; }};\n", "utf-8")
        linker = f"-Wl,-soname,{soname},--version-script=stub.map"
        self._run(*self._cc, "-w", "-shared", "-fPIC", "-fvisibility=default", linker, "stub.c", "-o", "runtime.stub")

    def _copy_the_runtimes(self) -> list[str]:
        folder, cudart = self._request.scratch, f"libcudart.so.{self._flavour}"
        (folder / STATIC_RUNTIME).write_bytes(self._runtime)
        toolkit = None if self._request.cross_host else find_toolkit(self._flavour)
        if not (toolkit and toolkit.can_run_kernels and Path(toolkit.libraries, cudart).exists()):
            return [STATIC_RUNTIME]
        shutil.copyfile(Path(toolkit.libraries, cudart), folder / cudart)
        return [STATIC_RUNTIME, cudart]

    def _run(self, *command: str) -> str:
        folder = self._request.scratch
        environment = {**self._request.environment, "TMPDIR": str(folder)}
        try:
            done = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace"
            )
        except OSError as error:
            raise BuildError(f"cannot run {command[0]}: {error.strerror}") from None
        if done.returncode:
            raise BuildError(f"{command[0]} failed with status {done.returncode}:\n{done.stderr[-2000:]}")
        return done.stdout.strip()


def _runtime_in_wheel(given: Path | None, release: str, flavour: int | None, host: str) -> bytes:
    wanted = f"nvidia-cutlass-dsl-libs-cu{flavour}"
    remedy = (
        "Fetch it, and pass its path as --runtime-wheel:\n"
        f"  pip download --no-deps --only-binary=:all: --platform manylinux_2_28_{host} {wanted}=={release}"
    )
    if given is None:
        raise BuildError(f"the static runtime for {host} is only in NVIDIA's {host} wheel. {remedy}")
    stem = f"{wanted.replace('-', '_')}-{release}"
    wheel = min(given.glob(f"{stem}-*{host}.whl"), default=given) if given.is_dir() else given
    try:
        with zipfile.ZipFile(wheel) as archive:
            if host.encode() in archive.read(f"{stem}.dist-info/WHEEL"):
                return archive.read(f"nvidia_cutlass_dsl/cu{flavour}/lib/{STATIC_RUNTIME}")
    except (OSError, zipfile.BadZipFile) as error:
        raise BuildError(f"cannot read {wheel} as a wheel ({error}). {remedy}") from None
    except KeyError:
        pass
    raise BuildError(f"{wheel} is not the {host} wheel of {wanted} {release}. {remedy}")
