import ast

from edits import Before
from places import Place

FIXES = ["printf-fields"]

PRINTF = Place("cute/core.py", "printf")
SIGN_OF_A_CURE = PRINTF.text(r'"ll"')

WIDEN = r"""
# A Python int that does not fit in 32 bits would be cut.
args = tuple(
    Int64(a) if type(a) is int and 2**31 <= max(a, ~a) < 2**63 else a for a in args
)
# C reads 32 bits for `%d`, so a 64-bit value needs the length `ll`.
c_field = r"%%|\{\}|%[-+ #0-9.]*[hlLjzt]*[a-zA-Z]"
fields = [m for m in re.finditer(c_field, fmt) if m[0] != "%%"]
if len(fields) == len(args):
    for field, value in reversed(list(zip(fields, args))):
        is_wide = isinstance(value, Integer) and value.width == 64
        if is_wide and re.fullmatch(r"%[^a-zA-Z]*[diuxXo]", field[0]):
            letter_at = field.end() - 1
            fmt = fmt[:letter_at] + "ll" + fmt[letter_at:]

"""

EDITS = [
    Before(Place("cute/core.py").text(r"^from inspect\b"), "import re"),
    Before(PRINTF.find(ast.Assign, "processed_args", "process_arg"), WIDEN),
]
