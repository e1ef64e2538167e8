"""export_to_c clones the module twice.

The header and the object each ask for a copy. The header only reads its copy, so the object can be built from it.
"""

from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.exports import Clone

# The DSL's `export_to_c` stands between the steps, and hands on nothing of ours.
_unused: ContextVar[dict[tuple[int, str], Any] | None] = ContextVar("unused", default=None)


@step(targets.EXPORT)
def open_a_scope_for_one_clone() -> Iterator[None]:
    token = _unused.set({})
    try:
        yield
    finally:
        _unused.reset(token)


@step(targets.CLONE)
def take_the_headers_clone(clone: Clone) -> None:
    """The object's dump changes it, so it serves no third caller."""
    if (unused := _unused.get()) and not clone.options:
        clone.module = unused.pop((id(clone.source), clone.prefix), None)


@step(targets.CLONE)
def keep_the_clone_for_the_object(clone: Clone) -> None:
    if (unused := _unused.get()) is not None and not clone.options:
        unused[id(clone.source), clone.prefix] = clone.module
