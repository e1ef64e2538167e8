import ast

from edits import After, Remove, Replace
from places import Place

FIXES = ["header-layout"]

FILE = "cute/export/c_header_generator.py"
SHAPE_TYPE = Place(FILE, "CuteCHeaderGenerator._get_dynamic_shape_c_type")
ARGUMENTS = Place(FILE, "CuteCHeaderGenerator._generate_arguments")
SIGN_OF_A_CURE = Place(FILE).find(ast.Attribute, "stride")

HELPER = '''

def _get_dynamic_stride_c_type(self, arg: Tensor, arg_name: str) -> str:
    """Return the C type of a tensor descriptor's `dynamic_strides` array.

    As for shapes, a `SymInt` is passed at its own width and a mix of widths
    does not fit one array. `use_32bit_stride` decides for other strides only.
    """
    default = 32 if arg._use_32bit_stride else 64  # type: ignore[attr-defined]
    bits = {
        stride.width if isinstance(stride, SymInt) else default
        for stride, dynamic in zip(arg.stride, arg.dynamic_strides_mask)
        if dynamic
    }
    if len(bits) > 1:
        raise DSLRuntimeError(f"Tensor {arg_name} mixes 32-bit and 64-bit strides")
    return f"int{max(bits, default=default)}_t"
'''
OF_A_TENSOR = ARGUMENTS.find(ast.Assign, "stride_type", "_use_32bit_stride", "arg")
OF_A_LIST = ARGUMENTS.find(ast.Assign, "stride_type", "_use_32bit_stride", "first")
FLAGS_DIFFER = ARGUMENTS.find(ast.Compare, "_use_32bit_stride")

EDITS = [
    After(SHAPE_TYPE, HELPER),
    Remove(OF_A_TENSOR),
    After(OF_A_TENSOR, "stride_type = self._get_dynamic_stride_c_type(arg, arg_name)"),
    Remove(OF_A_LIST),
    After(
        ARGUMENTS.find(ast.Assign, "shape_type", "first", "_get_dynamic_shape_c_type"),
        "stride_type = self._get_dynamic_stride_c_type(first, arg_name)",
    ),
    Remove(FLAGS_DIFFER),
    After(
        FLAGS_DIFFER,
        "or self._get_dynamic_stride_c_type(e, arg_name) != stride_type",
    ),
    Replace(
        ARGUMENTS.find(ast.Raise, "arg_name").text(r"_use_32bit_stride(?=,)"),
        "dynamic stride width",
    ),
]
