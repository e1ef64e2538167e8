"""What the cache reads and imports before it has anything to look up."""

import os
from pathlib import Path

import pytest

from harness import INSTALLATION, RELEASE, fresh, sh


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

        from cutlass_dsl_fixed.cache.compiled import key

        with mock.patch.object(key, "file_digest", return_value=b"read in full"):
            recorded = key.compiler_digest()
        return recorded == key.file_digest(key.loaded_compiler())

    assert fresh(scenario).value


@pytest.mark.once
def test_an_upgrade_after_the_import_never_gets_its_name_on_an_entry():
    def scenario(packages):
        import os
        import sys
        from pathlib import Path

        sys.path.insert(0, packages)
        import kernels as k
        from cutlass_dsl_fixed.cache.store.directory import Store
        from cutlass_dsl_fixed.wheels.installation import loaded_compiler

        def replace(path, text):
            assert path.is_symlink() and path.is_relative_to(packages)  # Never the install's own file.
            path.unlink()
            path.write_text(text)

        replace(Path(k.cutlass.__file__), '__version__ = "4.99.0"')
        if child := os.fork():
            os.waitpid(child, 0)
            replace(Path(loaded_compiler()), "another compiler")
        k.cute.compile(k.host_only, 0)
        if not child:
            os._exit(0)
        return [description["parts"]["release"] for _, description, _ in Store().described()]

    sh("cp", "-rs", INSTALLATION.root, ".")
    packages = os.path.abspath("nvidia_cutlass_dsl/dsl_packages")
    done = fresh(scenario, packages, cold=True, CUTE_DSL_ARCH="sm_90a", CUTLASS_DSL_FIXED_CACHE_LOG="log")
    first, second = Path("log").read_text().splitlines()
    assert (done.value, first.split()[0], second.split()[0]) == ([RELEASE], "miss", "bypass")
    assert "the compiler was replaced" in second
