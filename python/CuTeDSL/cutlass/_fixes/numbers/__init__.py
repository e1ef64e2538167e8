"""Numbers and their operators."""
