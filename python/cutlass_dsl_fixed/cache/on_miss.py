"""CUTLASS_DSL_FIXED_CACHE_ON_MISS: a warning or an error where the compiler is about to run."""

from .. import settings
from ..util.messages import CuteDSLFixWarning, warn, warn_once

# The DSL asks the GPU about clusters by compiling an empty kernel, and `doctor --check` compiles on purpose.
_PROBES = ("cutlass.utils.hardware_info", "cutlass_dsl_fixed.doctor.trial_kernel")


class Refusal(BaseException):
    """Carries the message out through the DSL, which would report an Exception as a fault of its compiler."""


def is_asked_for(module: str) -> bool:
    """module: that of the function to compile."""
    return _action() is not None and module not in _PROBES


def object_to(call: str, reason: str) -> None:
    action = _action()
    why = f"{reason} ({settings.CACHE_ON_MISS}={action})"
    if action == settings.ERROR:
        raise Refusal(f"{call} would have to be compiled: {why}")
    warn(f"CuTe DSL: compiling {call}: {why}", CuteDSLFixWarning)


def _action() -> str | None:
    try:
        return settings.CACHE_ON_MISS.get()
    except settings.SettingError as error:
        warn_once(str(error))
        return settings.WARN
