"""A hit is never wrong, and a broken cache costs a recompile."""

import os
import re
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from c_tools import FLAVOUR
from cutlass_dsl_fixed.wheels.installation import Installation
from harness import contents, fresh, sh


@pytest.fixture(autouse=True)
def cache_is_on(monkeypatch):
    monkeypatch.setenv("CUTLASS_DSL_FIXED_CACHE", "1")
    monkeypatch.setenv("CUTE_DSL_CACHE_DIR", os.path.abspath("cache"))


def compile_once(keywords=None):
    import hashlib

    import kernels as k
    import pass_runs

    code = k.compile_scale(**keywords or {}).dump_to_object("k")
    return len(pass_runs.pipelines), hashlib.sha256(code).hexdigest()


@pytest.mark.full
def test_one_change_at_a_time():
    def scenario():
        import os
        import random
        from pathlib import Path

        import kernels as k

        def outputs(state, level):
            os.environ.update(CUTLASS_DSL_FIXED_CACHE=level, FROM_ENVIRONMENT=str(state["environment"]))
            k.from_a_global, closed_over = state["global"], state["closure"]

            @k.cute.jit
            def traced(a: k.cute.Tensor, b: k.cute.Tensor, constant: k.cutlass.Constexpr):
                values = k.from_a_global, closed_over, int(os.environ["FROM_ENVIRONMENT"]), constant
                k.show(*[k.Int64(each) for each in values]).launch(**k.ONE_THREAD)

            size = k.cute.sym_int()
            sizes = size, size if state["shared size"] else k.cute.sym_int()
            tensors = [k.make_fake_tensor(getattr(k.cutlass, state["dtype"]), (each,), (1,)) for each in sizes]
            options = f"--gpu-arch {state['arch']} {state['options']} --enable-tvm-ffi"
            k.cute.compile(traced, *tensors, state["constant"], options=options).export_to_c("k.o", "k")
            return Path("k.o").read_bytes(), Path("log").read_text().splitlines()[-1].split()[0]

        numbers = random.Random(0)
        changes = [{name: numbers.randrange(1, 2**40)} for name in ("global", "closure", "environment", "constant")]
        changes += [{"shared size": 1}, {"dtype": "Int32"}, {"arch": "sm_80"}]
        changes += [{"options": "--opt-level 1"}, {"options": "--generate-line-info"}]
        first = dict.fromkeys(["global", "closure", "environment", "constant", "shared size"], 0)
        first |= {"dtype": "Float32", "arch": "sm_90a", "options": ""}
        outputs(first, "direct")
        levels = "0", "direct", "direct", "1"
        for change in changes:
            objects, words = zip(*(outputs(first | change, each) for each in levels), strict=True)
            assert (len(set(objects)), words[2:]) == (1, ("direct", "hit")), (change, words)
        return "held"

    assert fresh(scenario, CUTLASS_DSL_FIXED_CACHE_LOG="log").value == "held"


def test_a_hit_runs_and_kept_files_are_kept():
    def scenario():
        import kernels as k
        import pass_runs

        k.cute.compile(k.host_only, 0, options=k.PLAIN)(7)
        k.cute.compile(k.host_only, 0, options=k.TVM_FFI)(8)
        runs = len(pass_runs.pipelines)
        kept = k.compile_scale(f"{k.PLAIN} --keep-ptx --keep-cubin --dump-dir .")
        return runs, kept.__ptx__, kept.__cubin__

    runs, *kept = fresh(scenario).value
    files = list(Path().glob("*.*"))
    for path in files:
        path.unlink()
    warm = fresh(scenario)
    assert (runs > 0, warm.stdout.split(), warm.value) == (True, ["n=7", "n=8"], (0, *kept))
    assert len(files) == 2
    assert all(path.exists() for path in files)


def test_libraries_files_of_options_and_our_version_are_in_the_key():
    def scenario():
        from pathlib import Path

        import kernels as k
        from cutlass_dsl_fixed.cache.compiled import key as cache_key

        def key(pipeline="""passes{link-libraries='a b.bc' ptx-options='--options-file "my options"'}"""):
            return cache_key.traced_key(module, pipeline).digest

        module, keys = k.cute.compile(k.host_only, 0, options=k.PLAIN).ir_module, []
        Path("my options").touch()
        edits = [("a b.bc", "1"), ("a b.bc", "2"), ("my options", "-O1"), ("nested", "-O1")]
        for name, content in [*edits, ("my options", "-optf=nested"), ("nested", "-O2")]:
            Path(name).write_text(content)
            keys.append(key())
        cache_key.__version__ += ".1"
        return [*keys, key()], k.error_of(key, "passes{link-libraries=missing.bc}")

    keys, without_the_library = fresh(scenario).value
    assert (len(set(keys)), keys[2]) == (6, keys[3])
    assert without_the_library == "NoKeyError: cannot read 'missing.bc'"


@pytest.mark.full
@pytest.mark.once
def test_the_compilers_bytes_are_in_the_key(copy_of_venv):
    _, code = fresh(compile_once, python=copy_of_venv.python).value
    for record in copy_of_venv.site.glob("nvidia_cutlass_dsl*/RECORD"):
        os.utime(record, (0, 0))  # Older than the compiler, whose bytes are then read, and give the same key.
    assert fresh(compile_once, python=copy_of_venv.python).value == (0, code)
    compiler = Installation(str(copy_of_venv.cutlass)).compilers()[FLAVOUR]
    os.replace(shutil.copy(compiler, f"{compiler}.new"), compiler)
    with open(compiler, "ab") as file:
        file.write(b"changed")
    assert fresh(compile_once, python=copy_of_venv.python).value == (1, code)


