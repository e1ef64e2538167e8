"""A failed export loses nothing."""

import os
import stat
from pathlib import Path

import pytest

from fixes_support import compile_store, header_of
from harness import contents, fresh, run_python, script_for
from kernels import error_of

OLD = {"k.h": b"old header", "k.o": b"old object"}


def write_old(folder):
    for name, content in OLD.items():
        Path(folder, name).write_bytes(content)


def failures(folder):
    import kernels as k

    plain, packed = k.compile_scale(), k.compile_scale(k.TVM_FFI)
    return k.error_of(plain.export_to_c, folder, "k"), k.error_of(packed.export_to_c, f"{folder}/k.o", "k")


def test_a_full_disk(small_disk):
    write_old(small_disk)
    (small_disk / "ballast").write_bytes(bytes(52 * 1024))
    before = contents(small_disk)
    for error in fresh(failures, str(small_disk)).value:
        assert "No space left" in error
        assert f"{small_disk}/k.o" in error
    assert contents(small_disk) == before


def test_a_full_temp_folder_is_an_error_and_not_the_end_of_the_process(small_disk):
    def scenario():
        import kernels as k

        return k.error_of(k.compile_scale().export_to_c, ".", "k")

    write_old(".")
    (small_disk / "ballast").write_bytes(bytes(60 * 1024))
    error = fresh(scenario, TMPDIR=small_disk).value
    assert f"No space left on device ({small_disk}" in error
    assert contents(".") == OLD


@pytest.mark.parametrize("folder", ["missing/deeper", "k.h"])
def test_a_wrong_path_is_named(folder):
    write_old(".")
    plain, packed = fresh(failures, folder).value
    assert plain.startswith("DSLRuntimeError")
    assert packed.startswith(("FileNotFoundError", "NotADirectoryError"))
    for error in (plain, packed):
        assert f"{folder} is not a directory" in error
        assert "bug in the DSL" not in error
    assert contents(".") == OLD


def test_ctrl_c_during_the_dump():
    def scenario():
        import os
        import signal

        import kernels as k

        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits it ignored.
        compiled = k.compile_scale()
        compiled.dump_to_object = lambda prefix: signal.raise_signal(signal.SIGINT)
        try:
            compiled.export_to_c(".", "k")
        except KeyboardInterrupt:
            return sorted(os.listdir())

    write_old(".")
    assert fresh(scenario).value == list(OLD)
    assert contents(".") == OLD


def test_paths_links_and_modes_are_as_with_open():
    def scenario():
        from pathlib import Path

        import kernels as k

        k.compile_scale().export_to_c(file_path=Path(), file_name=Path("k"))
        k.compile_scale(k.TVM_FFI).export_to_c(object_file_path=Path("packed.o"), function_name="k")

    Path("store").mkdir()
    write_old("store")
    Path("store/k.o").chmod(0o640)
    Path("k.o").symlink_to("store/k.o")
    Path("usual").touch()
    fresh(scenario)
    assert Path("k.o").is_symlink()
    assert Path("store/k.o").read_bytes()[:4] == Path("packed.o").read_bytes()[:4] == b"\x7fELF"
    assert stat.S_IMODE(os.stat("k.o").st_mode) == 0o640
    assert os.stat("k.h").st_mode == os.stat("packed.o").st_mode == os.stat("usual").st_mode
    assert sorted(os.listdir()) == ["k.h", "k.o", "packed.o", "store", "usual"]


@pytest.mark.full
def test_the_faster_clones_give_the_object_that_stocks_do():
    def scenario():
        import hashlib
        from pathlib import Path

        import kernels as k

        for lines in ("", "--generate-line-info"):
            k.compile_scale(f"{k.PLAIN} --host-target linux-aarch64 {lines}").export_to_c(".", "k")
            print(hashlib.sha256(Path("k.o").read_bytes()).hexdigest())

    script = script_for(scenario)  # One file for both, since line information names it.
    ours, slow = (run_python(script, CUTLASS_DSL_FIXED_DISABLE=off).stdout for off in ("", "bytecode-clone,one-clone"))
    assert ours == slow


def scenario():
    Path("k.h").write_text("old")
    os.mkdir("k.o")
    assert "k.o" in error_of(header_of, compile_store())
    return Path("k.h").read_text() == "old", sorted(os.listdir())


def test_object_cannot_be_written(fault):
    fault(scenario, cured=(True, ["k.h", "k.o"]), symptom=(False, ["k.h", "k.o"]))
