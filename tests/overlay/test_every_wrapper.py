"""What holds for every wrapper, and so for a new fix with no new test."""

import os
from collections import Counter

import pytest

from cutlass_dsl_fixed.overlay.catalogue import fixes, joining_wrappers
from cutlass_dsl_fixed.overlay.decorators import Kind
from cutlass_dsl_fixed.wheels.releases import RELEASES
from harness import RELEASE, ROOT, STOCK, fresh, run_python, script_for

HOPPER = {"CUTE_DSL_ARCH": "sm_90a"}


def test_each_works_when_another_library_has_replaced_any_other():
    def scenario():
        import everyday
        import wrappers

        # Two numbers differ in some bit, so for any two places one run keeps the first and replaces the second.
        for bit in range(len(wrappers.PLACES).bit_length()):
            for value in (0, 1):
                places = [place for number, place in enumerate(wrappers.PLACES) if number >> bit & 1 == value]
                with wrappers.replaced_by_another_library(places):
                    assert everyday.run() == everyday.EXPECTED, places
        return "held"

    assert fresh(scenario, **HOPPER, CUTLASS_DSL_FIXED_CACHE="direct").value == "held"


def places_of(fix):
    return sorted({(each.module, each.name) for each in fix.targets_on(RELEASE) if each.kind is not Kind.ON_IMPORT})


# The fault of `dynamic-fragments` is a segfault, after which nothing can be checked.
OF_SEVERAL_PLACES = [fix for fix in fixes() if len(places_of(fix)) > 1 and fix.name != "dynamic-fragments"]


@pytest.mark.full
@pytest.mark.once
@pytest.mark.parametrize("fix", OF_SEVERAL_PLACES, ids=lambda fix: fix.name)
def test_each_meets_its_own_fault_when_another_of_its_fix_is_replaced(fix):
    """With part of its fix gone the fault may be back, but no wrapper of ours may break."""

    def scenario(file, place):
        import inspect
        import runpy
        import traceback

        import cutlass

        import wrappers

        with wrappers.replaced_by_another_library([place]):
            names = runpy.run_path(file)
            marks = [
                mark for each in names.values() if inspect.isfunction(each) for mark in getattr(each, "pytestmark", ())
            ]
            listed = [each for mark in marks if mark.args[:1] == ("scenario",) for each in mark.args[1]]
            for meet_the_fault in listed or [names["scenario"]]:
                try:
                    meet_the_fault()
                except (cutlass.DSLRuntimeError, SystemExit):
                    pass
                except Exception as error:
                    if wrappers.is_ours(traceback.extract_tb(error.__traceback__)[-1].filename):
                        return repr(error)
        return None

    file = ROOT / f"tests/fixes/{fix.topic}/test_{fix.name.replace('-', '_')}.py"
    for number, place in enumerate(places_of(fix)):
        os.mkdir(folder := str(number))
        assert fresh(scenario, str(file), place, cwd=folder, **HOPPER).value is None, place


def test_the_module_that_each_ones_frames_name_can_be_imported():
    """PyTorch's Dynamo imports it."""

    def scenario():
        import importlib

        import wrappers

        scopes = [each.__globals__ for place in wrappers.PLACES for each in wrappers.layers(place)[:-1]]
        return {vars(importlib.import_module(scope["__name__"])) is scope for scope in scopes}

    assert fresh(scenario).value == {True}


def test_each_function_of_upstreams_is_wrapped_once_by_what_passes_for_the_dsls_own_code():
    def scenario():
        import wrappers

        ours = {place: wrappers.layers(place)[:-1] for place in wrappers.PLACES}
        packages = {each.__globals__["__name__"].split(".")[0] for found in ours.values() for each in found}
        return [place for place, found in ours.items() if len(found) != 1], packages

    assert fresh(scenario).value == ([], {"cutlass"})


@pytest.mark.once
@pytest.mark.parametrize("release", RELEASES)
def test_on_no_release_do_two_wrappers_share_a_target_or_a_step_lack_its_wrapper(release):
    targets = [target for fix in fixes() for target in fix.targets_on(release)] + joining_wrappers()
    wrapped = Counter((target.module, target.name) for target in targets if target.kind is Kind.WRAPPER)
    assert [place for place, count in wrapped.items() if count > 1] == []
    joined = {(target.module, target.name) for target in joining_wrappers()}
    assert {(target.module, target.name) for target in targets if target.kind is Kind.STEP} <= joined


