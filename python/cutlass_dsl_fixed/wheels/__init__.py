"""What is on disk: the release, its flavours and its runtime library. Nothing here imports `cutlass`."""
