"""How fixes get onto the DSL: the decorators, the plan and the import hook. It knows no fix by name."""

from .decorators import Original, joins, on_import, step, wraps, wraps_briefly

__all__ = ["Original", "joins", "on_import", "step", "wraps", "wraps_briefly"]
