"""Two fixes that pack the arguments of a call by the description of the parameters."""

FIXES = ("checked_arguments", "scalar_arguments")
