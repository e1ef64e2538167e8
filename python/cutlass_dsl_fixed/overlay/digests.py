"""Digests of upstream's definitions, which tell what a release that we do not know has changed.

A definition has two kinds of key: its place, as in "cutlass.cute.tensor:TensorSSA.reduce", and each bare name that it
defines, attributes included. The source is split by its indentation, since `ast` takes seconds for the whole DSL and
gives other trees on each version of Python.
"""

import base64
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

# For each release, the digest of all its files, and the entries in which it differs from the release before.
# An entry is the digest of a key and that of its definitions. tools/make_digests.py writes it.
TABLE = Path(__file__).with_name("digests.json")
WIDTH = 4  # Characters in either half of an entry.
GONE = "-" * WIDTH
# A public name with more definitions, such as `value`, does not tell which is meant. It only has to exist.
FEW = 3

_VERSION = re.compile(r"^__version__ = .*", re.MULTILINE)
_GENERATED = re.compile(r"\._(\w+)_(?:ops|enum)_gen$")
_STRING_OR_COMMENT = re.compile(r"""#.*|"{3}(?s:.*?)"{3}|'{3}(?s:.*?)'{3}|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")
_DOCSTRING = re.compile(r"""(^|:)\n *r?("{3}|'{3}).*\2(?=\n)""")
_NAMED = re.compile(r"^ *(class|def) (\w+)", re.MULTILINE)
_BOUND = re.compile(r"^ *(?:def |class |(?=\w+(?:: | = )))(\w+)", re.MULTILINE)
_IMPORTED = re.compile(r"^ *from (?:\.|cutlass)\S* import (\([^)]*|.*)", re.MULTILINE)
_ASSIGNED_ATTRIBUTE = re.compile(r"\.(\w+)(?:: [^=\n]+)? = ")
_PRIVATE_ATTRIBUTE = re.compile(r"""[."](_[a-z]\w*)""")


def changes_since(release: str, package: str) -> Callable[[str], bool] | None:
    """None if no file differs. Else a function that tells whether the definitions of a key have changed."""
    files, then = read_table()[release]
    sources = sources_in(package)
    if digest_of_files(sources) == files:
        return None
    now = entries_of(sources)

    def has_changed(key: str) -> bool:
        return any(entry in then and then[entry] != now.get(entry) for entry in map(_digest, [key, _last_name(key)]))

    return has_changed


def read_table() -> dict[str, tuple[str, dict[str, str]]]:
    table, entries = {}, dict[str, str]()
    for release, (files, differences) in json.loads(TABLE.read_bytes()).items():
        entries.update(re.findall(f"({'.' * WIDTH})" * 2, differences))
        table[release] = files, {key: digest for key, digest in entries.items() if digest != GONE}
    return table


def sources_in(package: str) -> dict[str, str]:
    """By module. package: the folder of a `cutlass`. Its version number does not count."""
    sources = {}
    for file in sorted(Path(package).rglob("*.py")):
        if not file.name.startswith("_cutlass_ir_version_"):  # Each flavour that is installed adds one.
            module = ".".join(["cutlass", *file.relative_to(package).with_suffix("").parts]).removesuffix(".__init__")
            text = file.read_text("utf-8", "replace")
            sources[module] = _VERSION.sub("", text) if module == "cutlass" else text
    return sources


def digest_of_files(sources: dict[str, str]) -> str:
    return _digest("\0".join(part for item in sources.items() for part in item), 16)


def entries_of(sources: dict[str, str]) -> dict[str, str]:
    by_name: dict[str, dict[str, str]] = defaultdict(dict)  # The digests of a name's definitions, by their places.
    present = {":".join(module.rsplit(".", 1)) for module in sources}
    for module, source in sources.items():
        if dialect := _GENERATED.search(module):  # Megabytes, which count as one definition of the dialect's name.
            by_name[dialect[1]][module] = _digest(source)
            continue
        source = _without_comments(source)
        present.update(_PRIVATE_ATTRIBUTE.findall(source))
        present.update(f"{module}:{name}" for names in _IMPORTED.findall(source) for name in re.findall(r"\w+", names))
        for place, text in _definitions(source, f"{module}:"):
            digest = _digest(text)
            for name in {_last_name(place), *_ASSIGNED_ATTRIBUTE.findall(text)}:
                by_name[name][place] = by_name[name].get(place, "") + digest
    by_key = dict.fromkeys(present, "")
    for name, definitions in by_name.items():
        is_telling = len(definitions) <= FEW or (name.startswith("_") and not name.endswith("__"))
        by_key[name] = repr(sorted(definitions.items())) if is_telling else ""
        if len(definitions) > FEW:  # Elsewhere the name stands for the place too, which keeps the table small.
            by_key.update(item for item in definitions.items() if _last_name(item[0]) == name)
    entries: dict[str, str] = {}
    for key, value in sorted(by_key.items()):  # Keys with the same short digest share an entry, and change together.
        entry = _digest(key)
        entries[entry] = _digest(entries.get(entry, "") + value)
    return entries


def _without_comments(source: str) -> str:
    """Nor docstrings or blank lines. Each string is put on one line."""
    source = _STRING_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else found[0].replace("\n", r"\n"), source)
    lines = filter(None, map(str.rstrip, source.split("\n")))
    return _DOCSTRING.sub(r"\1", "\n".join(["", *lines, ""]))


def _definitions(source: str, prefix: str, indent: str = "") -> Iterator[tuple[str, str]]:
    """Places and texts. A class's own text has its fields and its constructor, and none of its other methods."""
    decorators = ""
    for statement in re.split(rf"\n(?={indent}[^\s)\]}}])", source.rstrip()):
        if statement.startswith(f"{indent}@"):
            decorators += statement
            continue
        named, text, decorators = _NAMED.match(statement), decorators + statement, ""
        if not named:
            yield from ((prefix + name, text) for name in _BOUND.findall(statement))
        elif named[1] == "def":
            yield prefix + named[2], text
        else:
            header, _, body = text.partition(":\n")
            members = list(_definitions(body, f"{prefix}{named[2]}.", indent + "    "))
            yield from members
            own = (each for place, each in members if place.endswith(".__init__") or "def " not in each)
            yield prefix + named[2], "\n".join([header, *own])


def _last_name(key: str) -> str:
    return key.rpartition(":")[2].rpartition(".")[2]


def _digest(text: str, width: int = WIDTH) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest())[:width].decode()
