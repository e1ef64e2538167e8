import tempfile


def scenario():
    tempfile.tempdir, tempfile._candidate_tempdir_list = None, lambda: ["/proc"]  # Root can write anywhere else.
    from fixes_support import host_only

    host_only(1)
    return tempfile.tempdir


def test_a_program_runs_with_no_temporary_folder(fault):
    fault(scenario, cured=None, error="No usable temporary directory", CUTE_DSL_ARCH="sm_90a", cold=True)
