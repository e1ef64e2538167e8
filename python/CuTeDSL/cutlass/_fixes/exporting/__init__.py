"""Exported objects: writing, linking and loading them."""
