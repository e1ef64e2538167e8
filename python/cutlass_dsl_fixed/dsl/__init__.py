"""What the fixes share about upstream: its arguments, its IR, archs and GPUs."""
