"""What a traced program does with its parameters. A call may differ in all else."""

import dis
from collections.abc import Iterator
from types import CodeType
from typing import Any

from ..traced.program import Operation, Program, Value, uses
from .description import Described, leaves_of
from .memory import ADDRESS, ALL_USES, ELEMENTS, SHAPE, STRIDE

# What the result of an operation still gives access to. The DSL emits these for every tensor, used or not.
_VIEWS = {"cute.get_iter": {ADDRESS, ELEMENTS}, "cute.get_layout": {SHAPE, STRIDE}}
# These count even where their result is dead, since Python reads static numbers from its type.
_READS = {"cute.get_shape": {SHAPE}, "cute.size": {SHAPE}, "cute.get_stride": {STRIDE}, "cute.ptrtoint": {ADDRESS}}


def uses_of(parameters: list[Described], module: Any, function_name: str, code: CodeType) -> dict[str, list[str]]:
    """By the names of the parts that are not used in every way."""
    return _of_memory(parameters, module, function_name) | _of_constants(parameters, code)


def _of_memory(parameters: list[Described], module: Any, function_name: str) -> dict[str, list[str]]:
    positions, position = {}, 0
    for leaf in (leaf for parameter in parameters for leaf in leaves_of(parameter)):
        if leaf["kind"] == "memory":
            positions[leaf["name"]] = position
        positions |= {part["name"]: position + index for _, index, part in leaf.get("tensors", ())}
        position += leaf["count"]
    if not positions:
        return {}
    with Program.open(module) as program:
        host = program.function_named(function_name)
        found = {name: _uses_of_a_value(program, program.argument(host, index)) for name, index in positions.items()}
    return {name: sorted(each) for name, each in found.items() if len(each) < len(ALL_USES)}


def _uses_of_a_value(program: Program, start: Value) -> set[str]:
    found: set[str] = set()
    pending, seen = [(start, set(ALL_USES))], {start}
    while pending:
        value, reach = pending.pop()
        for user, index in uses(value):
            if reach <= found:
                break
            if user.name in _VIEWS:
                further = [(program.result(user), _VIEWS[user.name])]
            elif (handed := program.handed_to(user, index)) is not None:
                further = [(each, reach) for each in handed]
            else:
                found |= {ADDRESS} if _is_a_recast(program, user, value) else _READS.get(user.name, reach)
                continue
            pending += [each for each in further if each[0] not in seen]
            seen.update(each for each, _ in further)
    return found


def _is_a_recast(program: Program, user: Operation, pointer: Value) -> bool:
    """To another element type, and not only to a swizzle."""
    return user.name == "cute.recast_iter" and bool(program.result(user).type.value_type != pointer.type.value_type)


def _of_constants(parameters: list[Described], code: CodeType) -> dict[str, list[str]]:
    """A constant leaves no mark in the IR. It is unused if the function names neither it nor, as a whole, its owner."""
    constants = {each["name"]: [leaf["name"] for leaf in leaves_of(each) if not leaf["count"]] for each in parameters}
    mentions = set(_mentions(code)) if any(constants.values()) else set()
    unused: dict[str, list[str]] = {}
    for parameter in parameters:
        name = parameter["name"]
        if name not in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
            continue  # It is one of *args or **kwargs.
        parts = {part["name"]: part for part in parameter.get("parts", ())}
        named = {f"{name}.{attribute}" for variable, attribute in mentions if variable == name}
        if named <= parts.keys():  # A method or a property could read any field.
            used = {leaf["name"] for each in named for leaf in leaves_of(parts[each])}
            unused |= {each: [] for each in constants[name] if each not in used}
    return unused


def _mentions(code: CodeType) -> Iterator[tuple[str, str]]:
    """Each variable that is read, with the attribute that is then taken of it, or ""."""
    steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    for step, following in zip(steps, steps[1:], strict=False):  # noqa: RUF007
        if "LOAD_FAST" in step.opname or "DEREF" in step.opname:
            *others, last = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            yield from ((each, "") for each in others)
            yield last, following.argval if following.opname == "LOAD_ATTR" else ""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _mentions(constant)
