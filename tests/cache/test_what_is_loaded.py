"""What the cache reads and imports before it has anything to look up."""

import pytest

from harness import fresh


@pytest.mark.once
def test_the_direct_level_is_imported_only_when_it_is_asked_for():
    def scenario():
        import os
        import sys

        import kernels as k

        loaded = []
        for level in ("0", "1", "direct"):
            os.environ["CUTLASS_DSL_FIXED_CACHE"] = level
            k.compile_scale()
            loaded.append("cutlass_dsl_fixed.cache.direct" in sys.modules)
        return loaded

    assert fresh(scenario, cold=True, CUTE_DSL_ARCH="sm_90a").value == [False, False, True]


def test_the_compiler_is_known_by_its_wheels_record():
    def scenario():
        from unittest import mock

        import cutlass  # noqa: F401

        from cutlass_dsl_fixed.cache import key

        with mock.patch.object(key, "file_digest", return_value=b"read in full"):
            recorded = key.compiler_digest()
        return recorded == key.file_digest(key.loaded_compiler())

    assert fresh(scenario).value
