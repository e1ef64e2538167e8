"""Files are replaced all together or not at all."""

import os
from pathlib import Path

import pytest

from cutlass_dsl_fixed.util.whole_files import replacing
from harness import contents

OLD = {"k.h": b"old header", "k.o": b"old object"}


def write_old(folder):
    for name, content in OLD.items():
        Path(folder, name).write_bytes(content)


@pytest.mark.parametrize("had_files", [True, False])
@pytest.mark.parametrize("interrupted", [1, 2])
def test_ctrl_c_between_the_renames(had_files, interrupted, monkeypatch):
    replace, calls = os.replace, []

    def interrupting(*paths):
        calls.append(paths)
        if len(calls) == interrupted:
            raise KeyboardInterrupt
        replace(*paths)

    if had_files:
        write_old(".")
    monkeypatch.setattr(os, "replace", interrupting)
    with pytest.raises(KeyboardInterrupt), replacing({name: name for name in OLD}) as folder:
        for name in OLD:
            Path(folder, name).write_text("new")
    assert contents(".") == (OLD if had_files else {})


def test_a_pipe_is_written_to_and_not_replaced():
    os.mkfifo("k.h")
    with open(os.open("k.h", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        with replacing({name: name for name in OLD}) as folder:
            write_old(folder)
        assert pipe.read() == OLD["k.h"]
    assert (Path("k.h").is_fifo(), Path("k.o").read_bytes()) == (True, OLD["k.o"])
