"""Reading a jit function's source and annotations."""
