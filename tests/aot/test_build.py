"""What a build writes, and how it fails."""

import hashlib
import json
import os
import re
from pathlib import Path

import pytest

from harness import RELEASE, contents
from specs import REPORT, SAY, build, built_values, write_module, write_spec


@pytest.mark.full
def test_the_same_inputs_give_the_same_bytes():
    write_spec()
    log = build("-j2").stderr
    assert sorted(re.findall(r"\[./2\] report for (.*): compiled", log)) == ["sm_80", "sm_90a"]
    cache = contents(os.environ["XDG_CACHE_HOME"])
    assert any(cache.values())
    build("-j1", archs="9.0a 80", out="warm")
    build("--no-cache", out="other place/out", CUTE_DSL_CACHE_DIR="unused")
    assert not os.path.exists("unused/cutlass-dsl-fixed")
    files = contents("out")
    assert files == contents("warm") == contents("other place/out")

    manifest = json.loads(files.pop("demo.manifest.json"))
    assert (manifest["format"], manifest["release"]) == (1, RELEASE)
    assert list(manifest["kernels"]["demo_report"]) == manifest["archs"] == ["sm_80", "sm_90a"]
    assert manifest["files"] == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


FAILURES = {
    "def broken(:": ["spec.py is broken", "SyntaxError"],
    "raise SystemExit": ["spec.py is broken"],
    "os.abort()": ["crashed", "SIGABRT"],
    "": ["exports nothing"],
    REPORT * 2: ["spec.py:9: report: duplicate name"],
    "aot.export(name='a-b')(print)": ["'a-b' cannot be part of a C name"],
    "aot.export(name='a', checks='all')(print)": ['a: checks must be "on", "strict" or "off", not \'all\''],
    "aot.export(name='a')(lambda arch: k.scale)": ["a for sm_80: the export must return", "(spec.py:4)"],
    "aot.export(option='')(print)": ["(spec.py:4): aot.export has no keyword option. It takes name, options"],
    "aot.export(environment='A=1')(print)": ["spec.py:4: print: environment must map names"],
    """
    aot.export(name="crashes")(lambda arch: os.abort())
    aot.export(name="raises")(lambda arch: 1 / 0 if arch == "sm_80" else None)
    """: [
        "3 of 4",
        "crashes for sm_90a: the worker crashed",
        "SIGABRT",
        "raises for sm_80: ZeroDivisionError (spec.py:6)",
    ],
}


@pytest.mark.once
def test_failures_are_short_and_leave_the_output_alone():
    write_module("kern.py", 1)
    write_spec(SAY)
    build(archs="80")
    before = contents("out")
    assert "C compiler 'no-cc' was not found" in build(check=False, CC="no-cc").stderr
    assert "false failed" in build("--cc", "false", archs="80", check=False).stderr
    assert "not a C name" in build("--name", "a;b", check=False).stderr
    assert "static, shared or preloaded" in build("--runtime", "dynamic", check=False).stderr
    for body, expected in FAILURES.items():
        write_spec(body)
        done = build(check=False)
        assert done.returncode == 1
        assert "Traceback" not in done.stderr
        assert [text for text in expected if text not in done.stderr] == [], done.stderr
    assert contents("out") == before
    assert list(Path(os.environ["TMPDIR"]).glob("cutlass-dsl-fixed*")) == []


BROKEN_KERNELS = """\
from cutlass import Int32, cute
@cute.kernel
def lacks(n: Int32):
    if n > 0:
        cute.no_such_function(n)
@cute.jit
def in_a_kernel(n: Int32):
    lacks(n).launch(grid=(1, 1, 1), block=(1, 1, 1))
@cute.jit
def in_the_dsl(n: Int32):
    cute.make_layout((2, 2), stride=(1,))
@cute.jit
def in_the_syntax(n: Int32):
    if n > 0:
        return
@cute.jit
def undefined(n: Int32):
    cute.printf(nowhere)
"""


def test_an_error_names_the_line_of_an_imported_kernel():
    lines = {"in_a_kernel": 5, "in_the_dsl": 11, "in_the_syntax": 15, "undefined": 18}
    os.mkdir("ops")
    Path("ops/broken.py").write_text(BROKEN_KERNELS)
    exports = "".join(
        f"aot.export(name='{name}')(lambda arch: (broken.{name}, (k.cutlass.Int32(0),)))\n" for name in lines
    )
    write_spec(f"from ops import broken\n{exports}")
    said = build(archs="80", check=False).stderr.partition("failed:")[2].split(" for sm_80: ")[1:]
    assert [f"ops/broken.py:{line}" in text for line, text in zip(lines.values(), said, strict=True)] == [True] * 4, (
        said
    )


