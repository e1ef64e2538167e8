import gc
import sys


def scenario():
    def state():
        return gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()

    before, midway = state(), []
    gc.callbacks.append(
        lambda *_: midway.append("cutlass.base_dsl" in sys.modules and "cutlass.cute" not in sys.modules)
    )
    import cutlass.cute  # noqa: F401

    return {"collected midway": any(midway), "same settings": state() == before}


def test_no_collection_while_the_package_runs(fault):
    cured = {"collected midway": False, "same settings": True}
    fault(scenario, cured=cured, symptom=cured | {"collected midway": True}, cold=True)
