"""The one description of a function's parameters, which the argument checks, the C header and the builder read."""
