"""A guarded wrapper or step that trips: what goes on, what is disabled, and whose error is whose."""

import contextlib
import sys
from types import ModuleType, SimpleNamespace

import pytest

from cutlass_dsl_fixed.overlay import tripping, wrapping
from cutlass_dsl_fixed.overlay.decorators import Step

pytestmark = pytest.mark.once
FIX = """
def before(thing, extra=1, *, original):
    thing.renamed
    return original(thing, extra)

def after(thing, extra=1, *, original):
    result = original(thing, extra)
    return result + thing.renamed

def after_a_change(thing, extra=1, *, original):
    return original(thing, 5) + thing.renamed

def refusing(thing, extra=1, *, original):
    raise IndexError("on purpose")

def reads(thing):
    return thing.renamed

def edits(thing):
    note_a_change()
    return thing.renamed

def on_the_way_in(thing):
    thing.renamed
    yield

def on_the_way_out(thing):
    try:
        yield
    finally:
        thing.renamed
"""
THING = SimpleNamespace(size=10)


@pytest.fixture
def fix(monkeypatch):
    module = ModuleType("cutlass._fixes.topic.sample")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    module.note_a_change, module.disabled, module.calls = tripping.note_a_change, {}, []
    exec(FIX, vars(module))
    guard = tripping.Guard(["sample"], "4.99.0", module.disabled.update)

    def upstream(thing, extra=1):
        module.calls.append(extra)
        return thing.size + extra

    def wrapper(name):
        vars(module)[name].guard = guard
        return wrapping.bound(vars(module)[name], upstream)

    def step(name):
        made = Step(vars(module)[name])
        made.is_on, made.guard = True, guard
        return made

    module.wrapper, module.step = wrapper, step
    return module


@pytest.mark.parametrize("name", ["before", "after"])
def test_a_wrapper_that_has_changed_nothing_gives_the_originals_result_from_one_call(fix, name):
    assert (fix.wrapper(name)(THING), fix.calls) == (11, [1])
    assert "renamed" in fix.disabled["sample"]


def test_a_wrapper_that_has_changed_the_call_is_named(fix):
    with pytest.raises(RuntimeError, match="CUTLASS_DSL_FIXED_DISABLE=sample"):
        fix.wrapper("after_a_change")(THING)
    assert fix.calls == [5]


@pytest.mark.parametrize(
    ("name", "args", "kind", "words"),
    [
        ("before", [None], AttributeError, "'size'"),
        ("after", [None], AttributeError, "'size'"),
        ("after", [], TypeError, "upstream"),
        ("refusing", [THING], IndexError, "on purpose"),
    ],
)
def test_the_users_mistakes_and_our_refusals_pass_and_disable_nothing(fix, name, args, kind, words):
    with pytest.raises(kind, match=words) as caught:
        fix.wrapper(name)(*args)
    assert (fix.disabled, len(fix.calls) <= 1, caught.value.__context__) == ({}, True, None)


def test_a_step_counts_as_off_unless_it_has_begun_to_edit(fix):
    with pytest.raises(RuntimeError, match="DISABLE=sample"):
        fix.step("edits")(THING)
    assert (fix.step("reads")(THING), [*fix.disabled]) == (None, ["sample"])


def test_a_step_round_other_code(fix):
    with pytest.raises(KeyError), fix.step("on_the_way_out")(SimpleNamespace(renamed=1)):
        {}["the user's"]
    assert fix.disabled == {}
    with pytest.raises(RuntimeError, match="DISABLE=sample"), fix.step("on_the_way_out")(THING):
        pass
    with pytest.raises(KeyError), fix.step("on_the_way_out")(THING):
        {}["the user's"]
    fix.disabled.clear()
    with contextlib.ExitStack() as stack:
        stack.enter_context(fix.step("on_the_way_in")(THING))
        assert [*fix.disabled] == ["sample"]
