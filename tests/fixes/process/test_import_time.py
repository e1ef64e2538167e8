import gc
import sys

import pytest

from harness import fresh


def scenario():
    def state():
        return gc.isenabled(), gc.get_threshold(), gc.get_freeze_count() > 1000

    before, midway = state(), []
    gc.callbacks.append(
        lambda *_: midway.append("cutlass.base_dsl" in sys.modules and "cutlass.cute" not in sys.modules)
    )
    import cutlass.cute  # noqa: F401

    return {"collected midway": any(midway), "same settings": state() == before}


def test_no_collection_while_the_package_runs(fault):
    cured = {"collected midway": False, "same settings": True}
    fault(scenario, cured=cured, symptom=cured | {"collected midway": True}, cold=True)


@pytest.mark.once
def test_the_import_does_not_prolong_the_life_of_the_programs_garbage():
    def scenario():
        import gc
        import weakref

        def cycle():
            pass

        gc.set_threshold(10**9)
        cycle.itself, garbage = cycle, weakref.ref(cycle)
        del cycle
        import cutlass  # noqa: F401

        return garbage() is None

    assert fresh(scenario, cold=True).value


def test_the_import_keeps_neither_its_callers_locals_nor_a_changed_collector():
    def scenario():
        import gc
        import weakref

        def importer():
            tensor = set()
            import cutlass.cute  # noqa: F401

            return weakref.ref(tensor)

        gc.freeze()
        gc.set_threshold(10**9)
        is_freed = importer()() is None
        return is_freed, gc.isenabled(), gc.get_threshold()[0], gc.get_freeze_count() > 1000

    assert fresh(scenario, cold=True).value == (True, True, 10**9, True)
