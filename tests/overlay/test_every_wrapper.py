"""What holds for every target in the table, and so for a new fix with no new test."""

import pytest

from harness import ROOT, STOCK, fresh, run_python, script_for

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


@pytest.mark.full
@pytest.mark.once
def test_each_works_on_its_own_fault_when_one_other_is_replaced():
    def scenario(tests):
        import runpy
        import traceback
        import unittest

        import cutlass

        import everyday
        import wrappers

        crashes = []

        class Result(unittest.TestResult):
            def addError(self, test, error):
                # With part of its fix gone the fault may be back, but no wrapper of ours may break.
                if wrappers.is_ours(traceback.extract_tb(error[2])[-1].filename):
                    crashes.extend([(place, repr(error[1]))] * (not isinstance(error[1], cutlass.DSLRuntimeError)))

        for place in wrappers.PLACES:
            with wrappers.replaced_by_another_library([place]):
                assert everyday.run() == everyday.EXPECTED, place
                for fix in {fix for fix, target in wrappers.ROWS if (target.module, target.name) == place}:
                    names = runpy.run_path(f"{tests}/{fix.topic}/test_fix_{fix.module}.py")
                    for case in (value for name, value in names.items() if name.startswith("Test")):
                        unittest.defaultTestLoader.loadTestsFromTestCase(case).run(Result())
        return crashes

    assert fresh(scenario, str(ROOT / "tests"), **HOPPER).value == []


def test_the_module_that_each_ones_frames_name_can_be_imported():
    """PyTorch's Dynamo imports it."""

    def scenario():
        import importlib

        import wrappers

        scopes = [each.__globals__ for place in wrappers.PLACES for each in wrappers.layers(place)[:-1]]
        return {vars(importlib.import_module(scope["__name__"])) is scope for scope in scopes}

    assert fresh(scenario).value == {True}


def test_each_is_on_once_and_passes_for_the_dsls_own_code():
    def scenario():
        import wrappers

        found = [each for place in wrappers.PLACES for each in wrappers.layers(place)[:-1]]
        return len(found) - len(wrappers.ROWS), {each.__globals__["__name__"].split(".")[0] for each in found}

    assert fresh(scenario).value == (0, {"cutlass"})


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
