"""Facts about the GPU that a compile is for."""
