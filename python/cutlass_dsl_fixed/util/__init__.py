"""Plumbing that knows nothing of the DSL."""
