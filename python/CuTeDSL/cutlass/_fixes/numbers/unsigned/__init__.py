"""Four fixes for unsigned values. Three note where such a value starts, and `unsigned-operators` follows it."""

FIXES = ("loop_bounds", "parameter_types", "unsigned_operators", "unsigned_tensors")
