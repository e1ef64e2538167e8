import ast

from edits import Before, Replace
from places import Place

FIXES = ["dynamic-fragments"]

FILE = "cute/atom.py"
SIGN_OF_A_CURE = Place(FILE).text(r"needs a static shape")

CHECKED = '''
def _make_static_mma_fragment(*operands: Any, **where: Any) -> Any:
    """Lowering crashes on a register fragment whose size is not static."""
    made = _cute_ir.mma_make_fragment(*operands, **where)
    is_memory = isinstance(made.type, _cute_ir.MemRefType)
    if is_memory and made.memspace.name == "rmem" and not is_static(made.shape):
        text = f"a register fragment needs a static shape, got {pretty_str(made.shape)}"
        raise ValueError(f"{text}; partition a static tile, as from local_tile")
    return made


'''

EDITS = [
    Before(Place(FILE).find(ast.ClassDef, "mma_make_fragment"), CHECKED),
    *(
        Replace(
            Place(FILE, f"MmaAtom.make_fragment_{operand}").find(
                ast.Attribute, "mma_make_fragment"
            ),
            "_make_static_mma_fragment",
        )
        for operand in "ABC"
    ),
]
