"""A jit function that takes a named tuple with a Python number in it ends in StopIteration.

The DSL gives the host function no parameter for such a number, and then hands it the next argument's. With this fix the
number is a constant of the function.
"""

from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.signature.arguments import is_named_tuple, parts_of

Rebuilt = tuple[list[Any], int]


@wraps("cutlass.cutlass_dsl.cutlass:CutlassBaseDSL._generate_execution_arguments_for_known_types")
def keep_a_named_tuples_numbers_constant(
    self: Any,
    arg: Any,
    arg_spec: Any,
    arg_name: str,
    i: int,
    fop_args: list[Any],
    iv_block_args: int,
    *,
    original: Original,
) -> Rebuilt:
    if _holds_constants(arg):
        from cutlass._mlir import ir
        from cutlass.base_dsl.runtime.jit_arg_adapters import is_argument_constexpr

        # A kernel does get parameters for them.
        is_host = ir.InsertionPoint.current.block.owner.operation.name == "func.func"
        if is_host and not is_argument_constexpr(arg, arg_spec, arg_name, i, self.funcBody):
            return [], iv_block_args  # The caller then rebuilds it by the rules that made the parameters.
    return original(self, arg, arg_spec, arg_name, i, fop_args, iv_block_args)


def _holds_constants(value: Any, is_in_named_tuple: bool = False) -> bool:
    if hasattr(type(value), "__new_from_mlir_values__"):
        return False
    if (parts := parts_of(value)) is None:
        return is_in_named_tuple and isinstance(value, int | float)
    if isinstance(value, tuple | list):
        return any(_holds_constants(part.value, is_in_named_tuple or is_named_tuple(value)) for part in parts)
    return any(_holds_constants(part.value) for part in parts if isinstance(part.value, tuple))
