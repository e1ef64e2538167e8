"""Passes over a traced program. They change what it computes, and no type that Python saw while tracing it."""
