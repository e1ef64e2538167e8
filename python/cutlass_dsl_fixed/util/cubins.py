"""What ptxas has recorded about each kernel in a GPU binary."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

FATBIN, ELF = b"\x50\xed\x55\xba", b"\x7fELF"

_FATBIN_HEADER = struct.Struct("<6xHQ")  # Its own size, and that of the images.
_IMAGE_HEADER = struct.Struct("<H2xIQ")  # The image's kind, the header's size and the image's.
_CUBIN_IMAGE = 2  # The other kinds are code that the driver has yet to compile.
_ELF_HEADER = struct.Struct("<40xQ12xHH")
_SECTION = struct.Struct("<I20xQQI20x")
_SYMBOL = struct.Struct("<IBB18x")
_FUNCTION, _ENTRY_POINT = 2, 0x10
# An item of the section `.nv.info`: its form, its tag, and in one form the size of what follows.
_ITEM, _SYMBOL_AND_VALUE = struct.Struct("<BBH"), struct.Struct("<II")
_SIZED_FORM = 4
_STACK_SIZE, _REGISTER_COUNT = 0x12, 0x2F
_UNBOUNDED = 0xFFFFFFFF
# From sm_90 on, the shared memory of a kernel that uses any starts with this much of CUDA's own.
_RESERVED_SECTION, _RESERVED_BYTES = ".nv.shared.reserved.0", 1024


class Footprint(NamedTuple):
    registers: int
    local_bytes: int
    shared_bytes: int


class _CubinSection(NamedTuple):
    name: int
    offset: int
    size: int
    link: int


def cubins_in(binary: bytes) -> list[bytes]:
    """Of a fat binary, or of a cubin itself. Raises ValueError if it holds none that can be read."""
    if binary.startswith(ELF):
        return [binary]
    try:
        cubins = [image for kind, image in _images(binary) if kind == _CUBIN_IMAGE]
    except struct.error:
        raise ValueError("the GPU binary is truncated") from None
    if not cubins:
        raise ValueError("the GPU binary holds no machine code")
    if not all(each.startswith(ELF) for each in cubins):
        raise ValueError("the GPU binary is compressed")
    return cubins


def _images(fatbin: bytes) -> Iterator[tuple[int, bytes]]:
    at, size = _FATBIN_HEADER.unpack_from(fatbin)
    end = at + size
    while at < end:
        kind, header_size, size = _IMAGE_HEADER.unpack_from(fatbin, at)
        start = at + max(header_size, _IMAGE_HEADER.size)
        yield kind, _part(fatbin, start, size)
        at = start + size


def footprints(cubin: bytes) -> dict[str, Footprint]:
    """By the kernel's name. Raises ValueError unless the cubin states every number."""
    try:
        return dict(_kernels(cubin))
    except (struct.error, LookupError):
        raise ValueError("the cubin is damaged, or has a layout that this package does not know") from None


def _kernels(cubin: bytes) -> Iterator[tuple[str, Footprint]]:
    def content(section: _CubinSection) -> bytes:
        return _part(cubin, section.offset, section.size)

    table_at, count, names_index = _ELF_HEADER.unpack_from(cubin)
    table = [_CubinSection(*each) for each in _SECTION.iter_unpack(_part(cubin, table_at, count * _SECTION.size))]
    section_names = content(table[names_index])
    sections = {_text_at(each.name, section_names): each for each in table}
    symbol_names = content(table[sections[".symtab"].link])
    facts = dict(_facts(content(sections[".nv.info"]))) if ".nv.info" in sections else {}
    for symbol, (name_at, kind, flags) in enumerate(_SYMBOL.iter_unpack(content(sections[".symtab"]))):
        if kind & 0xF != _FUNCTION or not flags & _ENTRY_POINT:
            continue
        name = _text_at(name_at, symbol_names)
        if (stack := facts.get((symbol, _STACK_SIZE), _UNBOUNDED)) == _UNBOUNDED:
            raise ValueError(f"the cubin states no stack size for {name}, as for code that recurses or is not linked")
        shared = section.size if (section := sections.get(f".nv.shared.{name}")) else 0
        if shared and _RESERVED_SECTION in sections:
            shared -= _RESERVED_BYTES
        if shared < 0:
            raise ValueError(f"the cubin lays out the shared memory of {name} in a way that this package does not know")
        yield name, Footprint(facts[symbol, _REGISTER_COUNT], stack, shared)


def _facts(info: bytes) -> Iterator[tuple[tuple[int, int], int]]:
    """Each number about a function, under the index of its symbol and the number's tag."""
    at = 0
    while at < len(info):
        form, tag, size = _ITEM.unpack_from(info, at)
        at += _ITEM.size
        if form == _SIZED_FORM:
            if size == _SYMBOL_AND_VALUE.size:
                symbol, value = _SYMBOL_AND_VALUE.unpack_from(info, at)
                yield (symbol, tag), value
            at += size


def _part(whole: bytes, offset: int, size: int) -> bytes:
    if offset + size > len(whole):
        raise ValueError("the GPU binary is truncated")
    return whole[offset : offset + size]


def _text_at(offset: int, strings: bytes) -> str:
    return strings[offset : strings.index(0, offset)].decode()