@pytest.mark.full
def test_switches():
    fresh(compile_once)
    for variables in ({"CUTE_DSL_NO_CACHE": 1}, {"CUTE_DSL_DISABLE_FILE_CACHING": 1}, {"CUTLASS_DSL_FIXED_CACHE": 0}):
        assert fresh(compile_once, **variables).value[0] == 1
    assert fresh(compile_once, {"no_cache": True}).value[0] == 1
    os.chmod("cache/cutlass-dsl-fixed", 0o777)
    refused = fresh(compile_once)
    assert (refused.value[0], refused.stderr.count("any user can write")) == (1, 1)


def compile_and_call():
    """Makes an entry of every kind, with and without TVM-FFI."""
    import kernels as k

    k.cute.compile(k.host_only, 0, options=k.PLAIN)(7)
    k.cute.compile(k.host_only, 0, options=k.TVM_FFI)(8)


def logged_calls(**variables):
    """The process, whose `value` is the log's lines without their times."""
    with tempfile.NamedTemporaryFile("r") as log:
        variables = {"CUTLASS_DSL_FIXED_CACHE": "direct", "CUTLASS_DSL_FIXED_CACHE_LOG": log.name} | variables
        done = fresh(compile_and_call, CUTE_DSL_ARCH="sm_90a", **variables)
        done.value = re.sub(r" host_only [\d.]+ms", "", log.read()).splitlines()
    assert done.stdout.split() == ["n=7", "n=8"]
    return done


@pytest.mark.full
def test_racing_writers_and_then_damage_to_each_kind():
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: logged_calls(CUTLASS_DSL_FIXED_CACHE_LOG="log"), range(3)))
    assert re.fullmatch(r"((direct|hit|miss) host_only \d+\.\dms.*\n){6}", Path("log").read_text())
    lines = {
        "module": "miss traced, as its entry is gone; its entry is gone",
        "host": "direct no host code for this CPU",
        "direct": "hit traced, as no trace of this function is recorded",
    }
    for kind, line in lines.items():
        for path in Path("cache").rglob(f"*.{kind}"):
            path.write_bytes(path.read_bytes()[:-1])
        done = logged_calls()
        assert (done.value[0], done.stderr) == (line, "")
    assert logged_calls().value == ["direct", "direct"]


def test_a_hit_builds_no_engine_unless_the_cpu_is_another():
    def scenario():
        from cutlass._mlir import execution_engine

        import kernels as k
        from cutlass_dsl_fixed.cache.compiled import host_code

        def engines_for_a_compile():
            built.clear()
            k.cute.compile(k.host_only, 0, options=k.PLAIN)(7)
            k.cute.compile(k.host_only, 0, options=k.TVM_FFI)(8)
            return bool(built)

        built, initialise = [], execution_engine.ExecutionEngine.__init__
        execution_engine.ExecutionEngine.__init__ = lambda *args, **kw: (built.append(1), initialise(*args, **kw))[1]
        here = [engines_for_a_compile(), engines_for_a_compile()]
        host_code.host_cpu = lambda: b"another"
        return [*here, engines_for_a_compile()]

    done = fresh(scenario, CUTE_DSL_ARCH="sm_90a")
    assert (done.value, done.stdout.split()) == ([True, False, True], ["n=7", "n=8"] * 3)


def test_a_layer_and_those_that_cannot_be_used():
    logged_calls(CUTE_DSL_CACHE_DIR="baked")
    before = contents("baked")
    done = logged_calls(CUTLASS_DSL_FIXED_CACHE_LAYERS="missing:baked")
    assert (done.value, done.stderr.count("cannot read the layer")) == (["direct", "direct"], 1)
    assert (contents("baked"), Path("cache").exists()) == (before, False)
    os.chmod("baked/cutlass-dsl-fixed", 0o777)
    refused = logged_calls(CUTLASS_DSL_FIXED_CACHE_LAYERS="baked")
    assert (refused.value[0][:4], refused.stderr.count("any user can write")) == ("miss", 1)


def test_a_user_with_no_home():
    done = logged_calls(CUTE_DSL_CACHE_DIR="", XDG_CACHE_HOME="", HOME="/nonexistent")
    assert (done.value[0][:6], done.stderr.count("Set CUTE_DSL_CACHE_DIR"), os.listdir()) == ("bypass", 1, [])


def test_a_log_that_cannot_be_written_warns_once():
    assert logged_calls(CUTLASS_DSL_FIXED_CACHE_LOG="missing/log").stderr.count("DSL: cannot write the cache") == 1


@pytest.mark.once
def test_a_full_disk_and_a_read_only_one(small_disk):
    ballast = small_disk / "ballast"
    for free in (0, 8, 16):  # So that the disk fills up at different entries.
        ballast.write_bytes(bytes((64 - free) * 1024))
        assert logged_calls(CUTE_DSL_CACHE_DIR=small_disk).stderr.count("No space left") == 1
        assert list(small_disk.rglob("*.tmp")) == []
        shutil.rmtree(small_disk / "cutlass-dsl-fixed")
    ballast.unlink()
    logged_calls(CUTE_DSL_CACHE_DIR=small_disk)
    sh("mount", "-o", "remount,ro", small_disk)
    read_only = logged_calls(CUTE_DSL_CACHE_DIR=small_disk)
    assert (read_only.value, read_only.stderr) == (["direct", "direct"], "")
