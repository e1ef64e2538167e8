"""What a build tells its caller: progress, and each warning once, however many jobs gave it."""

import re
import sys
import warnings
from collections.abc import Callable
from typing import Any

from ...util.messages import CuteDSLFixWarning
from .children import send_to_parent

Progress = Callable[[int, int, str], None]
# A printed line with the word "warning", and the indented lines that follow it.
_PRINTED_WARNING = re.compile(r"^.*warning.*\n(?:(?:\x1b\[[\d;]*m)*(?:[ \t].*)?\n)*", re.MULTILINE | re.IGNORECASE)


def send_warnings_to_the_parent() -> None:
    def send(message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any) -> None:
        # Send the class's name and a known base: unpickling the class would import the spec's modules in the caller.
        base = next(each for each in category.__mro__ if each.__module__ == "builtins" or each is CuteDSLFixWarning)
        send_to_parent("warning", (str(message), category.__name__, base, filename, lineno))

    setattr(warnings, "showwarning", send)  # noqa: B010


class Log:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._shown: set[str] = set()

    def on_message(self, kind: str, content: Any) -> None:
        if kind == "progress":
            self._progress(*content)
        elif kind == "warning":
            self._warn(*content)
        else:
            text = _PRINTED_WARNING.sub(lambda found: found[0] if self._is_new(found[0]) else "", content)
            print(text, end="", file=sys.stderr)

    def _is_new(self, text: str) -> bool:
        is_new = text not in self._shown
        self._shown.add(text)
        return is_new

    def _warn(self, text: str, name: str, base: type[Warning], file: str, line: int) -> None:
        if self._is_new(text):
            category = base if name == base.__name__ else type(name, (base,), {})
            try:
                warnings.warn_explicit(text, category, file, line)
            except base as warning:  # A filter such as -W error must not fail the build.
                warnings.showwarning(warning, category, file, line)
