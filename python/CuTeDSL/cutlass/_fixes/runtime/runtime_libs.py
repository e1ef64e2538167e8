"""A stale, quoted, empty or damaged entry of CUTE_DSL_LIBS ends the job, and another install's runtime is used
silently.

The DSL takes the variable whole and unchecked, and does not look for its own runtime once it is set. This gives every
reader of the variable the usable entries, with exactly one runtime.
"""

import functools
import os
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.dsl_errors import user_error
from cutlass_dsl_fixed.util.messages import warn_once
from cutlass_dsl_fixed.util.typed_text import setting
from cutlass_dsl_fixed.wheels.installation import Installation, InstallationError, flavour_of, loaded_compiler
from cutlass_dsl_fixed.wheels.resolver import Resolution

IS_ESSENTIAL = True
UPSTREAM_REPORT = 3462

_FAMILY = ("CUTE_DSL", "CUTE_EXPERIMENTAL_DSL")


@functools.cache
def _resolution(prefix: str) -> Resolution:
    """Settled once, so that a process keeps to one runtime."""
    variable = f"{prefix}_LIBS"
    value = setting(variable)
    if prefix != _FAMILY[0]:
        shared = _resolution(_FAMILY[0])
        if not value:
            return shared
        value = f"{shared.runtime or ''}:{value}"
    resolution = Resolution(value, Installation.imported(), flavour_of(loaded_compiler()))
    for warning in resolution.warnings(variable):
        warn_once(warning)
    return resolution


def _required_runtime(prefix: str) -> str:
    try:
        return _resolution(prefix).required_runtime()
    except InstallationError as error:
        raise user_error(str(error)) from None


@wraps("cutlass.base_dsl.env_manager:get_prefix_dsl_libs", until="4.8.1")
@wraps("cutlass.cutlass_dsl.cutlass_env_manager:get_prefix_dsl_libs", since="4.9.0")
def resolve_each_entry(*args: Any, original: Original, **kwargs: Any) -> str | None:
    """It runs during import, so it never raises."""
    # A string up to 4.8.1; from 4.9.0 an optional enum that prints as that string.
    prefix = str([*args, *kwargs.values(), _FAMILY[0]][0])
    if prefix not in _FAMILY:
        return original(*args, **kwargs)
    return os.pathsep.join(_resolution(prefix).libraries) or None


@wraps("cutlass.base_dsl.dsl:BaseDSL.get_shared_libs")
def refuse_without_a_runtime(self: Any, *args: Any, original: Original, **kwargs: Any) -> list[str]:
    prefix = self.envar.prefix
    # A program may have put a list of its own on `envar`.
    if prefix in _FAMILY and (self.envar.shared_libs or "") == os.pathsep.join(_resolution(prefix).libraries):
        _required_runtime(prefix)
    return original(self, *args, **kwargs)


@wraps("cutlass.runtime:find_runtime_libraries")
def list_the_resolved_runtime_first(*, original: Original, **kwargs: Any) -> list[str]:
    runtime = _required_runtime(_FAMILY[0])
    return list(dict.fromkeys([runtime, *original(**kwargs)]))
