"""Compiles that keep files, or ask ptxas for a report that is never printed."""

from harness import STOCK, run_python, script_for


def compile_each(*all_options):
    """Each compile starts with an empty dump directory."""
    import hashlib
    import os
    import shutil
    from pathlib import Path

    import kernels as k

    for options in all_options:
        os.mkdir(folder := os.environ["FOLDER"])
        compiled = k.compile_scale(f"{k.PLAIN} {options} --dump-dir='{folder}'")
        files = {path.name.partition(".")[2]: path.read_bytes() for path in sorted(Path(folder).iterdir())}
        assert (compiled.__cubin__, compiled.__ptx__ and compiled.__ptx__.encode()) == (
            files.get("sm_90a.cubin"),
            files.get("sm_90a.ptx"),
        )
        print({ending: hashlib.sha256(content).hexdigest() for ending, content in files.items()})
        shutil.rmtree(folder)


def test_a_hit_writes_stocks_files_in_any_directory(tmp_path):
    def run(**variables):
        (log := tmp_path / "log").write_text("")
        done = run_python(script, CUTLASS_DSL_FIXED_CACHE_LOG=log, **variables)
        return (done.stdout, done.stderr), log.read_text().splitlines()

    with_lines, reports = "--keep-ptx --keep-cubin --generate-line-info", "--ptxas-options '-v --warn-on-spills'"
    script = script_for(compile_each, "", "--keep-cubin", "--keep-ptx", with_lines, reports)
    stock, _ = run(FOLDER="stock", **STOCK)
    assert (stock[0].count(".cubin"), stock[0].count(".ptx")) == (2, 2)
    files, lines = run(FOLDER="first", CUTLASS_DSL_FIXED_CACHE="direct")
    assert (files, [line.split()[0] for line in lines]) == (stock, ["miss", "hit", "miss", "miss", "miss"])
    assert "made without --keep-ptx" in lines[2]
    for folder in ("first", "a debug output"):
        files, lines = run(FOLDER=folder, CUTLASS_DSL_FIXED_CACHE="direct")
        assert (files, [line.split()[0] for line in lines]) == (stock, ["direct", "hit", "hit", "hit", "direct"])


def test_a_failed_compile_and_a_missing_directory_are_as_on_stock():
    def scenario():
        import contextlib
        import os
        import shutil

        import kernels as k

        os.mkdir("kept")
        k.error_of(k.compile_scale, f"{k.PLAIN} --keep-ptx --dump-dir kept --ptxas-options=--no-such-option")
        with contextlib.suppress(Exception):
            print(len(k.compile_scale(f"{k.PLAIN} --keep-cubin --dump-dir kept/missing").__cubin__) > 1000)
        endings = sorted(name.partition(".")[2] for _, _, names in os.walk("kept") for name in names)
        shutil.rmtree("kept")
        return endings

    ours, stock = (run_python(script_for(scenario), **variables).stdout for variables in ({}, STOCK))
    assert ours == stock
    assert "sm_90a.ptx" in ours
