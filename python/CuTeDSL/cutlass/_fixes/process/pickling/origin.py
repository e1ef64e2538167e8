"""What a compile leaves on its function, so that a copy can be made later."""

from contextvars import ContextVar
from types import SimpleNamespace
from typing import NamedTuple

# Attributes of a compiled function.
ORIGIN, HOST_CODE, WRAPPER_OPTIONS = "_origin", "_host_code", "_wrapper_options"

# The object files that the current compile has made for TVM-FFI.
objects_made: ContextVar[list[bytes] | None] = ContextVar("objects_made", default=None)


class Origin(NamedTuple):
    arch: str = ""
    extra_libraries: tuple[str, ...] = ()  # Those that the compile asked to link, beyond the DSL's own.
    wants_an_engine: bool = False  # The DSL also leaves the engine out where this machine lacks the arch.


class ReadyObject:
    """Stands for the module in a TVM-FFI function's constructor, which then gets `code` in place of making it."""

    operation = SimpleNamespace(attributes=())

    def __init__(self, code: bytes) -> None:
        self.code = code
