"""What the fixes share about upstream: the functions that we wrap, the current compile, and whose code is whose."""
