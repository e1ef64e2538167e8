import tempfile


def scenario():
    tempfile.tempdir, tempfile._candidate_tempdir_list = None, lambda: ["/proc"]  # Root can write anywhere else.
    import cutlass.cute  # noqa: F401

    return tempfile.tempdir


def test_the_import_works_with_no_temporary_folder(fault):
    fault(scenario, cured=None, error="No usable temporary directory", CUTE_DSL_ARCH="sm_90a", cold=True)
