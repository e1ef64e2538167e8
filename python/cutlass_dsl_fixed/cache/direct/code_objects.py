"""What a code object does, apart from where it stands, and the globals that it names."""

import dis
import hashlib
import inspect
import marshal
import re
import sys
import weakref
from collections.abc import Iterable
from types import CodeType
from typing import Any

from ...upstream.source_code import code_in

_NAME_A_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS")
_OF_A_GLOBAL = re.compile(b"[%s]" % re.escape(bytes(dis.opmap[name] for name in _NAME_A_GLOBAL if name in dis.opmap)))
_HAS_A_FLAG = dis.opmap["LOAD_GLOBAL"] if sys.version_info >= (3, 11) else None  # In its argument's lowest bit.
# The instruction of an `except` that names a class, and those that start one which names none.
_EXCEPT = "CHECK_EXC_MATCH" if sys.version_info >= (3, 11) else "JUMP_IF_NOT_EXC_MATCH"
_BARE_EXCEPT = ("PUSH_EXC_INFO", "POP_TOP") if sys.version_info >= (3, 11) else ("POP_TOP",) * 3
_SPECIAL_NAME = re.compile(r"""['".](__\w+__)""")
# Since Python 3.14 a slice is a constant too, alone or in a tuple, and version 2 of marshal refuses it.
_UNPORTABLE = {frozenset, CodeType, *((slice, tuple) if sys.version_info >= (3, 14) else ())}
_digests: dict[int, tuple[str, Any]] = {}  # By id, each with a weak reference that takes it away.


def digest(code: CodeType) -> str:
    if (known := _digests.get(key := id(code))) is None:
        made = hashlib.blake2b(marshal.dumps(_without_a_place(code), 2), digest_size=16).hexdigest()
        forget = _digests.pop
        known = _digests[key] = made, weakref.ref(code, lambda _: forget(key))
    return known[0]


def _without_a_place(code: CodeType) -> tuple[Any, ...]:
    constants: Any = code.co_consts
    if not _UNPORTABLE.isdisjoint(map(type, constants)):
        constants = [_portable(each) if type(each) in _UNPORTABLE else each for each in constants]
    if "__firstlineno__" in code.co_names:  # The body of a class holds its line, which another value may equal.
        return tuple(_class_body_without_its_line(code))
    shape = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
    variables = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    return code.co_name, code.co_code, getattr(code, "co_exceptiontable", b""), constants, shape, variables


def _class_body_without_its_line(code: CodeType) -> list[Any]:
    found: list[Any] = [getattr(code, "co_exceptiontable", b"")]
    for each in dis.get_instructions(code):
        if each.argval == "__firstlineno__":
            found.pop()
        found.append((each.opcode, _portable(each.argval)))
    return found


def _portable(constant: Any) -> Any:
    kind = type(constant)
    if kind is CodeType:
        return [_without_a_place(constant)]
    return sorted(map(repr, constant)) if kind is frozenset else [repr(constant)]


def parameters_of(code: CodeType) -> str:
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
    varargs = bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
    return f"{counts} {' '.join(code.co_varnames[: counts[0] + counts[2] + varargs])}"


def places(code: CodeType) -> str:
    return repr([(each.co_filename, each.co_firstlineno, each.co_linetable) for each in code_in(code)])


def globals_named_by(code: CodeType) -> list[str]:
    """Not by what is nested in it. `dis` would take longer than the trace."""
    raw = code.co_code
    names: dict[str, None] = {}
    for found in _OF_A_GLOBAL.finditer(raw[::2]):
        at = 2 * found.start()
        argument = raw[at + 1] | (raw[at - 1] << 8 if at and raw[at - 2] == dis.EXTENDED_ARG else 0)
        names[code.co_names[argument >> (raw[at] == _HAS_A_FLAG)]] = None
    return [*names]


def has_an_import(code: CodeType) -> bool:
    return dis.opmap["IMPORT_NAME"] in code.co_code[::2]


def may_catch_an_error(code: CodeType) -> bool:
    instructions = code.co_code[::2]
    if dis.opmap[_EXCEPT] in instructions or "suppress" in code.co_names:
        return True
    return bytes(map(dis.opmap.__getitem__, _BARE_EXCEPT)) in instructions


def special_names_in(texts: Iterable[str]) -> list[str]:
    """Those in quotes or after a dot, as `getattr` and a template would take them."""
    return _SPECIAL_NAME.findall("\n".join(texts))


def words_of(code: CodeType) -> set[str]:
    """All that could be the name of an attribute."""
    texts = [each for each in code.co_consts if type(each) is str]
    words = {*code.co_names, *texts, *special_names_in(texts)}
    is_a_class_body = "__qualname__" in words and not code.co_flags & inspect.CO_OPTIMIZED
    return words - {"__annotations__", "__doc__"} if is_a_class_body else words  # It only sets its own.
