"""How a build fails."""

import os
import traceback

from ..upstream.ownership import is_installed, is_internal, is_the_dsls_class
from ..util.messages import without_colours


class BuildError(Exception):
    """Raised when a build fails. The text names the cause, and each kernel and GPU architecture that failed."""


def summary(error: BaseException, export_place: str = "") -> str:
    """An exception in a few lines, with the place that it came from, or else that of its export."""
    lines = [line.strip() for line in without_colours(str(error)).splitlines() if line.strip(" =")]
    places = ", called from ".join(_places(error)) or export_place
    if isinstance(error, BuildError):
        return "\n    ".join(lines[:12]) + (places and f" ({places})")
    return f"{type(error).__name__}{places and f' ({places})'}: " + "\n    ".join(lines[:12])


def _places(error: BaseException) -> list[str]:
    """The line that raised. If that is in an installed library, the last line of the user's own code follows."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link and link not in chain:  # The DSL raises its own errors from the kernel's.
        chain.append(link)
        link = link.__cause__ or (link.__context__ if is_the_dsls_class(type(link)) else None)
    steps = [step for each in chain for step in traceback.walk_tb(each.__traceback__) if not is_internal(step[0])]
    places = [(frame.f_code.co_filename, line) for frame, line in steps]
    own = [place for place in places if not is_installed(place[0])]
    return [f"{short_path(file)}:{line}" for file, line in dict.fromkeys(places[-1:] + own[-1:])]


def short_path(path: str) -> str:
    """Relative, if it is under the working folder."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))
