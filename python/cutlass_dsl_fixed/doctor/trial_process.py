"""Runs trial.py in a child, since `cutlass` may be what is broken, and reads how each step went."""

import contextlib
import json
import os
import re
import subprocess
import sys

from ..util.disk_errors import in_words, is_about_a_full_disk

_TIMEOUT_SECONDS = 300
_ROOM_NEEDED = 8 * 2**20


class TrialProcess(contextlib.ExitStack):
    """The child starts at once, and works while the parent looks at files."""

    def __init__(self, *, check: bool) -> None:
        super().__init__()
        self.problems: list[str] = []
        self.disabled: dict[str, str] = {}  # The fixes that were off in the end, and why. `outcomes` fills it.
        folder = [self._folder()] if check else []
        command = [sys.executable, "-m", f"{__package__}.trial", *folder]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._child = self.enter_context(subprocess.Popen(command, **streams))  # type: ignore[call-overload]
        self.callback(self._child.kill)

    def _folder(self) -> str:
        """Empty where there is none to work in, so that only the import is tried."""
        import tempfile

        try:
            folder = self.enter_context(tempfile.TemporaryDirectory())
            # The native compiler and the linker do not always say that a full disk is why they fail.
            with tempfile.TemporaryFile(dir=folder) as file:
                os.posix_fallocate(file.fileno(), 0, _ROOM_NEEDED)
        except OSError as error:
            cause = in_words(error, [tempfile.gettempdir()]) if is_about_a_full_disk(str(error)) else error.strerror
            self.problems.append(f"--check has no directory to work in: {str(cause).rstrip('.')}. Name one in TMPDIR.")
            return ""
        return folder

    def outcomes(self) -> dict[str, str]:
        """By step, in order."""
        try:
            output, _ = self._child.communicate(timeout=_TIMEOUT_SECONDS)
            ending = f"the process ended with status {self._child.returncode}"
        except subprocess.TimeoutExpired as expired:
            output, ending = expired.stdout or b"", f"no answer in {_TIMEOUT_SECONDS} s"
        events = [*map(json.loads, re.findall(rb"^trial: (.*)", output, re.MULTILINE))]
        self.disabled = {name: why for event in events for name, why in event["disabled"].items()}
        return {event["step"]: event["outcome"] or ending for event in events} or {"start": ending}
