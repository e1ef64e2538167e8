"""CUTLASS_DSL_FIXED_CACHE_ON_MISS: a warning or an error where the compiler is about to run."""

import contextlib
import os
from typing import TYPE_CHECKING

from ... import settings
from ...util.messages import CuteDSLFixWarning, warn, warn_once
from . import descriptions

if TYPE_CHECKING:
    from .query import Query

# The DSL asks the GPU about clusters by compiling an empty kernel, and `doctor --check` compiles on purpose.
_PROBES = ("cutlass.utils.hardware_info", "cutlass_dsl_fixed.doctor.trial_kernel")


class Refusal(BaseException):
    """Carries the message out through the DSL, which would report an Exception as a fault of its compiler."""


def object_to(query: "Query", reason: str | None = None) -> None:
    try:
        action = settings.CACHE_ON_MISS.get()
    except settings.SettingError as error:
        warn_once(str(error))
        action = settings.WARN
    if action is None or query.module_name in _PROBES:
        return
    call = "{function}({arguments})".format_map(descriptions.of_the_call(query))
    why = f"{reason or query.explanation()} ({settings.CACHE_ON_MISS}={action})"
    if action == settings.ERROR:
        message = f"{call} would have to be compiled: {why}"
        # Autotuners catch every exception, and may filter warnings or replace sys.stderr.
        with contextlib.suppress(OSError):
            os.write(2, f"CuTe DSL: {message}\n".encode(errors="backslashreplace"))
        raise Refusal(message)
    warn(f"CuTe DSL: compiling {call}: {why}", CuteDSLFixWarning)
