"""No failure of the cache fails a compile."""

import os
from pathlib import Path

import pytest

from harness import fresh

STEPS = [
    "opening.Folders",
    "store.folders.Store.read",
    "store.folders.Store.put",
    "store.folders.Store.account_for",
    "compiled.pass_results.traced_key",
    "compiled.descriptions.why_it_missed",
    "compiled.descriptions.remember",
    "compiled.descriptions.of_the_arguments",
    "preprocessor.preprocessed.key_of",
    "preprocessor.preprocessed.Preprocessing.store",
    "compiled.host_code.host_cpu",
    "compiled.host_code.code_of",
    "outcomes.count",
    "jit_functions.remember",
    "direct.call_inputs.obstacle",
    "direct.lookup.Lookup",
    "direct.lookup.Lookup._keep",
    "direct.lookup.Recorder",
    "direct.lookup.Packer",
    "direct.trace_records.search",
    "direct.reads.of_loading",
    "compiled.compiler_view.FinishedModule",
    "compiled.finished_module.FinishedModule.keep",
    "compiled.finished_module.FinishedModule.stored",
    "compiled.lazy_module.LazyModule",
]


def results_while_failing(level, keywords, steps):
    import os
    import tempfile
    from unittest import mock

    import cache_programs

    program = f"KEYWORDS = {keywords}\n@cute.jit\ndef f(out: cute.Tensor):\n    if out[0] == 0:\n        out[0] = 7\n"
    if keywords:
        real = cache_programs.from_dlpack
        cache_programs.from_dlpack = lambda array: real(array, enable_tvm_ffi=True)
    wrong = []
    failures = [mock.patch(f"cutlass_dsl_fixed.cache.{step}", side_effect=KeyError(step)) for step in steps]
    # An entry whose checksum is right, and whose content is not.
    from cutlass_dsl_fixed.cache.store.directory import Entry, Store

    read, junk = Store.read, Entry(b"junk", {})
    for kind in ("module", "host", "direct", "known", "preprocessed"):
        failures.append(
            mock.patch.object(Store, "read", lambda *args, kind=kind: junk if args[2] == kind else read(*args))
        )
    for failure in failures:
        os.environ["CUTE_DSL_CACHE_DIR"] = tempfile.mkdtemp()
        with failure:
            results = [cache_programs.run(program, level)[0]]
        results.append(cache_programs.run(program, level)[0])
        with failure:  # Now with all its entries stored.
            results.append(cache_programs.run(program, level)[0])
        if results != [7, 7, 7]:
            wrong.append((failure.attribute, results))
    return wrong


@pytest.mark.once
@pytest.mark.breaks_the_cache
@pytest.mark.parametrize(
    ("level", "keywords"), [("1", {}), ("direct", {}), ("direct", {"options": "--enable-tvm-ffi"})]
)
def test_each_step_may_fail(level, keywords):
    done = fresh(results_while_failing, level, keywords, STEPS, CUTE_DSL_ARCH="sm_90a")
    assert (done.value, done.stderr.count("the compile cache failed")) == ([], 1)
    reported = Path(os.environ["CUTLASS_DSL_FIXED_CACHE_ERRORS"]).read_text()
    assert [step for step in STEPS[:10] if f"KeyError: '{step}'" not in reported] == []  # Those of every compile.


def test_host_code_is_stored_by_a_python_without_memfd_create():
    """conda-forge's are such."""

    def scenario():
        import os

        import kernels as k
        from cutlass_dsl_fixed.cache.store.directory import Store

        vars(os).pop("memfd_create", None)
        k.compile_scale()
        return sorted({path.rpartition(".")[2] for path, _ in Store().files()})

    done = fresh(scenario, CUTE_DSL_ARCH="sm_90a", CUTLASS_DSL_FIXED_CACHE=1)
    assert (done.value, done.stderr) == (["host", "known", "module", "preprocessed"], "")
