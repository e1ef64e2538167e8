"""What the cache notes about a compile, so that `cache list` can show an entry and a miss can say what differs."""

import json
from typing import TYPE_CHECKING, Any

from ..digests import digest_of
from ..failures import report
from ..store.directory import KNOWN, Description
from ..store.entries import Entries

if TYPE_CHECKING:
    from .query import Query

_MOST_KNOWN = 48  # Of one function's compiles.
_LONGEST_VALUE = 80
# The parts of a key, in the order in which one explains the next: another flavour has another compiler.
_NAMED = ("arch", "flavour", "release", "package")
_WORDS = {
    "compiler": "another build of the native compiler, as for another Python or CPU architecture",
    "files": "other contents of the libraries or files that its options name",
    "program": "another traced program: its code, or a value that it reads, has changed",
}


def of_the_call(query: "Query") -> Description:
    try:
        arguments = of_the_arguments(*query.arguments) if query.arguments else "..."
    except Exception as error:  # It meets any object at all, and serves only people.
        report(error)
        arguments = "..."
    return {"function": query.function_name, "arguments": arguments}


def of_the_arguments(signature: Any, args: Any, keywords: Any) -> str:
    """As in `x: memref<f16, gmem, "(?):(1)">, n: Int32, causal: True`. It needs the trace's MLIR context."""
    given = {**dict(zip(signature.parameters, args or (), strict=False)), **(keywords or {})}
    annotations = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    return ", ".join(f"{name}: {_of_a_value(value, annotations.get(name))}" for name, value in given.items())


def _of_a_value(value: Any, annotation: Any = None) -> str:
    """No code of the program's runs, and a run-time value shows its type alone."""
    from cutlass.base_dsl.typing import NumericMeta

    kind = type(value)
    if isinstance(annotation, NumericMeta) and value is not None:
        return str(annotation.__name__)
    if kind.__module__ == "cutlass.cute.runtime" and hasattr(kind, "__get_mlir_types__"):
        return ", ".join(map(str, value.__get_mlir_types__())).removeprefix("!cute.") or kind.__name__
    if kind in (tuple, list):
        return f"({', '.join(_of_a_value(each, annotation) for each in value[:16])})"
    if value is None or (kind in (bool, int, float, str) and "Constexpr" in str(annotation)):
        return repr(value)[:_LONGEST_VALUE]
    return str((value if issubclass(kind, type) else kind).__name__)


def remember(entries: Entries, description: Description) -> None:
    """Adds to the function's list. Two writers at once may lose a line, which costs only a reason."""
    brief = {name: description[name] for name in ("arguments", "parts")}
    known = [each for each in _known(entries, description["function"]) if each != brief]
    entries.put(_place(description["function"]), json.dumps([brief, *known][:_MOST_KNOWN]).encode(), KNOWN)


def why_it_missed(entries: Entries, description: Description) -> str:
    trouble = entries.folders.remote.trouble if entries.folders and entries.folders.remote else None
    return "; ".join(filter(None, [_why_no_directory_has_it(entries, description), trouble]))


def _why_no_directory_has_it(entries: Entries, description: Description) -> str:
    known = _known(entries, description["function"])
    if not known:
        return "no entry for this function"
    nearest = min(known, key=lambda each: (each["arguments"] != description["arguments"], _distance(each, description)))
    differences = _differences(nearest, description)
    return f"the function is known for {', and for '.join(differences)}" if differences else "its entry is gone"


def _place(function: str) -> str:
    return digest_of([function.encode(errors="backslashreplace")])


def _known(entries: Entries, function: str) -> list[Description]:
    return [each for payload in entries.all(_place(function), KNOWN) for each in json.loads(payload)]


def _distance(known: Description, wanted: Description) -> int:
    return sum(known["parts"].get(name) != value for name, value in wanted["parts"].items())


def _differences(known: Description, wanted: Description) -> list[str]:
    had, now = known["parts"], wanted["parts"]
    changed = {name for name in now if had.get(name) != now[name]}
    found = [f"{name} {had.get(name) or 'none'}, not {now[name] or 'none'}" for name in _NAMED if name in changed]
    for name in ("options", "variables"):
        if name in changed:
            found.append(f"{name} {_only_in(had[name], now[name])}, not {_only_in(now[name], had[name])}")
    if known["arguments"] != wanted["arguments"] and "program" in changed:
        found.append(f"other arguments ({known['arguments']})")
    if changed & {"flavour", "release"}:
        changed.discard("compiler")
    if found:  # Any of those can change the program too.
        changed.discard("program")
    return found + [words for name, words in _WORDS.items() if name in changed]


def _only_in(these: str, those: str) -> str:
    words, others = (text.replace("{", " ").replace("}", " ").split() for text in (these, those))
    return " ".join(word for word in words if word not in others) or "none"
