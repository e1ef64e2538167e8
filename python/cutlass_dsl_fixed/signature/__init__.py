"""The description of a function's parameters."""
