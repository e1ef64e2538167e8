from pathlib import Path

import pytest

from cutlass_dsl_fixed.cache.compiled.option_files import MOST_CHARACTERS, MOST_FILES, named_in

pytestmark = pytest.mark.once


def test_a_chain_of_files_has_a_limit():
    for number in range(MOST_FILES + 1):
        Path(f"{number}.txt").write_text(f"--options-file {number - 1}.txt" if number else "-O3")
    assert len(named_in(f"--options-file {MOST_FILES - 1}.txt")) == MOST_FILES
    with pytest.raises(OSError, match="over 64 files"):
        named_in(f"--options-file {MOST_FILES}.txt")


def test_so_has_their_size():
    with open("huge.txt", "wb") as file:
        file.truncate(20 * 2**30)
    with pytest.raises(OSError, match=f"{MOST_CHARACTERS} characters"):
        named_in("--options-file huge.txt")
