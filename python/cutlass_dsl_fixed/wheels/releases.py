"""The releases of the DSL that we know, and what any other is treated as."""

import re

RELEASES = ("4.6.0", "4.6.1", "4.6.2", "4.6.3", "4.7.0", "4.7.1", "4.8.0", "4.8.1", "4.9.0", "4.9.1")


def is_known(release: str) -> bool:
    return release in RELEASES


def known_as(release: str) -> str | None:
    """The known release that this one is treated as: the newest that is not newer. None if it is too old."""
    if is_known(release):
        return release
    numbers = numbers_of(release)
    older = [known for known in RELEASES if not numbers or numbers_of(known) <= numbers]
    return older[-1] if release and older else None


def is_in_a_known_series(release: str) -> bool:
    """Whether it is a known release, or differs from one only after its x.y."""
    return any(numbers_of(release)[:2] == numbers_of(known)[:2] for known in RELEASES)


def numbers_of(release: str) -> tuple[int, ...]:
    """Empty if it has none. Importing `packaging` would slow down `import cutlass`."""
    found = re.match(r"(\d+)\.(\d+)\.(\d+)", release)
    return tuple(map(int, found.groups())) if found else ()
