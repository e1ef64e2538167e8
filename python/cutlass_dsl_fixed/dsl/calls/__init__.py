"""A plain call, which is one without TVM-FFI: what was compiled for each parameter, and passing an argument as that."""
