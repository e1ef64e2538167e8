"""The library's header, and the source of the functions that dispatch to its images."""

import collections
from collections.abc import Iterator
from importlib import resources

from ...cabi.c_names import KEYWORDS
from ...signature.parameters import BFLOAT, HALF, Scalar
from ..errors import BuildError
from .c_function import CFunction
from .functions import Functions

_TVM_FFI_PARAMETERS = "void *handle, const TVMFFIAny *args, int32_t count, TVMFFIAny *result"
# CUDA's own typedefs, which may be repeated. So the header needs no toolkit.
_DECLARATIONS_OF_TYPES = {
    HALF: "#include <cuda_fp16.h>",
    "cudaStream_t": "typedef struct CUstream_st *cudaStream_t;",
    "cudaGraph_t": "typedef struct CUgraph_st *cudaGraph_t;",
    "cudaGraphNode_t": "typedef struct CUgraphNode_st *cudaGraphNode_t;",
}
_STATUS = """\
/* Each function returns the CUDA status: 0, 1 where an argument breaks the contract above the function, or 209 where
 * no image fits the current device. A type in a shape or among strides marks a value that the caller gives. */"""


def refuse_reserved_names(library: str, functions: set[str]) -> None:
    """An export cannot have the name of a function or macro that the library defines by itself."""
    reserved = {f"{library}_load": "loads every function", f"{library}_last_error": "gives the last error's text"}
    for name in functions:
        reserved[f"{name}_load"] = f"loads {name}"
        reserved[_presence_macro(library, name)] = f"says whether the library has {name}"
    clashes = [
        f"{name}: the library's own {name} {reserved[name]}. Give the export another name with @aot.export(name=...)."
        for name in sorted(functions & reserved.keys())
    ]
    if clashes:
        raise BuildError("\n".join(clashes))


def _presence_macro(library: str, function: str) -> str:
    return f"{library}_has_{function.removeprefix(f'{library}_')}".upper()


