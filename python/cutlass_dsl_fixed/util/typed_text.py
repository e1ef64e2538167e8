"""Environment variables, as people really type them."""

import os
import re


def unquoted(text: str) -> str:
    """Text without the blanks, carriage returns and quotes that env files leave round it."""
    return text.strip("\"' \t\r\n")


def setting(variable: str) -> str:
    return unquoted(os.environ.get(variable, ""))


def paths_in(text: str) -> list[str]:
    """The entries of a list such as PATH. Quotes, `~` and variables are resolved, unless a file has that very name."""
    entries = filter(unquoted, re.split(r"[:\n]", text))
    return [
        each if os.path.lexists(each) else os.path.expanduser(os.path.expandvars(unquoted(each))) for each in entries
    ]