def test_a_mistake_in_an_export_names_its_line_and_none_of_ours():
    mistakes = [
        "(lambda arch: (k.report, ()))",
        "(lambda arch: (k.scale, (0.0, object(), 0)))",
        "(lambda arch: (k.report_arguments, ()))",
        "(lambda: None)",
        "(lambda arch: aot.capture(print))",
    ]
    lines = [f"aot.export(name='f{number}'){each}" for number, each in enumerate(mistakes, 4)]
    write_spec("\n".join([*lines, "aot.export(name='f9', options='--bogus')(lambda arch: (k.report, ()))"]))
    said = build(archs="80", check=False).stderr.partition("failed:")[2]
    assert re.findall(r"f(\d) for sm_80: .*\(spec.py:\1\)", said) == list("456789"), said
    assert "cutlass_dsl_fixed/" not in said


@pytest.mark.once
def test_the_manifest_gives_parameters_and_variants_and_an_older_one_still_opens():
    write_spec("""
        @aot.export(variants={"a": {"dtype": k.Float32, "tile": (64, 2), "how": object(), "bound": float("inf")}})
        def scale(arch, **values):
            return k.scale, k.scale_arguments()
    """)
    build(archs="80")
    path = Path("out/demo.manifest.json")
    manifest = json.loads(path.read_text())
    function = manifest.pop("functions")["demo_scale_a"]
    assert function["export"] == "scale"
    assert function["variant"] == {"dtype": "Float32", "tile": [64, 2], "how": "object", "bound": "inf"}
    assert [each["kind"] for each in function["parameters"]] == ["scalar", "tensor", "scalar"]
    x = {"name": "x", "kind": "tensor", "dtype": "Float32", "shape": [None], "stride": [1]}
    assert function["parameters"][1] == x
    (kernel,) = function["resources"]["sm_80"]
    assert ("scale" in kernel.pop("name"), 0 < kernel.pop("registers") < 32) == (True, True)
    assert kernel == {"local_bytes": 0, "shared_bytes": 0, "dynamic_shared_bytes": 0}

    path.write_text(json.dumps(manifest))  # As the first release wrote it.
    build("--runtime", "preloaded", archs="80")
    assert sorted(os.listdir("out")) == sorted([path.name, *json.loads(path.read_text())["files"]])


@pytest.mark.once
def test_a_setting_means_what_it_does_in_a_script():
    for folder, arch in (("first", "sm_80"), ("second", "sm_86"), ("third", "sm_89")):
        os.mkdir(folder)
        Path(folder, "gpu.json").write_text(json.dumps({"format": 1, "arch": arch, "facts": {}}))
    write_spec("""
        from cutlass_dsl_fixed.gpus.gpu_records import read_named_files
        os.environ["LATER"] = os.path.abspath("third")
        os.chdir("/")
        aot.export(name="f")(lambda arch: print(*(each.arch for each in read_named_files().values())))
    """)
    files = "'$DIR/gpu.json:second/gpu.json:${LATER}/gpu.json'"
    assert "sm_80 sm_86 sm_89\n" in build(archs="80", DIR="first", CUTLASS_DSL_FIXED_GPU=files).stdout


@pytest.mark.once
def test_the_log_says_each_thing_once():
    write_module("kern.py", 1)
    write_spec("""
        import kern, warnings
        class TuningWarning(UserWarning): pass
        @aot.export
        def say(arch):
            warnings.warn("un" + "tuned", TuningWarning)
            os.write(2, f"warning: spills\\n  in say\\nlooked at {arch}\\n".encode())
            return kern.say, ()
    """)
    log = build(archs="7.5;8.0;9.0;12.0+PTX").stderr
    said = ["TuningWarning: untuned", "spills\n  in say", "left out 7.5", "12.0+PTX:", "looked at"]
    assert [log.count(text) for text in said] == [1, 1, 1, 1, 3], log
    assert built_values() == ["1"] * 3


@pytest.mark.once
def test_an_export_for_none_of_the_archs_gets_a_line():
    write_spec("aot.export(name='thor')(lambda arch: None)")
    assert "demo_thor: left out, since its export gave None for every arch" in build().stderr
    assert json.loads(Path("out/demo.manifest.json").read_text())["kernels"] == {"demo_thor": {}}
