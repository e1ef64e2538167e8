"""What runs at the start of every Python process. The package itself is imported only once `cutlass` is."""

import os
import sys

TYPE_CHECKING = False  # Importing `typing` would slow the start of every process.
if TYPE_CHECKING:
    from collections.abc import Callable


class CutlassDslFixedFinder:
    def __init__(self) -> None:
        self.is_off: bool | None = None  # Settled when `cutlass` is first seen.
        self.on_other_imports: Callable[[], None] = lambda: None

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        is_the_dsls = name.partition(".")[0] == "cutlass"
        if self.is_off is None and (is_the_dsls or "cutlass" in sys.modules):
            self.is_off = is_switched_off()
            if not self.is_off:
                self.go_first()
        if self.is_off:
            return None
        if not is_the_dsls:
            self.on_other_imports()
            return None
        from cutlass_dsl_fixed import hook

        return hook.find_spec(name, path, target)

    def go_first(self) -> None:
        """A finder ahead of this one would load modules unseen. From the front, this one still lets it load them."""
        finders: list[object] = sys.meta_path  # type: ignore[assignment]
        if self in finders and (place := finders.index(self)):
            # The later ones keep their places, so a search in progress skips none.
            finders[: place + 1] = [self, *finders[:place]]


def is_switched_off() -> bool:
    return os.environ.get("CUTLASS_DSL_FIXED", "").strip("\"' \t\r\n").lower() in ("0", "off", "no", "false")


def installed_finder() -> CutlassDslFixedFinder | None:
    # By name, since a second copy of this module makes a second class.
    ours = (finder for finder in sys.meta_path if type(finder).__name__ == CutlassDslFixedFinder.__name__)
    return next(ours, None)  # type: ignore[return-value]


def is_installed() -> bool:
    finder = installed_finder()
    return finder is not None and not finder.is_off


def install() -> None:
    if sys.platform == "linux" and not is_switched_off() and "cutlass" not in sys.modules and not installed_finder():
        sys.meta_path.insert(0, CutlassDslFixedFinder())  # type: ignore[arg-type]
