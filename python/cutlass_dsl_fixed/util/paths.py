"""Questions about a path that need not exist yet."""

import os


def nearest_existing(path: str) -> str:
    """The path itself, or the folder in which it would begin to be made."""
    path = os.path.abspath(path)
    while not os.path.exists(path):
        path = os.path.dirname(path)
    return path
