"""The logger `cutlass_dsl_fixed`, and what `cache.stats()` has from the same place."""

import ast
import re
from pathlib import Path

import pytest

from cutlass_dsl_fixed.overlay.catalogue import fixes
from harness import RELEASE, ROOT, run_python, script_for


def compile_a_program(level):
    """A comment names the fix that changes its line."""
    import logging

    from cutlass import Boolean, Int32, Int64, Uint8, Uint32, cute
    from cutlass.cute.runtime import make_fake_compact_tensor

    from cutlass_dsl_fixed import cache

    @cute.jit
    def f(words: cute.Tensor, long: cute.Tensor, n: Int32, byte: Uint8):
        view = cute.domain_offset(1, words)
        words[0] = view[0] // 2  # unsigned-operators
        words[1] = view[1] // 3  # unsigned-operators
        cute.printf(abs(byte))  # unsigned-operators
        cute.printf(Int32((n > 0) - (n < 0)))  # boolean-sums
        cute.printf(n < 4 and long[n] > 0)  # short-circuit
        cute.printf(long[0] * -0.0)  # negative-zero
        cute.printf(Int64(long.shape[0]))  # wide-extents
        cute.printf(words.load().to(Boolean)[0])  # vector-operators
        cute.printf(Int32(n) > 0 and n < 9)  # bool-operands
        cute.printf(n > 0 and n < 9)

    records = []
    handler = logging.Handler()
    handler.emit = lambda record: records.append({**vars(record), "message": record.getMessage()})
    logging.basicConfig(level=level, handlers=[handler])
    long = make_fake_compact_tensor(cute.Float32, (cute.sym_int64(),))
    compiled = cute.compile(f, make_fake_compact_tensor(Uint32, (4,)), long, 1, Uint8(1), options="--gpu-arch sm_90a")
    ours = [each for each in records if each["name"] == "cutlass_dsl_fixed"]
    return ours, cache.stats(), compiled.ir_module.operation.get_asm()


def run(script, **variables):
    done = run_python(script, **variables)
    return *ast.literal_eval(done.stdout.rpartition("\nreturned ")[2]), done.stderr


def test_each_change_and_each_compile_gets_a_record():
    script = script_for(compile_a_program, "DEBUG")
    (*changes, miss), _, module, _ = run(script)
    in_effect = {fix.name for fix in fixes() if fix.targets_on(RELEASE)}
    lines = enumerate(Path(script).read_text().splitlines(), 1)
    marked = [(script, number, fix) for number, line in lines if (fix := line.partition("  # ")[2]) in in_effect]
    assert [(each["file"], each["line"], each["fix"]) for each in changes] == marked
    for each in changes:
        assert (each["event"], each["pathname"], each["lineno"]) == ("change", script, each["line"])
        assert each["message"] == "{file}:{line}: {fix} {change}".format_map(each)
    assert (miss["event"], miss["outcome"], miss["saved_seconds"]) == ("compile", "miss", 0)
    assert (miss["function"].endswith(".f"), "no entry" in miss["reason"]) == (True, True)

    (*again, hit), stats, _, _ = run(script, CUTLASS_DSL_FIXED_CACHE="direct")
    assert (len(again), hit["outcome"]) == (len(changes), "hit")
    assert stats["hit"] == {"count": 1, "seconds": hit["seconds"], "saved_seconds": hit["saved_seconds"]}
    (direct,), _, _, _ = run(script, CUTLASS_DSL_FIXED_CACHE="direct")
    assert direct["outcome"] == "direct"
    assert 0 < hit["saved_seconds"] < direct["saved_seconds"]

    # At the level that servers set there is no record, and the program is the same.
    records, stats, quiet_module, stderr = run(script_for(compile_a_program, "INFO"))
    assert (records, stats["hit"]["count"], quiet_module) == ([], 1, module)
    (warning,) = (line for line in stderr.splitlines() if "CuTe DSL:" in line)
    assert f":{marked[0][1]}: " in warning
    assert "CUTLASS_DSL_FIXED_LOG=1" in warning


def test_the_variable_prints_them_and_a_repeated_call_adds_nothing():
    def scenario():
        from cutlass import Float32, cute

        @cute.jit
        def f(x: Float32):
            cute.printf(x * -0.0)

        for _ in range(3):
            f(1.0)

    script = script_for(scenario)
    compiled, changed = run_python(script, CUTE_DSL_ARCH="sm_90a", CUTLASS_DSL_FIXED_LOG=" True").stderr.splitlines()
    assert compiled.startswith("cutlass_dsl_fixed: miss scenario.<locals>.f ")
    assert changed == f"cutlass_dsl_fixed: {script}:6: negative-zero keeps -0.0 apart from 0.0"


@pytest.mark.once
def test_each_fix_logs_under_its_own_name():
    files = list((ROOT / "python/CuTeDSL").rglob("*.py"))
    logged = [(file, name) for file in files for name in re.findall(r'log_change\(\s*"(.*?)"', file.read_text())]
    assert len(logged) > 10
    assert {name for _, name in logged} <= {fix.name for fix in fixes()}
    assert [(file, name) for file, name in logged if name.replace("-", "_") not in str(file)] == []
