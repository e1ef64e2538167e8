"""What a build tells its caller: progress, and each warning once, however many jobs gave it."""

import re
import sys
import warnings
from collections.abc import Callable
from typing import Any

from ..util.messages import CuteDSLFixWarning
from .children import tell

Progress = Callable[[int, int, str], None]
# A line of the compiler's or of a logger's that says so, and the indented lines that belong to it.
_PRINTED_WARNING = re.compile(r"^.*warning.*\n(?:(?:\x1b\[[\d;]*m)*(?:[ \t].*)?\n)*", re.MULTILINE | re.IGNORECASE)


def send_warnings_to_the_parent() -> None:
    def send(message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any) -> None:
        # The caller could not have the class itself without importing the spec's modules.
        base = next(each for each in category.__mro__ if each.__module__ == "builtins" or each is CuteDSLFixWarning)
        tell("warning", (str(message), category.__name__, base, filename, lineno))

    setattr(warnings, "showwarning", send)  # noqa: B010


class Log:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._said: set[str] = set()

    def hear(self, kind: str, content: Any) -> None:
        if kind == "progress":
            self._progress(*content)
        elif kind == "warning":
            self._warn(*content)
        else:
            print(_PRINTED_WARNING.sub(lambda it: it[0] * self._is_new(it[0]), content), end="", file=sys.stderr)

    def _is_new(self, text: str) -> bool:
        is_new = text not in self._said
        self._said.add(text)
        return is_new

    def _warn(self, text: str, name: str, base: type[Warning], file: str, line: int) -> None:
        if self._is_new(text):
            category = base if name == base.__name__ else type(name, (base,), {})
            try:
                warnings.warn_explicit(text, category, file, line)
            except base as warning:  # Every failure is a BuildError, and this is none.
                warnings.showwarning(warning, category, file, line)
