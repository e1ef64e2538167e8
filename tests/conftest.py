import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import played_gpus
from harness import SEARCH_PATH, Venv, has_hopper_gpu, sh

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


# The cache survives its own bugs. Every process that a test starts writes them to this file, and the test then fails.
CACHE_ERRORS = "CUTLASS_DSL_FIXED_CACHE_ERRORS"
_errors_file = pytest.StashKey[Path]()

# The short set: each fix's symptom and cure, start-up, a miss and a hit of the cache, and a build.
SHORT = (
    "tests/overlay/test_hook.py",
    "tests/overlay/test_hosts.py",
    "tests/overlay/test_plan.py",
    "tests/overlay/test_unknown_releases.py::test_taken_for_unknown",
    "tests/language/test_programs.py::test_programs_mean",
    *(
        f"tests/cache/test_direct.py::test_a_way_into_a_trace[{case}]"
        for case in (
            "follows_a_global_in_a_table",
            "follows_a_closure_and_defaults",
            "follows_a_variable_of_the_environment",
            "follows_a_patched_function_of_the_DSL",
            "follows_the_attributes_that_a_trace_sets",
            "traces_a_file",
        )
    ),
    "tests/fixes/test_each_has_tests.py",
    "tests/cache/test_cache.py::test_a_hit_runs_and_kept_files_are_kept",
    "tests/aot/test_build.py::test_the_log_says_each_thing_once",
)


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked `full`")
    parser.addoption("--slow", action="store_true", help="also run the tests marked `slow`")
    parser.addoption("--shared-cache", metavar="FOLDER", help="one compile cache for all tests; a second run is warm")


def pytest_configure(config):
    """Fixtures that outlive a test compile too, and must leave the developer's own cache alone."""
    os.environ.setdefault("UV_CACHE_DIR", os.path.expanduser("~/.cache/uv"))
    shared = config.getoption("--shared-cache")
    os.environ["XDG_CACHE_HOME"] = folder = os.path.abspath(shared) if shared else tempfile.mkdtemp(prefix="cache-")
    os.environ.pop("CUTE_DSL_CACHE_DIR", None)
    if not shared:
        config.add_cleanup(lambda: shutil.rmtree(folder))
    config.addinivalue_line("markers", "breaks_the_cache: provokes errors that the cache swallows, on purpose")
    errors = tempfile.TemporaryDirectory(prefix="cache-errors-")
    config.add_cleanup(errors.cleanup)
    config.stash[_errors_file] = Path(errors.name, "errors")
    os.environ[CACHE_ERRORS] = str(config.stash[_errors_file])


@pytest.hookimpl(tryfirst=True)  # Before -m selects.
def pytest_collection_modifyitems(items):
    for item in items:
        if {"copy_of_venv", "branched"} & {*item.fixturenames}:
            item.add_marker(pytest.mark.full)
        is_listed = "fault" in item.fixturenames or item.nodeid.startswith(SHORT)
        if is_listed and not item.get_closest_marker("full"):
            item.add_marker(pytest.mark.short)


def pytest_runtest_setup(item):
    for marker in ("full", "slow"):
        if item.get_closest_marker(marker) and not item.config.getoption(f"--{marker}"):
            pytest.skip(f"runs with --{marker}")
    if item.get_closest_marker("gpu") and not has_hopper_gpu():
        pytest.skip("needs a Hopper GPU")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    file = item.config.stash[_errors_file]
    try:
        result = yield
    finally:
        errors = file.read_text() if file.exists() else ""
        file.unlink(missing_ok=True)
        item.add_report_section("call", "errors that the cache swallowed", errors[:20000])
    if errors and not item.get_closest_marker("breaks_the_cache"):
        pytest.fail(f"the cache swallowed {errors.splitlines()[-1]}", pytrace=False)
    return result


@pytest.fixture(autouse=True)
def clean_surroundings(tmp_path, monkeypatch, request):
    """An empty working folder, no settings of the developer's, and an empty compile cache."""
    for name in [name for name in os.environ if name.startswith(("CUTE_", "CUTLASS_")) and name != CACHE_ERRORS]:
        monkeypatch.delenv(name)
    for name in ("work", "tmp"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    is_about_the_cache = "cache" in request.node.nodeid or "caching" in request.node.nodeid
    if is_about_the_cache or not request.config.getoption("--shared-cache"):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("PYTHONPATH", SEARCH_PATH)


@pytest.fixture
def copy_of_venv(tmp_path):
    """A throw-away copy of this install, in a folder with a space in its name."""
    yield Venv.copy_of_this(tmp_path / "a copy")
    shutil.rmtree(tmp_path / "a copy")


@pytest.fixture
def small_disk(tmp_path):
    """A file system of 64 KiB."""
    folder = tmp_path / "small"
    folder.mkdir()
    if sh("mount", "-t", "tmpfs", "-o", "size=64k,mode=700", "none", folder, check=False).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield folder
    sh("umount", folder)


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    return played_gpus.build(tmp_path_factory.mktemp("driver"))
