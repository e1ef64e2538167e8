"""The header does not compile, or is refused, for a bfloat or Python scalar, a parameter named like a keyword or 'ret',
no parameters, or no kernel.

The DSL puts names and annotations into a fixed template unchecked. With this fix, every signature gets a header that
compiles as C and as C++.
"""

import dataclasses
from typing import Any

from cutlass_dsl_fixed.cabi.c_names import shielded_from_macros
from cutlass_dsl_fixed.cabi.c_parameters import TensorList
from cutlass_dsl_fixed.cabi.c_text import c_parameters
from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.signature.parameters import Tensor
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.dsl_errors import user_error

from .argument_lists import HeaderArgument, lists_of, type_namer

_WRAPPERS_OWN_NAMES = {"args", "int32_t", "module", "ret"}
_NO_KERNEL = """
/* The function launches no kernel, so there is nothing to load. */
typedef struct {{ cudaLibrary_t module; }} {type};
static inline cudaError_t {prefix}_Kernel_Module_Load({type} *module) {{ module->module = 0; return cudaSuccess; }}
static inline void {prefix}_Kernel_Module_Unload({type} *module) {{ (void)module; }}
"""
_NO_ARGUMENTS = """
#ifdef __cplusplus
extern "C"
#endif
void {entry}(void **, int32_t);

static inline int32_t {wrapper}({parameters}) {{
    int32_t ret = 0;
    void *args = &ret;
    {entry}(&args, 1);
    return ret;
}}
"""


@step(targets.DECLARE_ARGUMENTS)
def declare_parameters_by_compiled_type_and_c_name(arguments: list[HeaderArgument], prefix: str) -> None:
    described = {argument: argument.described for argument in arguments if argument.described}
    parameters = c_parameters(list(described.values()), type_namer(prefix), _WRAPPERS_OWN_NAMES)
    for argument, parameter in zip(described, parameters, strict=True):
        declaration, addresses, types = lists_of(parameter)
        # What a tensor's struct holds is the matter of `header-layout`.
        is_tensor = isinstance(parameter.kind, Tensor | TensorList)
        argument.lists = declaration, addresses, argument.lists[2] if is_tensor else types


@wraps("cutlass.cute.export.c_header_generator:CuteCHeaderGenerator._generate_wrapper_function")
def make_the_wrapper_valid_c(
    self: Any,
    dsl_name: str,
    symbol_prefix: str,
    execution_args: Any,
    function_name: str,
    kernel_info: dict[str, Any],
    c_header_arguments: Any,
    *,
    original: Original,
) -> str:
    lists, module_type = c_header_arguments, f"{symbol_prefix}_Kernel_Module_t"  # None without parameters.
    if lists is not None and lists.error_msg is not None:
        raise user_error(f"Cannot write a C header: {lists.error_msg}")
    declarations = lists.arguments if lists else []
    if lists and lists.packed_args:
        types = "".join(lists.declarations).replace(lists.dummy_prefix_name, symbol_prefix)
        lists = dataclasses.replace(lists, declarations=[])
        wrapper = original(self, dsl_name, symbol_prefix, execution_args, function_name, kernel_info, lists)
    else:  # The DSL's template would leave a stray comma.
        types = ""
        wrapper = _NO_ARGUMENTS.format(
            entry=f"_mlir_{symbol_prefix}__mlir_ciface_{function_name}",
            wrapper=f"{dsl_name.lower()}_{symbol_prefix}_wrapper",
            parameters=", ".join([f"{module_type} *module", *declarations]),
        )
    names = [name for each in declarations for name in getattr(each, "identifiers", ())]
    loader = "" if kernel_info else _NO_KERNEL.format(prefix=symbol_prefix, type=module_type)
    return loader + types + shielded_from_macros(wrapper, names)
