"""One function of the library: its declaration, and the code that checks a call and passes it to an image."""

import dataclasses
import textwrap
from collections.abc import Iterator

from ...cabi.c_names import shielded_from_macros
from ...cabi.c_parameters import Kind, TensorList
from ...cabi.c_text import CParameter, c_parameters
from ..running.call import Argument
from . import contract
from .functions import FunctionImages, passed_by_the_caller

# The generated bodies use these names, so a parameter with one of them is renamed.
_RESERVED_NAMES = {"args", "int32_t", "uint64_t", "uintptr_t", "status", "image"}
_RESERVED_NAMES |= {"_dispatch_select", "_dispatch_refuse", "_dispatch_report"}


class CFunction:
    def __init__(self, name: str, built: FunctionImages) -> None:
        self.name = name
        self._built = built
        self._checks = built[0][0].kernel.export.checks
        self._passed = passed_by_the_caller(built)
        self._names = [each.parameter.name for each in self._passed[-1]]  # The oldest arch's.
        self._parameters_by_image = [self._parameters(arguments, self._names) for arguments in self._passed]
        self.parameters = self._parameters_by_image[-1]
        self._parameter_list = ", ".join(each.declaration for each in self.parameters) or "void"

    def _parameters(self, arguments: list[Argument], names: list[str]) -> list[CParameter]:
        renamed = [dataclasses.replace(each.parameter, name=name) for each, name in zip(arguments, names, strict=True)]
        return c_parameters(renamed, self._type_name, _RESERVED_NAMES | {self.name})

    def _type_name(self, kind: Kind, name: str) -> str:
        return f"{self.name}_list_{name}_t" if isinstance(kind, TensorList) else f"{self.name}_{name}_t"

    def types(self) -> list[tuple[str, str]]:
        return [each for parameter in self.parameters for each in parameter.types.items()]

    def declaration(self) -> str:
        return self._shielded(f"\n{self.comment(self._checks)}\nint32_t {self.name}({self._parameter_list});\n")

    def comment(self, checks: str) -> str:
        of_archs = {str(job.arch): each for (job, _), each in zip(self._built, self._parameters_by_image, strict=True)}
        return "/* " + "\n * ".join(contract.comment_lines(dict(reversed(of_archs.items())), checks)) + "\n */"

    def _shielded(self, text: str) -> str:
        return shielded_from_macros(text, [name for each in self.parameters for name in each.identifiers])

    def entry(self, index: int) -> str:
        return f"_dispatch_to_{self._built[index][0].symbol}"

    def entries(self) -> Iterator[str]:
        """For each image, a function of the public signature."""
        for index, (_, image) in enumerate(self._built):
            parameters, addresses = self._parameters_by_image[index], []
            passed = dict(zip((each.parameter.name for each in self._passed[index]), parameters, strict=True))
            for argument in image.arguments:
                parameter = passed.get(argument.parameter.name)
                given = iter(parameter.addresses() if parameter else ())
                presets = argument.preset or argument.field_defaults
                addresses += [_address_of(each) if each else next(given) for each in presets]
            body = [
                *contract.checks(self.name, parameters, self._checks),
                "int32_t status = 0;",
                f"void *args[] = {{{', '.join([*addresses, '&status'])}}};",
                f"{image.entry}(args);",
                f'return _dispatch_report("{self.name}", status);',
            ]
            statements = textwrap.indent("\n".join(body), "    ")
            yield f"void {image.entry}(void **);"
            yield self._shielded(f"\nstatic int32_t {self.entry(index)}({self._parameter_list}) {{\n{statements}\n}}\n")

    def definition(self, table: str) -> str:
        names = ", ".join(each.name for each in self.parameters)
        return self._shielded(f"""
#undef {self.name}
int32_t {self.name}({self._parameter_list}) {{
    struct _dispatch_image *image;
    int32_t status = _dispatch_select(&{table}, -1, &image);
    return status ? status : ((__typeof__({self.name}) *)image->entry)({names});
}}
""")


def _address_of(preset: bytes) -> str:
    return f"&(uint64_t){{{int.from_bytes(preset, 'little'):#x}}}"  # Every host is little-endian.
