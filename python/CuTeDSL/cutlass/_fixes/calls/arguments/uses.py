"""What a traced program does with its parameters. A call may differ in all else."""

import dis
import re
from collections.abc import Iterator
from types import CodeType
from typing import Any

from cutlass_dsl_fixed.ir.program import Operation, Program, Value, uses
from cutlass_dsl_fixed.signature.parameters import Described, Group, Opaque, Pointer, Scalar, Tensor, leaves_of

from .memory import ADDRESS, ALL_USES, ELEMENTS, SHAPE, STRIDE, extent_use

# What the result of an operation still gives access to. The DSL emits these for every tensor, used or not.
_VIEWS = {"cute.get_iter": {ADDRESS, ELEMENTS}, "cute.get_layout": {SHAPE, STRIDE}}
# These count even where their result is dead, since Python reads static numbers from its type.
_READS = {"cute.get_shape": {SHAPE}, "cute.size": {SHAPE}, "cute.get_stride": {STRIDE}, "cute.ptrtoint": {ADDRESS}}
# These suit a shorter tensor than the compiled one, as long as the program's own indices stay inside it.
_INDEXING = {
    "cute.memref.load",
    "cute.memref.store",
    "cute.crd2idx",
    "cute.get_iter",
    "cute.get_shape",
    "cute.get_stride",
}
_COORDINATE_ITEM = re.compile(r"[^,()]+")


def uses_of(parameters: list[Described], module: Any, function_name: str, code: CodeType) -> dict[str, list[str]]:
    """By the parts' names. A part that is left out may be used in every way."""
    memories = [*_memories(parameters)]
    try:
        return _of_memory(memories, module, function_name) | _of_constants(parameters, code)
    except Exception:  # A program that we cannot read may take anything.
        leaves = [leaf for parameter in parameters for leaf in leaves_of(parameter)]
        return {part.name: [] for part in [*leaves, *(part for _, part in memories)]}


def _memories(parameters: list[Described]) -> Iterator[tuple[int, Described]]:
    """Each tensor and pointer, after its position among the host function's parameters."""
    position = 0
    for leaf in (leaf for parameter in parameters for leaf in leaves_of(parameter)):
        if isinstance(leaf, Pointer | Tensor):
            yield position, leaf
        elif isinstance(leaf, Opaque):
            yield from ((position + index, part) for _, index, part in leaf.tensors)
        position += leaf.count


def _of_memory(memories: list[tuple[int, Described]], module: Any, function_name: str) -> dict[str, list[str]]:
    if not memories:
        return {}
    found = {}
    with Program.open(module) as program:
        host = program.function_named(function_name)
        for position, part in memories:
            value = program.argument(host, position)
            extents = _whole_extents(program, value, part.shape if isinstance(part, Tensor) else ())
            found[part.name] = [*sorted(_uses_of_a_value(program, value)), *map(extent_use, sorted(extents))]
    return found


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


def _whole_extents(program: Program, tensor: Value, shape: tuple[int | Scalar, ...]) -> set[int]:
    """The static modes of which the program does more than take an index or a slice, or read the `shape`."""
    static = {mode for mode, extent in enumerate(shape) if type(extent) is int}
    in_doubt = set(static)
    pending = [(tensor, tuple(range(len(shape))))]  # A view or a layout, and the tensor's modes that it has.
    seen = set(pending)
    while pending:
        value, modes = pending.pop()
        for user, index in uses(value) if in_doubt.intersection(modes) else ():
            name = user.name
            if name in _INDEXING:
                continue
            kept = _modes_kept(program, user, modes)
            if name in ("cute.get_layout", "cute.make_view", "cute.slice", "cute.select"):
                further = [program.result(user)] if in_doubt.intersection(kept) else []
            elif (handed := program.handed_to(user, index)) is not None:
                further = handed
            else:
                in_doubt.difference_update(kept)
                continue
            pending += [(each, kept) for each in further if (each, kept) not in seen]
            seen.update((each, kept) for each in further)
    return static - in_doubt


def _modes_kept(program: Program, user: Operation, modes: tuple[int, ...]) -> tuple[int, ...]:
    """Those of an operand's modes that an operation works on. A slice marks them with `_` in its coordinate's type."""
    if user.name == "cute.slice":
        items = _COORDINATE_ITEM.findall(str(program.operand(user, 1).type).split('"')[1])
        if len(items) == len(modes):
            return tuple(mode for mode, item in zip(modes, items, strict=True) if item == "_")
    elif user.name in ("cute.size", "cute.select") and "mode" in user.attributes:
        chosen = [*user.attributes["mode"]]  # Of `cute.size` it is a path into one mode, and may be empty.
        return tuple(modes[each] for each in (chosen[:1] if user.name == "cute.size" else chosen)) or modes
    return modes


def _is_a_recast(program: Program, user: Operation, pointer: Value) -> bool:
    """To another element type, and not only to a swizzle."""
    return user.name == "cute.recast_iter" and bool(program.result(user).type.value_type != pointer.type.value_type)


def _of_constants(parameters: list[Described], code: CodeType) -> dict[str, list[str]]:
    """A constant leaves no mark in the IR. It is unused if the function names neither it nor, as a whole, its owner."""
    constants = {each.name: [leaf.name for leaf in leaves_of(each) if not leaf.count] for each in parameters}
    mentions = set(_mentions(code)) if any(constants.values()) else set()
    unused: dict[str, list[str]] = {}
    for parameter in parameters:
        name = parameter.name
        if name not in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
            continue  # It is one of *args or **kwargs.
        parts = {part.name: part for part in parameter.parts} if isinstance(parameter, Group) else {}
        named = {f"{name}.{attribute}" for variable, attribute in mentions if variable == name}
        if named <= parts.keys():  # A method or a property could read any field.
            used = {leaf.name for each in named for leaf in leaves_of(parts[each])}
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
