"""What a library was built from, as a rule in a Makefile. Ninja and CMake each read a part of that syntax."""

import glob
import hashlib
import os
import re
from pathlib import Path

from ...util.whole_files import replacing
from ..errors import BuildError, short_path

READERS = ("make", "ninja", "cmake")
# CMake copies the names into files for Make or Ninja, and leaves these unescaped there.
_LOST_BY_CMAKE = re.compile(r"""[\x00-\x1f"#$%&'*:;<>?[\\^`|]""")
# From the first to the last character that a rule's target cannot hold as it is.
_NOT_IN_A_TARGET = re.compile(r"[\t\r=;%](?:.*[\t\r=;%])?")


def write_depfile(path: Path, target: Path, sources: list[str], reader: str | None = None) -> None:
    """With no reader, it is for Make, in a form that Ninja reads too wherever there is one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if reader == "cmake":
        sources = [_link_to(each, path.parent) if _LOST_BY_CMAKE.search(each) else each for each in sources]
    elif not target.is_absolute():  # Then the reader works in this folder, whose own name need not be written.
        sources = [short_path(each) if "=" in os.getcwd() else each for each in sources]
    text = _text(os.fspath(target), sources, reader)
    # A build writes through no link, except one to a pipe or a device, as /dev/stdout is.
    if path.is_symlink() and (path.is_file() or not path.exists()):
        path.unlink()
    with replacing({path.name: os.fspath(path)}) as folder:
        Path(folder, path.name).write_bytes(os.fsencode(text))


def _link_to(source: str, folder: Path) -> str:
    """A plain name for the file. Build systems go by the time of what a link points to."""
    link = folder / f"source-{hashlib.sha256(os.fsencode(source)).hexdigest()[:16]}"
    if not link.is_symlink():
        link.symlink_to(source)
    return os.path.abspath(link)


def _text(target: str, sources: list[str], reader: str | None) -> str:
    is_for_make = reader in ("make", None)
    for path in (target, *sources):
        if "\n" in path or path.endswith("\\") or (is_for_make and re.search(r"\(.+\)$", path)):
            raise BuildError(
                f"a depfile cannot name {path!r}: Make has no way to write a line break, or a name that ends in a "
                "backslash or in (...). Rename it, or leave out --depfile."
            )
    if not is_for_make:
        goal, *names = (_escaped(each, " #" if reader == "cmake" else " #:") for each in (target, *sources))
        return " \\\n  ".join([f"{goal}:", *names]) + "\n"

    goal = _with_equals_hidden(_for_make(target, " #:%"), for_ninja_too=False)
    names = [_with_equals_hidden(_for_make(each, " \t#:|"), for_ninja_too=not reader) for each in sources]
    rules = [" \\\n  ".join([f"{goal}:", *names])]
    rules += [_rule_for_a_deleted(each) for each in sources if reader or "=" not in each]
    return "\n\n".join(rules) + "\n"


def _with_equals_hidden(name: str, *, for_ninja_too: bool) -> str:
    """Make takes a line for an assignment where `=` is in its first word, or in the first after the colon.

    It looks before it expands, so a function hides the sign. For a source, an empty word can go first instead: the
    variable named " ", of which Ninja sees nothing.
    """
    if for_ninja_too and "=" in name and "\\=" not in name:
        return f"$  {name}"
    return name.replace("=", "$(strip =)")


def _rule_for_a_deleted(source: str) -> str:
    """So that Make goes on without the file. A pattern counts only if it has a recipe, and `;` is an empty one."""
    if "%" in source and not re.search(r"[\t\r=;]|\\%", source):
        return f"{_for_make(source, ' #:')}: ;"  # A pattern that matches its own text, which Ninja insists on.
    pattern, count = _NOT_IN_A_TARGET.subn("%", source)
    pattern = re.sub(r"\\+%", "%", pattern)
    return f"{_for_make(pattern, ' #:')}:{' ;' if count else ''}"


def _for_make(path: str, special: str) -> str:
    if set(glob.glob(path)) - {path}:  # Make takes a wildcard literally unless it matches.
        path = re.sub(r"[*?[\\]", r"\\\g<0>", path)
    # Make looks for `;` before it expands a line and again after, and each time takes one level of backslashes.
    return _escaped(_backslashed(_backslashed(path, ";"), ";"), special)


def _escaped(path: str, special: str) -> str:
    return _backslashed(path, special).replace("$", "$$")


def _backslashed(path: str, special: str) -> str:
    return re.sub(rf"(\\*)([{special}])", r"\1\1\\\2", path)
