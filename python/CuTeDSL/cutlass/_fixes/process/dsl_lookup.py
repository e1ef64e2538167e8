"""`from_dlpack` spends much of its time on two lines for a log that is disabled.

It asks for the DSL's one object, and the DSL formats both lines before it knows that nobody reads them.
"""

from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps


@wraps("cutlass.base_dsl.dsl:DSLSingletonMeta.__call__")
def find_the_dsl_without_logging(cls: Any, /, *args: Any, original: Original, **kwargs: Any) -> Any:
    dsl = cls._instances.get(cls)
    is_quiet = dsl is not None and not (dsl.envar.log_to_console or dsl.envar.log_to_file)
    return dsl if is_quiet else original(cls, *args, **kwargs)
