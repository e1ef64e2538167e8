"""Looking at what the hook has wrapped, and playing a library that replaces it. Only fresh processes import this."""

import contextlib
import functools
import importlib

import cutlass

from cutlass_dsl_fixed.overlay import catalogue, wrapping
from cutlass_dsl_fixed.overlay.decorators import Kind


def places_of(fix, kinds=(Kind.WRAPPER, Kind.STEP)):
    return {(target.module, target.name) for target in fix.targets_on(cutlass.__version__) if target.kind in kinds}


def places_for(fixes):
    """The functions of upstream's that are wrapped while just these fixes are on."""
    always = {(each.module, each.name) for each in catalogue.joining_wrappers() if each.function.is_always_needed}
    return sorted(always.union(*map(places_of, fixes)))


PLACES = places_for(catalogue.fixes())


def change(place, decorator):
    wrapping.replace(importlib.import_module(place[0]), place[1], decorator)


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


def is_fixed(place):
    """A wrapper whose fix went off stays in its place, and only passes the call on."""
    return any(each.__code__.co_filename != wrapping.__file__ for each in layers(place)[:-1])


@contextlib.contextmanager
def replaced_by_another_library(places):
    """As PyTorch does it: the new function does stock's work, and never calls the one that was there."""
    with contextlib.ExitStack() as undo:
        for place in places:
            found = layers(place)
            change(place, functools.partial(lambda function, _: function, found[-1]))
            undo.callback(change, place, functools.partial(lambda function, _: function, found[0]))
        yield
