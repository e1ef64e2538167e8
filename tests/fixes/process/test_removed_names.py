import re

import pytest

from harness import fresh


def scenario():
    from cutlass import cute

    said = []
    for module, name in [(cute.core, "ThrMma"), (cute, "make_fragment")]:
        with pytest.raises(AttributeError, match=f"module '{module.__name__}' has no attribute '{name}'") as caught:
            getattr(module, name)
        said += re.findall(r"CuTe DSL (\S+) removed it. Use (\S+)", str(caught.value))
    with pytest.raises(ImportError, match="cannot import name 'ThrMma' from") as caught:
        from cutlass.cute.core import ThrMma  # noqa: F401
    return said + re.findall(r"Use (\S+)", str(caught.value))


def test_the_error_says_when_the_name_went_and_what_replaced_it(fault):
    cured = [("4.6.0", "cutlass.cute.ThrMma"), ("4.6.0", "cutlass.cute.make_rmem_tensor"), "cutlass.cute.ThrMma"]
    fault(scenario, cured=cured, symptom=[])


def member_in_a_compile():
    import cutlass
    from cutlass import cute

    @cute.jit
    def uses_it(number: cutlass.Int32):
        number.zero  # noqa: B018

    with pytest.raises(Exception, match="zero") as caught:
        cute.compile(uses_it, 1)
    return "CuTe DSL 4.6.0 removed it" in str(caught.value), "zero" in dir(cutlass.Int32)


def test_so_does_that_of_a_classs_member(fault):
    fault(member_in_a_compile, cured=(True, False), symptom=(False, False), CUTE_DSL_ARCH="sm_90a")


def test_healthy_programs_notice_nothing():
    def scenario():
        import importlib
        import types
        import warnings

        from cutlass import cute
        from cutlass._fixes.process.removed_names import removals

        seen = []
        for place in removals.modules():
            try:
                module = importlib.import_module(place)
            except ImportError:
                continue
            seen += [type(module) is types.ModuleType, [name for name in dir(module) if not name.startswith("_")]]
            for name in sorted(removals.names_gone_from(place)):
                seen += [hasattr(module, name), getattr(module, name, None) is None]
            try:
                module.never_there  # noqa: B018
            except AttributeError as error:
                seen += [str(error), error.name]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            cute.nvgpu.tcgen05.OperandMajorMode  # noqa: B018
        cute.core.ThrMma = cute.ThrMma  # As libraries do for their dependencies.
        from cutlass.cute.core import ThrMma

        return seen, [(each.filename == __file__, each.lineno) for each in caught], ThrMma is cute.ThrMma

    ours = fresh(scenario).value
    assert ours == fresh(scenario, CUTLASS_DSL_FIXED_DISABLE="removed-names").value
    assert ours[1], "the module's own __getattr__ gave no warning"


def test_each_replacement_in_the_table_exists():
    def scenario():
        import pkgutil
        import re

        import cutlass  # noqa: F401
        from cutlass._fixes.process.removed_names import removals

        said = [
            removals.explanation(place, name)
            for place in removals.modules()
            for name in removals.names_gone_from(place)
        ]
        return len([pkgutil.resolve_name(name) for name in re.findall(r"cutlass(?:\.\w+)+", " ".join(said))])

    assert fresh(scenario).value > 5
