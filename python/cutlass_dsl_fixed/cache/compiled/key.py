"""Everything that can change what the compiler's passes make of a module, as named parts and their digest.

The key holds the traced program, not its source: tracing reads globals, closures and the environment.
"""

import functools
import os
import re
import shlex
from typing import Any, NamedTuple

from ... import __version__
from ...ir import host_ir
from ...util.file_digests import file_digest
from ...wheels.installation import flavour_of, loaded_compiler
from ...wheels.recorded_files import recorded_files
from ..digests import digest_of
from ..loaded import dsl_objects, loaded_dsl, release
from . import option_files

# The variables that the native compiler reads, and their families. It holds its own ptxas and libdevice, so the
# path of a toolkit changes nothing.
_COMPILER_VARIABLE = re.compile(
    r"CUTE_DSL_KEEP|CAN_FINALIZE_DEBUG|LLVM_OVERRIDE_PRODUCER"
    r"|((LIB)?NVVM|PTXAS)_(?!(.*_)?(HOME|PATH|ROOT|DIR|PREFIX|BIN|LIBDEVICE|CONCURRENT_API)$).*"
)
# Options that make the passes write files or reports, which a hit would leave out.
_SIDE_EFFECT = re.compile(r"dump|print|output|keep|verbose|diagnostic|(?<![\w-])-v\b")
# The DSL never prints the report of ptxas. The option stays in the key, since a cubin lists its options.
_PTXAS_OPTIONS = re.compile(r"ptx-options='[^']*'")
_VERBOSE = re.compile(r"(?<![\w-])(--verbose|-v)(?![\w-])")
_ARCH = re.compile(r"cubin-chip=(\w+)")
_QUOTED_ARCH = re.compile(r"cubin-chip='\w+'")
_WORD = re.compile(r"""(?:[^\s'"]+|'[^']*'|"[^"]*"|\S)+""")
_KEEPS_PLACES = re.compile(r"(line-info|assertions)=true|iket|debug|locs")


class NoKeyError(Exception):
    """The passes must really run. The text says why."""


class TracedKey(NamedTuple):
    digest: str
    files: dict[str, bytes]  # By path, the digests of the files that went into it.
    parts: dict[str, str] = {}  # noqa: RUF012  All that the digest is made from, by name.
    has_signed_remainders: bool = False  # The traced program has a `%` that the DSL has marked for a warning.


def traced_key(module: Any, pipeline: str, *, checks_launches: bool = False) -> TracedKey:
    options = option_files.LINK_LIBRARIES.sub("", pipeline)
    linkers = [view.attributes for view in module.body.operations if "link-libraries" in view.attributes]
    linked = option_files.linked(pipeline) + [each.value for linker in linkers for each in linker["link-libraries"]]
    try:
        named = option_files.named_in(options)
        files = {path: file_digest(path) for path in [*linked, *named]}
        compiler = compiler_digest()
    except OSError as error:
        raise NoKeyError(f"cannot read {error.filename!r}") from None
    without_paths = functools.reduce(lambda text, path: text.replace(path, ""), named, options)
    if _SIDE_EFFECT.search(_PTXAS_OPTIONS.sub(lambda found: _VERBOSE.sub("", found[0]), without_paths)):
        raise NoKeyError("the options keep files or ask for reports")
    program = _bytecode(module, with_places=checks_launches or keeps_places(options))
    spelling = in_one_spelling(options)
    parts = {
        "program": digest_of([program]),
        "arch": " ".join(_ARCH.findall(spelling)),
        "options": _ARCH.sub("", spelling),
        "variables": " ".join(map(shlex.quote, compiler_variables())),
        "files": digest_of(files[path] for path in linked + named),
        "flavour": f"cu{flavour_of(loaded_compiler())}",
        "release": release(),
        "compiler": compiler.hex(),
        "package": __version__,
    }
    return TracedKey(digest_of(map(os.fsencode, parts.values())), files, parts, b"divmod_migration" in program)


def checks_launches() -> bool:
    """Those checks are added after the passes, and quote the files and lines of the launches."""
    return any(getattr(dsl.compile_options, "debug_launch_check", False) for dsl in dsl_objects())


def keeps_places(pipeline: str) -> bool:
    """Whether the files and lines that every traced program holds can get into the compiled one."""
    return "preserve-line-info=false" not in pipeline or bool(_KEEPS_PLACES.search(pipeline))


def in_one_spelling(pipeline: str) -> str:
    """Evens out spaces, and drops the copy of the arch that an option adds. The DSL always appends another."""
    return " ".join(_WORD.findall(_QUOTED_ARCH.sub("", pipeline)))


def _bytecode(module: Any, *, with_places: bool) -> bytes:
    """Without the paths of linked libraries, since the key holds their contents."""
    from cutlass._mlir.passmanager import PassManager

    copy = module.operation.clone(ip=False).operation
    for view in copy.regions[0].blocks[0].operations:
        if "link-libraries" in view.attributes:
            del view.attributes["link-libraries"]
    if not with_places:
        stripper = PassManager.parse("builtin.module(strip-debuginfo)", module.context)
        stripper.enable_verifier(False)
        stripper.run(copy)
    return host_ir.bytecode(copy)


def compiler_variables() -> list[str]:
    return [f"{name}={os.environ[name]}" for name in sorted(filter(_COMPILER_VARIABLE.fullmatch, os.environ))]


@functools.cache
def compiler_digest() -> bytes:
    """Settled once: the process keeps the compiler that it loaded, whatever happens to the file."""
    installation, path, status = loaded = loaded_dsl()
    if not loaded.compiler_was_replaced():
        recorded = recorded_files(installation, f"nvidia-cutlass-dsl-libs-cu{flavour_of(path)}").get(path)
        # The wheel's digest spares reading 190 MB.
        digest = recorded.sha256 if recorded and recorded.looks_untouched(status) else file_digest(path)
        if not loaded.compiler_was_replaced():  # Not while it was read, either.
            return digest
    raise NoKeyError("the compiler was replaced on disk after this process loaded it")