class CSource:
    def __init__(self, library: str, functions: Functions, tvm_ffi: bool) -> None:
        self._library = library
        self._functions = functions
        self._tvm_ffi = tvm_ffi
        self._c_functions = {name: CFunction(name, built) for name, built in functions.items() if built and not tvm_ffi}
        self._scalars = {
            value.c_type
            for function in self._c_functions.values()
            for parameter in function.parameters
            for _, value in parameter.values()
            if isinstance(value, Scalar)
        }
        owners = collections.defaultdict(list)
        for name in functions:
            types = self._c_functions[name].types() if name in self._c_functions else []
            for taken in [*self._symbols_of(name), *(c_type for c_type, _ in types if c_type != BFLOAT)]:
                owners[taken].append(name)
        clashes = [
            f"{' and '.join(users)}: the C name {name} is taken. Rename an export or a parameter."
            for name, users in owners.items()
            if len(users) > 1 or name in KEYWORDS
        ]
        if clashes:
            raise BuildError("\n".join(clashes))

    def _symbols_of(self, function: str) -> list[str]:
        if not self._tvm_ffi:
            return [function]
        return [f"__tvm_ffi_{function}", f"__tvm_ffi_{function.removeprefix(f'{self._library}_')}"]

    def _helpers(self) -> dict[str, tuple[str, str]]:
        """The functions that every library has: by name, the prototype and the expression that it returns."""
        tables = ", ".join([*(f"&_dispatch_{name}__images" for name in self._functions), "NULL"])
        results = {
            f"{name}_load": ("int32_t ", f"_dispatch_load(&_dispatch_{name}__images)") for name in self._functions
        }
        every = f"(const struct _dispatch_function *[]){{{tables}}}"
        results[f"{self._library}_load"] = "int32_t ", f"_dispatch_load_all({every})"
        results[f"{self._library}_last_error"] = "const char *", "_dispatch_error"
        return {name: (f"{c_type}{name}(void)", value) for name, (c_type, value) in results.items()}

    def _presence_macros(self) -> Iterator[str]:
        macros: dict[str, bool] = {}
        for name, built in self._functions.items():
            macro = _presence_macro(self._library, name)
            macros[macro] = macros.get(macro, True) and bool(built)  # Two names may differ in case alone.
        return (f"#define {macro} {value:d}" for macro, value in macros.items())

    def needs_cuda_headers(self) -> bool:
        return bool(self._scalars & {HALF, BFLOAT})

    def header(self) -> str:
        lines = ["/* Written by cutlass-dsl-fixed build. */", "#pragma once", "", "#include <stdint.h>"]
        if self._tvm_ffi:
            lines.append("#include <tvm/ffi/c_api.h>")
        lines += [text for c_type, text in _DECLARATIONS_OF_TYPES.items() if c_type in self._scalars]
        lines += ["", "/* 1 for each function that this build has, for any arch. */", *self._presence_macros()]
        types = dict(each for function in self._c_functions.values() for each in function.types())
        lines += [text.rstrip() for text in types.values()]
        lines += ["", "#ifdef __cplusplus", 'extern "C" {', "#endif", ""]
        if self._tvm_ffi:
            for name, built in self._functions.items():
                if built:  # TVM-FFI's own checks are always the strict ones.
                    comment = CFunction(name, built).comment("strict")
                    lines += ["", comment, f"int __tvm_ffi_{name}({_TVM_FFI_PARAMETERS});"]
        else:
            lines += [_STATUS, *(function.declaration().rstrip() for function in self._c_functions.values())]
        lines += [
            "",
            "/* Loading for the current device ahead of a call, and the text of this thread's last failure. */",
        ]
        lines += [f"{prototype};" for prototype, _ in self._helpers().values()]
        return "\n".join([*lines, "", "#ifdef __cplusplus", "}", "#endif", ""])

    def dispatcher(self) -> str:
        supports = ["dispatch.h", "dispatch_tvm_ffi.h"] if self._tvm_ffi else ["dispatch.h"]
        parts = [f'#include "{self._library}.h"']
        parts += [resources.files(__package__).joinpath(name).read_text("utf-8") for name in supports]
        for arch in sorted({job.arch for built in self._functions.values() for job, _ in built}):
            parts.append(f"static int _dispatch_runs_{arch}(int major, int minor) {{ return {arch.c_condition()}; }}")
        for name in self._functions:
            parts += self._definition(name, f"_dispatch_{name}__images")
        for name, (prototype, value) in self._helpers().items():
            # The name may be a macro's: a library called `atomic` has `atomic_load`.
            parts += [f"#undef {name}", f"{prototype} {{ return {value}; }}"]
        return "\n".join([*parts, ""])

    def _definition(self, name: str, table: str) -> Iterator[str]:
        built, function, rows = self._functions[name], self._c_functions.get(name), []
        yield from (
            function.entries() if function else (f"int {image.entry}({_TVM_FFI_PARAMETERS});" for _, image in built)
        )
        for index, (job, image) in enumerate(built):
            entry, loaders = function.entry(index) if function else image.entry, "NULL, NULL"
            if prefix := image.loader_prefix:
                loaders = f"{prefix}_cuda_init, {prefix}_cuda_load_to_device"
                yield f"int32_t {prefix}_cuda_init(void **), {prefix}_cuda_load_to_device(void **, int32_t);"
            rows.append(f"{{_dispatch_runs_{job.arch}, (void (*)(void)){entry}, {loaders}, NULL}}")
        archs = ", ".join(str(job.arch) for job, _ in reversed(built)) or "none"
        yield f'DISPATCH_FUNCTION({table}, "{name}", "{archs}", {", ".join([*rows, "{0}"])});'
        if function:
            yield function.definition(table)
        elif built:
            full, short = self._symbols_of(name)
            call = f"_dispatch_call(&{table}, handle, args, count, result)"
            yield f"int {full}({_TVM_FFI_PARAMETERS}) {{ return {call}; }}"
            # Weak, so that two libraries with an export of the same name link into one program.
            yield f'int {short}({_TVM_FFI_PARAMETERS}) __attribute__((weak, alias("{full}")));'

    def version_script(self) -> str:
        """The shared library shows its functions and hides the images and the runtime."""
        functions = [symbol for name, built in self._functions.items() if built for symbol in self._symbols_of(name)]
        return f"{{ global: {' '.join(f'{symbol};' for symbol in [*functions, *self._helpers()])} local: *; }};\n"
