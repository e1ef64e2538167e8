"""Looking at what the hook has wrapped, and playing a library that replaces it. Only fresh processes import this."""

import contextlib
import functools
import importlib

import cutlass
from cutlass._fixes.support.apply import apply

from cutlass_dsl_fixed.overlay.catalogue import fixes

ROWS = [(fix, target) for fix in fixes() for target in fix.targets_on(cutlass.__version__) if not target.is_step]
PLACES = sorted({(target.module, target.name) for _, target in ROWS})


def change(place, decorator):
    apply(vars(importlib.import_module(place[0])), place[1], decorator)


def function_at(place):
    found = []
    change(place, lambda function: found.append(function) or function)
    return found[0]


def is_ours(file):
    return "/_fixes/" in file or "/cutlass_dsl_fixed/" in file


def layers(place):
    """Our wrappers from the outside in, and last upstream's own function."""
    found = [function_at(place)]
    while hasattr(found[-1], "__code__") and is_ours(found[-1].__code__.co_filename):
        found.append(found[-1].__wrapped__)
    return found


@contextlib.contextmanager
def replaced_by_another_library(places):
    """As PyTorch does it: the new function does stock's work, and never calls the one that was there."""
    with contextlib.ExitStack() as undo:
        for place in places:
            found = layers(place)
            change(place, functools.partial(lambda function, _: function, found[-1]))
            undo.callback(change, place, functools.partial(lambda function, _: function, found[0]))
        yield
