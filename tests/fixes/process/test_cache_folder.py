from fixes_support import host_only, warnings_with


def scenario():
    with warnings_with("/dev/null/c ") as said:
        host_only(1)
        host_only(2)
    return len(said)


def test_folder_below_a_file(fault):
    fault(scenario, cured=1, error="Not a directory", CUTE_DSL_CACHE_DIR="/dev/null/c", CUTE_DSL_ARCH="sm_90a")
