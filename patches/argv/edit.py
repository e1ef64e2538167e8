import ast

from edits import Before, Replace
from places import Place

FIXES = ["argv"]

DIAGNOSTIC = Place("base_dsl/dsl.py", "BaseDSL.diagnostic")
SIGN_OF_A_CURE = DIAGNOSTIC.text(r"parse_known_args\((?!\))")

PARSE = DIAGNOSTIC.find(ast.Assign, "parse_known_args")

EDITS = [
    Before(
        PARSE,
        """
        # sys.argv belongs to the host program. Show argparse only our own flag and
        # its value, or it acts on `-h` and takes `-d` for an abbreviation.
        own_args = [
            arg
            for previous, arg in zip(sys.argv, sys.argv[1:])
            if arg.partition("=")[0] == "-diagnostic"
            or (previous == "-diagnostic" and not arg.startswith("-"))
        ]
        """,
    ),
    Replace(PARSE.text(r"(?<=parse_known_args)\(\)"), "(own_args)"),
]
