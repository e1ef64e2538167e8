"""Could a trace have seen the order of a set? That changes with the hash seed, and with the addresses of the members.

Nothing reports that a set is iterated. So each one counts, unless the code plainly does no more than test it.
"""

import collections
import dis
import sys
from collections.abc import Collection, Iterator
from types import CodeType
from typing import Any

from . import steps, values
from .fingerprint import Fingerprint

_Instructions = list[dis.Instruction]

_CONSTRUCTORS = {"set", "frozenset"}
_COMBINE = {"union", "intersection", "difference", "symmetric_difference"}
_VIEWS = {"keys", "items"}  # Their operators make sets.
# By Python 3.10's names for their instructions.
_OPERATORS = {"AND": "&", "OR": "|", "XOR": "^", "SUBTRACT": "-"}
_TESTS = ("CONTAINS_OP", "COMPARE_OP", "IS_OP", "POP_JUMP", "TO_BOOL", "UNARY_NOT")
_BLIND_METHODS = {"add", "discard", "remove", "isdisjoint", "issubset", "issuperset"}
_BLIND_FUNCTIONS = {"len", "sorted", "bool"}
# With these, code can reach an attribute that it does not name.
_REFLECTION = {"getattr", "attrgetter", "vars", "__dict__", "__getattribute__", "asdict", "astuple"}


def culprit(fingerprint: Fingerprint, codes: Collection[CodeType], words: set[str]) -> str | None:
    """A set whose order may count, in the user's words. codes, words: of the user's functions that ran."""
    for code in codes:
        if _makes_a_set(code):
            return f"a set that {getattr(code, 'co_qualname', code.co_name)} makes"
    for name, is_an_attribute in _names_of_sets(fingerprint):
        if name is None:
            return "a set in an argument, a closure or a container"
        is_computed = is_an_attribute and not name.startswith("__") and not _REFLECTION.isdisjoint(words)
        naming = (code for code in codes if name in code.co_names or name in code.co_consts)
        if is_computed or not all(_only_tests(_instructions(code), name) for code in naming):
            return f"the set {name}"
    return None


def _names_of_sets(fingerprint: Fingerprint) -> Iterator[tuple[str | None, bool]]:
    """Of those within the trace's reach, each with whether it is an attribute. None for a way to one with no name."""
    sets = [each for each in fingerprint.objects if issubclass(type(each), set | frozenset)]
    if not (sets := [each for each in sets if not values.has_one_order(each)]):
        return
    # A description gives an object whole where it first meets it, and from then on its number.
    mentions = collections.Counter("\n".join(fingerprint.texts).split("\n"))
    ways = {id(each): 1 + mentions[f"#{fingerprint.numbers[id(each)]}"] for each in sets}
    for read, source, seen, _ in fingerprint.readings:
        is_named = read is steps.global_named or read is steps.attribute_named
        for name, value in seen.items() if read is values.attributes_of else [(source[1], seen)] if is_named else ():
            if id(value) in ways:
                ways[id(value)] -= 1
                yield name, read is not steps.global_named
    if any(count > 0 for count in ways.values()):
        yield None, False


def _instructions(code: CodeType) -> _Instructions:
    return [each for each in dis.get_instructions(code) if each.opname not in ("EXTENDED_ARG", "PRECALL", "NOP")]


def _makes_a_set(code: CodeType) -> bool:
    """And does more than test it."""
    # A comprehension's own set is judged where that is called.
    has_a_display = code.co_code[::2].count(dis.opmap["BUILD_SET"]) > _is_a_comprehension(code)
    has_a_constant = any(type(each) is frozenset or _is_a_comprehension(each) for each in code.co_consts)
    if not (has_a_display or has_a_constant) and (_CONSTRUCTORS | _COMBINE | _VIEWS).isdisjoint(code.co_names):
        return False
    found = _instructions(code)
    for at, each in enumerate(found):
        name = each.argval if each.opcode in dis.hasname and each.opname.startswith("LOAD") else None
        end: int | None = at
        if name in _COMBINE or (name in _VIEWS and any(map(_operator_of, found[at + 2 : at + 5]))):
            return True
        if name in _CONSTRUCTORS and each.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            if (end := _end_of_the_call(found, at)) is None and "isinstance" in code.co_names:
                continue
        elif type(each.argval) is frozenset and not values.has_one_order(each.argval):
            end = at + (found[at + 1].opname == "SET_UPDATE")
        elif _is_a_comprehension(each.argval):
            end = next((later + 1 for later in range(at, len(found)) if found[later].opname == "GET_ITER"), None)
        elif each.opname != "BUILD_SET" or not has_a_display:
            continue
        elif not each.arg and type(found[at + 1].argval) is frozenset:
            continue  # It is filled from that constant.
        elif not each.arg and found[at + 1].opname == "SWAP":
            end = _end_of_the_loop(found, at)
        if end is None or not _is_only_tested(found, at, end):
            return True
    return False


