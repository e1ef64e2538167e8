"""Branches, loops, `and` and `or`."""
