"""The manifest names the oldest release whose shared runtime can load a library."""

import json
from pathlib import Path

from c_tools import RUNTIME
from cutlass_dsl_fixed.aot.writing.runtime_releases import ADDED_IN, oldest_runtime
from cutlass_dsl_fixed.wheels.releases import RELEASES
from harness import RELEASE, sh
from specs import build, write_spec


def test_the_table_is_that_of_the_installed_runtime():
    assert list(ADDED_IN) == [release for release in RELEASES if release in ADDED_IN]
    exported = set(sh("nm", "-D", "--defined-only", "--just-symbols", RUNTIME).stdout.split())
    added = {name: release for release, names in ADDED_IN.items() for name in names.split()}
    assert exported & added.keys() == {name for name, release in added.items() if release <= RELEASE}
    assert len(exported - added.keys()) == 68  # Those of the first release.
    assert oldest_runtime(set(), "5.0.0") == "5.0.0"


def test_a_preloaded_library_names_only_the_systems():
    write_spec()
    build("--runtime", "preloaded", "--tvm-ffi", archs="80")
    manifest = json.loads(Path("out/demo.manifest.json").read_text())
    # Before 4.9.0 an object holds its own reporter of errors, which the runtime has from 4.7.0.
    assert manifest["oldest_runtime"] == ("4.6.0" if RELEASE < "4.9" else "4.7.0")
    needed = sh("readelf", "-d", "out/libdemo.so").stdout
    assert "cute_dsl" not in needed
    assert "tvm" not in needed