def _is_a_comprehension(constant: Any) -> bool:
    """Of a set. Before Python 3.12 it is a function."""
    return type(constant) is CodeType and constant.co_name == "<setcomp>"


def _operator_of(instruction: dis.Instruction) -> str | None:
    """If it is one that sets have."""
    symbol = instruction.argrepr.removesuffix("=") if instruction.opname == "BINARY_OP" else None
    return symbol if symbol in _OPERATORS.values() else _OPERATORS.get(instruction.opname.partition("_")[2])


def _growth_of_the_stack(instruction: dis.Instruction) -> int:
    if instruction.opname == "CALL":  # Python 3.11 counts the arguments in PRECALL.
        return -1 - (instruction.arg or 0)
    return dis.stack_effect(instruction.opcode, instruction.arg, jump=False)


def _end_of_the_call(found: _Instructions, start: int) -> int | None:
    """Of the function that is loaded at `start`. None if it is not called there."""
    depth = 0
    for at, each in enumerate(found[start:], start):
        depth += _growth_of_the_stack(each)
        if depth <= 1 and at > start:
            return at if depth == 1 and each.opname.startswith("CALL") else None
    return None


def _end_of_the_loop(found: _Instructions, start: int) -> int | None:
    """Of a comprehension that is part of its function, as since Python 3.12."""
    target = next((each.argval for each in found[start : start + 4] if each.opname == "FOR_ITER"), None)
    if (end := next((at for at, each in enumerate(found) if each.offset == target), None)) is None:
        return None
    end += sys.version_info >= (3, 13)  # The iterator is dropped apart.
    return end + 2 if (found[end + 1].opname, found[end + 1].arg) == ("SWAP", 2) else end  # Its variable is restored.


def _operation_on(found: _Instructions, end: int) -> int | None:
    """The comparison or operator whose left operand ends at `end`."""
    depth = 0
    for at, each in enumerate(found[end + 1 :], end + 1):
        if depth == 1 and (each.opname == "COMPARE_OP" or _operator_of(each)):
            return at
        if (depth := depth + _growth_of_the_stack(each)) <= 0:
            break
    return None


def _is_only_tested(found: _Instructions, start: int, end: int, variables: tuple[str, ...] = ()) -> bool:
    """Of the value that the instructions from `start` to `end` give. variables: those that are being judged."""
    use = found[end + 1]
    if use.opname.startswith(_TESTS) or (use.opname in ("LOAD_ATTR", "LOAD_METHOD") and use.argval in _BLIND_METHODS):
        return True
    if use.opname.startswith("STORE_FAST"):
        return (name := _names_in(use)[0]) in variables or _only_tests(found, name, variables)
    if operator := _operator_of(use):  # The first two give a part of the left operand, which is judged for itself.
        return operator in "-&" or _is_only_tested(found, end + 1, end + 1, variables)
    if (at := _operation_on(found, end)) is not None:
        return found[at].opname == "COMPARE_OP" or _is_only_tested(found, start, at, variables)
    before = found[start - 1]
    is_the_one_argument = use.opname in ("CALL", "CALL_FUNCTION") and use.arg == 1
    return is_the_one_argument and before.opname == "LOAD_GLOBAL" and before.argval in _BLIND_FUNCTIONS


def _names_in(instruction: dis.Instruction) -> tuple[Any, ...]:
    """Since Python 3.13, one may load or store two variables."""
    return instruction.argval if type(instruction.argval) is tuple else (instruction.argval,)


def _only_tests(found: _Instructions, name: str, variables: tuple[str, ...] = ()) -> bool:
    """Wherever it loads the variable or attribute of that name."""
    for at, each in enumerate(found):
        loaded = _names_in(each)[each.opname.count("STORE") :]
        if name in loaded[:-1] or (name in loaded and not _is_only_tested(found, at, at, (*variables, name))):
            return False
    return True
