import warnings

STALE = "/gone/libcute_dsl_runtime.so"


def scenario():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        from fixes_support import host_only, runtime

        host_only(1)
    return sum(f"skipping {STALE}" in str(each.message) for each in caught), runtime() == STALE


def test_a_path_inherited_from_another_machine_is_skipped_with_one_warning(fault):
    fault(scenario, cured=(1, False), error=STALE, CUTE_DSL_LIBS=STALE, CUTE_DSL_ARCH="sm_90a")
