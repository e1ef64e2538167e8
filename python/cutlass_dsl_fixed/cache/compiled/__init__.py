"""The default level, whose key is the traced program. Start at `load_or_compile` in pass_results.py."""
