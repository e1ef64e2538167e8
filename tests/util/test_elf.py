from pathlib import Path

import pytest

from cutlass_dsl_fixed.util.elf import Elf, UnloadableError
from harness import sh

pytestmark = pytest.mark.once


def test_more_sections_than_the_header_can_count():
    sections = "".join(f'.section .s{number},"a"\n.byte 0\n' for number in range(66_000))
    Path("many.s").write_text(f"{sections}.globl last\nlast: .byte 0\n")
    sh("cc", "-c", "many.s")
    assert Elf("many.o").symbols(defined=True) == ["last"]

    whole = Path("many.o").read_bytes()
    table_at = int.from_bytes(whole[40:48], "little")
    Path("blank.o").write_bytes(whole[:table_at].ljust(len(whole), b"\0"))
    with pytest.raises(UnloadableError, match="half-copied"):
        Elf("blank.o")