def test_each_module_has_one_name():
    def scenario():
        import os
        import sys
        from collections import defaultdict

        import everyday
        import wrappers

        everyday.run()
        names = defaultdict(list)
        for name, module in list(sys.modules.items()):
            if wrappers.is_ours(file := str(vars(module).get("__file__"))):
                names[os.path.realpath(file)] += {name, module.__name__, module.__spec__.name}
        return len(names), [each for each in names.values() if len(each) > 1]

    count, with_several = fresh(scenario, **HOPPER, CUTLASS_DSL_FIXED_CACHE="direct").value
    assert with_several == []
    assert count > len(fixes())


@pytest.mark.parametrize("level", ["0", "direct"])
def test_few_frames_of_ours_stand_above_the_users_function_and_each_has_its_own_name(level):
    def scenario():
        import traceback

        from cutlass import cute

        import wrappers

        stacks = []

        @cute.jit
        def function():
            stacks.append(traceback.extract_stack())

        cute.compile(function)
        function()
        return [[frame.name for frame in stack if wrappers.is_ours(frame.filename)] for stack in stacks]

    compiled, called = fresh(scenario, **HOPPER, CUTLASS_DSL_FIXED_CACHE=level).value
    for names in (compiled, called):
        assert 0 < len(names) == len(set(names)) <= 4, names


def test_a_parameter_may_be_named_as_the_wrappers_name_upstreams_function():
    def scenario():
        import numpy as np
        from cutlass import Int32, cute
        from cutlass.cute.runtime import from_dlpack

        import kernels as k

        @cute.kernel
        def kernel(original: Int32):
            cute.printf("{}", original)

        @cute.jit
        def launch(original: Int32):
            kernel(original=original).launch(**k.ONE_THREAD)

        @cute.jit
        def add(out, original: Int32):
            out[0] += original

        out = np.zeros(1, np.int32)
        add(from_dlpack(out), original=1)
        cute.compile(add, from_dlpack(out), original=0)(from_dlpack(out), original=10)
        return out.tolist(), len(cute.compile(launch, original=0).kernel_info)

    assert fresh(scenario, **HOPPER).value == ([11], 1)


def test_errors_and_line_information_name_the_users_line():
    def scenario():
        import re
        import warnings

        from cutlass import Int64, Uint32, cute

        import kernels as k

        @cute.kernel
        def kernel(data: cute.Tensor, count: Uint32):
            tail = cute.domain_offset((1,), data)
            for i in range(cute.arch.thread_idx()[0]):
                if i < data.shape[0] and tail[i] > 0:
                    # A @cute.jit function of the DSL's own, whose operations take the place of their caller.
                    tail[i] = cute.arch.warp_reduction_sum(tail[i])
            cute.printf("{}", cute.make_tensor(data.iterator, 4).load().reduce(cute.ReductionOp.ADD, 0, 0))

        @cute.jit
        def launch(data: cute.Tensor):
            kernel(data, Uint32(2)).launch(**k.ONE_THREAD)

        @cute.jit
        def bad_view(data: cute.Tensor):
            cute.domain_offset((1, 2, 3), data)

        @cute.jit
        def unstable(n: Int64):
            value = n
            if n > 0:
                value = 1.5
            cute.printf(value)

        @cute.jit
        def takes_anything(thing):
            pass

        def lines(text):
            return re.findall(r'(\w+\.py)(?::|", line )(\d+)', text)

        data = k.scale_arguments()[1]
        ptx = cute.compile(launch, data, options=f"{k.PLAIN} --generate-line-info --keep-ptx").__ptx__
        files = dict(re.findall(r'\.file\s+(\d+) "(.*?)"', ptx))
        located = {(files[number], line) for number, line in re.findall(r"\.loc\s+(\d+) (\d+)", ptx)}
        errors = [k.error_of(cute.compile, *each) for each in ([k.scale], [bad_view, data], [unstable, 1])]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            cute.compile(takes_anything, object())
        return sorted(located), [*map(lines, errors)], [(each.filename, each.lineno) for each in caught]

    script = script_for(scenario)  # One file for all, since they name it.
    stock = run_python(script, **HOPPER, **STOCK).stdout
    assert script in stock
    for level in ("0", "direct"):
        assert run_python(script, **HOPPER, CUTLASS_DSL_FIXED_CACHE=level).stdout == stock
