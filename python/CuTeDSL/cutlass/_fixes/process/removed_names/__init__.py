"""A library that was written for an older release dies on a name such as `cute.core.ThrMma`, and the error does not say
where the name went.

The name stays absent. The error gains the release that removed it, and what replaced it.
"""

import functools
import opcode
import sys
from collections.abc import Callable, Iterator
from types import FrameType, ModuleType
from typing import Any

from cutlass_dsl_fixed.overlay import on_import, step
from cutlass_dsl_fixed.upstream import targets

from .removals import explanation, modules, names_gone_from


@on_import(*modules())
def explain_a_modules_removed_names(module: ModuleType) -> Iterator[None]:
    yield
    place, own = module.__name__, vars(module).get("__getattr__")
    names = names_gone_from(place)
    if not names:
        return

    def explain(name: str) -> Any:
        if own and name not in names:
            return own(name)  # It has just refused the name. Let it say why.
        if name not in names:
            raise AttributeError(f"module {place!r} has no attribute {name!r}")
        if _is_at_from_import(sys._getframe(1)) and f"{place}.{name}" not in sys.modules:
            # Python would drop an AttributeError here, and raise an ImportError in its own words.
            said = f"cannot import name {name!r} from {place!r} ({module.__file__})"
            raise ImportError(f"{said}. {explanation(place, name)}", name=place, path=module.__file__)
        raise AttributeError(f"module {place!r} has no attribute {name!r}. {explanation(place, name)}")

    vars(module)["__getattr__"] = _one_then_the_other(own, explain) if own else explain


def _is_at_from_import(frame: FrameType) -> bool:
    code, offset = frame.f_code.co_code, frame.f_lasti
    while code[offset] == opcode.EXTENDED_ARG:  # Python 3.10 stays on an instruction's prefix.
        offset += 2
    return code[offset] == opcode.opmap["IMPORT_FROM"]


def _one_then_the_other(first: Callable[[str], Any], second: Callable[[str], Any]) -> Callable[[str], Any]:
    """`second` is called if `first` raises AttributeError.

    Python's own lookup does that with no frame in between, so a DeprecationWarning from `first` names the user's line.
    """
    lookup = type("Lookup", (), {"__getattribute__": staticmethod(first), "__getattr__": staticmethod(second)})
    return functools.partial(getattr, lookup())


@step(*targets.BUILD)
def explain_the_removed_names_of_classes() -> Iterator[None]:
    """As the error leaves a compile. Anything put on the class itself would show in `dir`, or slow every lookup."""
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, AttributeError) else error.__cause__ or error.__context__
        if isinstance(cause, AttributeError) and (said_of_it := _explanation_of_a_member(cause)):
            said = str(cause)
            if said_of_it not in said:  # An inner compile may have seen it.
                cause.args = (f"{said}. {said_of_it}",)
        raise


def _explanation_of_a_member(error: AttributeError) -> str | None:
    kind = error.obj if isinstance(error.obj, type) else type(error.obj)
    places = (f"{each.__module__}:{each.__name__}" for each in kind.__mro__)
    found = (explanation(place, error.name) for place in places if error.name in names_gone_from(place))
    return next(found, None)
