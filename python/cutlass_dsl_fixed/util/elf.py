"""Just enough of ELF to refuse a file before the dynamic loader, which dies on a damaged one, sees it."""

import io
import os
import stat
import struct
from collections import namedtuple

OBJECT, LIBRARY = 1, 3

_MACHINES = {3: "i386", 21: "ppc64le", 40: "arm", 62: "x86_64", 183: "aarch64", 190: "a CUDA GPU", 243: "riscv64"}
_HEADER = struct.Struct("<16xHH12xQQ6xHHHHH")
_SECTION = struct.Struct("<4xI16xQQII16x")
_SEGMENT = struct.Struct("<8xQ16xQ16x")
_SYMBOL = struct.Struct("<IBxH16x")
_DYNAMIC_ENTRY = struct.Struct("<qQ")
_SYMTAB, _STRTAB, _DYNAMIC, _NOBITS, _DYNSYM = 2, 3, 6, 8, 11
_SONAME = 14
_GLOBAL = 1
_IN_SECTION_ZERO = 0xFFFF

_Section = namedtuple("_Section", "kind offset size link info")


class UnloadableError(Exception):
    """Its text completes the sentence "The file ..."."""


class Elf:
    """An object or shared library that is whole and built for this CPU."""

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                raise UnloadableError("is a directory" if stat.S_ISDIR(status.st_mode) else "is not a regular file")
            self._size = status.st_size
            with open(path, "rb") as file:
                self._check(file)
        except (FileNotFoundError, NotADirectoryError):
            raise UnloadableError("is a dangling link" if os.path.islink(path) else "does not exist") from None
        except OSError as error:
            raise UnloadableError(f"cannot be read ({error.strerror})") from None

    def _check(self, file: io.BufferedReader) -> None:
        start = file.read(6)
        if not start.startswith(b"\x7fELF"):
            raise UnloadableError("is not an ELF file" if start else "is empty")
        header = _HEADER.unpack(self._read(file, 0, _HEADER.size))
        self.kind, machine, segments_at, sections_at, _, segment_count, _, section_count, names_index = header
        built_for, host = _MACHINES.get(machine, f"ELF machine {machine}"), os.uname().machine
        if built_for != host or start[4:] != b"\x02\x01":
            raise UnloadableError(f"is built for {built_for}, and this machine is 64-bit {host}")
        if self.kind not in (OBJECT, LIBRARY):
            raise UnloadableError("is neither an object nor a shared library")

        if sections_at:  # Numbers that are too large for the header are in the first section's fields.
            first = _Section(*_SECTION.unpack(self._read(file, sections_at, _SECTION.size)))
            section_count = section_count or first.size or 1
            names_index = first.link if names_index == _IN_SECTION_ZERO else names_index
            segment_count = first.info if segment_count == _IN_SECTION_ZERO else segment_count
        extents = list(_SEGMENT.iter_unpack(self._read(file, segments_at, segment_count * _SEGMENT.size)))
        table = self._read(file, sections_at, section_count * _SECTION.size)
        self._sections = [_Section(*fields) for fields in _SECTION.iter_unpack(table)]
        extents += [(section.offset, section.size) for section in self._sections[1:] if section.kind != _NOBITS]
        for extent in extents:
            self._require(*extent)
        # The table comes last, so it is blank in a copy that reserved its space and then stopped.
        kinds = [section.kind for section in self._sections]
        linked = all(section.link < section_count for section in self._sections)
        if not extents or (kinds and not (linked and kinds[names_index : names_index + 1] == [_STRTAB])):
            raise UnloadableError("is damaged or half-copied (its section table is invalid)")

    def _require(self, offset: int, size: int) -> None:
        if offset + size > self._size:
            raise UnloadableError(f"is truncated (it has {self._size} bytes and needs {offset + size})")

    def _read(self, file: io.BufferedReader, offset: int, size: int) -> bytes:
        self._require(offset, size)
        return os.pread(file.fileno(), size, offset)

    def _table(self, kind: int, layout: struct.Struct) -> tuple[list[tuple[int, ...]], bytes]:
        """The rows of the section of this kind, and the strings that they refer to."""
        for section in self._sections:
            if section.kind == kind:
                strings = self._sections[section.link]
                with open(self.path, "rb") as file:
                    rows = self._read(file, section.offset, section.size - section.size % layout.size)
                    return list(layout.iter_unpack(rows)), self._read(file, strings.offset, strings.size)
        return [], b""

    def soname(self) -> str | None:
        rows, strings = self._table(_DYNAMIC, _DYNAMIC_ENTRY)
        return next((_string_at(value, strings) for tag, value in rows if tag == _SONAME), None)

    def symbols(self, *, defined: bool) -> list[str]:
        """The global symbols that the file defines, or those that it needs."""
        rows, strings = self._table(_SYMTAB if self.kind == OBJECT else _DYNSYM, _SYMBOL)
        wanted = (name for name, info, section in rows if info >> 4 == _GLOBAL and bool(section) == defined)
        return [_string_at(name, strings) for name in wanted]


def _string_at(offset: int, strings: bytes) -> str:
    return os.fsdecode(strings[offset : strings.find(b"\0", offset)])
