"""`compile_only`: a library compiles its kernels as usual, and launches none."""
