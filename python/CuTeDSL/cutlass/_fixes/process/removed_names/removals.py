"""The public names that releases of the DSL have removed. tools/make_removed_names.py writes the table.

A place is a module, or a class as in "cutlass.cute.atom:CopyAtom".
"""

import functools
import json
import os
from typing import Any

from cutlass_dsl_fixed.wheels.installation import Installation
from cutlass_dsl_fixed.wheels.releases import RELEASES, known_as, numbers_of


@functools.cache
def _table() -> dict[str, dict[str, dict[str, str]]]:
    """By place, name and the release that removed it, the replacement or ""."""
    with open(os.path.join(os.path.dirname(__file__), "removed_names.json"), "rb") as file:
        table: dict[str, Any] = json.load(file)
    return table


def modules() -> list[str]:
    return [place for place in _table() if ":" not in place]


@functools.cache
def _releases_so_far() -> frozenset[str]:
    """Those in the table that are not newer than the imported one."""
    now = numbers_of(known_as(Installation.imported().release) or RELEASES[0])
    releases = {release for names in _table().values() for removals in names.values() for release in removals}
    return frozenset(release for release in releases if numbers_of(release) <= now)


def names_gone_from(place: str) -> set[str]:
    return {name for name, removals in _table().get(place, {}).items() if not _releases_so_far().isdisjoint(removals)}


def explanation(place: str, name: str) -> str:
    removals = _table()[place][name]
    release = max(_releases_so_far().intersection(removals), key=numbers_of)
    advice = f"Use {removals[release]} instead" if removals[release] else "We know of no replacement"
    return f"CuTe DSL {release} removed it. {advice}. If a library uses it, upgrade that library."
