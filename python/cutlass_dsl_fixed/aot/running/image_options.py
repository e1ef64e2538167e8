"""The options of one image's compile: the build's, the export's, and those of a library that was captured."""

import copy
import re
from typing import Any

from ..errors import BuildError
from .capturing import LibraryOptions
from .spec import Export

_DECIDED_BY_THE_BUILD = ("GPUArch", "EnableTVMFFI", "HostTarget")


def options_text(export: Export, arch: str, tvm_ffi: bool, cross_host: str | None) -> str:
    """The DSL accepts abbreviations, so its own parser checks the export's."""
    from cutlass.base_dsl.compiler import _parse_compile_options_from_str

    own = export.options
    parsed = export.call_from_its_line(_parse_compile_options_from_str, own) if own.strip() else None
    names_an_arch = re.search(r"cubin-chip|--gpu-name|(?<![\w-])-arch\b", own)
    if parsed and (parsed.gpu_arch or parsed.enable_tvm_ffi or names_an_arch):
        raise BuildError(
            f"its options {own!r} set --gpu-arch or --enable-tvm-ffi, which the build decides. "
            "Remove that, and use the build's --arch or --tvm-ffi."
        )
    host = f" --host-target linux-{cross_host}" if cross_host else ""
    return f"--gpu-arch {arch} {own}{' --enable-tvm-ffi' if tvm_ffi else ''}{host}"


def compiler_and_keywords(text: str, library: LibraryOptions | None) -> tuple[Any, dict[str, Any]]:
    """A `cute.compile`, and what to pass it. An option in `text` takes the place of the library's."""
    from cutlass import cute
    from cutlass.base_dsl.compiler import CompileCallable, CompileOptions, _parse_compile_options_from_str

    if library is None:
        return cute.compile, {"options": text}
    asked, defaults = _parse_compile_options_from_str(text), CompileOptions()
    joined = copy.deepcopy(library.compile_options)
    flags = tuple(re.findall(r"(?<!\S)--([\w-]+)", text))
    for kind, option in asked.options.items():
        is_named = (getattr(kind, "_cli_flag", getattr(kind, "option_name", "")) or "").startswith(flags)
        if is_named or kind.__name__ in _DECIDED_BY_THE_BUILD or option.value != defaults.options[kind].value:
            joined.options[kind] = option
    for name, value in vars(asked).items():  # What has no option class, such as debug{launch-check}.
        if name != "options" and value != getattr(defaults, name):
            setattr(joined, name, value)
    compiler = CompileCallable()
    compiler._compile_options = joined
    return compiler, library.keywords
