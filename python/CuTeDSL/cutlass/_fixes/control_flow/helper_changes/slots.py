"""The places in lists, dicts and objects that a function can reach through its closure or its arguments."""

import functools
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from cutlass_dsl_fixed.upstream import ownership

_DEPTH = 3


class Container(NamedTuple):
    name: str  # As the program would write it.
    items: Any  # A list, or a dict, which may be an object's attributes.
    before: Any  # A shallow copy.
    holder: Any  # The list, dict or object itself.

    @classmethod
    def of(cls, name: str, holder: Any) -> "Container":
        items = holder if type(holder) in (list, dict) else vars(holder)
        return cls(name, items, items.copy(), holder)

    def has(self, key: Any) -> bool:
        return bool(key < len(self.items) if type(self.items) is list else key in self.items)

    def changes(self) -> Iterator[tuple[Any, Any, Any]]:
        """The key, and the old and the new value, of each place that still exists and holds another object."""
        items = self.items
        for key, old in enumerate(self.before[: len(items)]) if type(items) is list else self.before.items():
            if (new := items[key] if type(items) is list else items.get(key, old)) is not old:
                yield key, old, new

    def label(self, key: Any) -> str:
        return f"{self.name}[{key!r}]" if self.holder is self.items else f"{self.name}.{key}"


def reachable_from(functions: Iterable[Any], leave_out: Iterable[Any] = ()) -> list[Container]:
    """`leave_out` names objects that are not followed, with all that they hold."""
    seen: set[int] = set()
    _walk([("", each) for each in leave_out if _has_places(type(each))], seen)
    return _walk([("", each) for each in functions], seen)


def reachable_in_a_call(function: Any, arguments: dict[str, Any]) -> list[Container]:
    return _walk([*arguments.items(), ("", function)], set())


def _walk(level: list[tuple[str, Any]], seen: set[int]) -> list[Container]:
    found = []
    for _ in range(_DEPTH):
        deeper = []
        for name, value in level:  # A function's closure joins the level of the function.
            if id(value) in seen:
                continue
            seen.add(id(value))
            kind = type(value)
            if kind is FunctionType:
                level += _closure_of(value)
            elif kind is MethodType:
                level += [(name, value.__self__), (name, value.__func__)]
            elif kind is functools.partial:
                level += [(name, each) for each in (value.func, *value.args, *value.keywords.values())]
            elif kind is tuple or kind is list:
                found += [Container.of(name, value)] if kind is list else []
                deeper += [(f"{name}[{i}]", each) for i, each in enumerate(value) if _has_places(type(each))]
            elif _has_places(kind):
                found.append(container := Container.of(name, value))
                items = container.items.items()
                deeper += [(container.label(key), each) for key, each in items if _has_places(type(each))]
        level = deeper
    return found


def _closure_of(function: FunctionType) -> list[tuple[str, Any]]:
    """Of the DSL's own functions, only the functions in it count: the program's bodies are among those."""
    is_the_dsls = ownership.of_namespace(function.__globals__) is ownership.DSL
    found = []
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            value = cell.cell_contents
        except ValueError:  # The variable has no value yet.
            continue
        if type(value) is FunctionType or (not is_the_dsls and _has_places(type(value))):
            found.append((name, value))
    return found


def copies_itself(kind: type) -> bool:
    """Whether the DSL carries it by asking it for a new one, as it does a pipeline's state or a tile scheduler."""
    return hasattr(kind, "__new_from_mlir_values__") and _has_places(kind)


def _is_worth_a_look(kind: type) -> bool:
    if kind in (list, tuple, dict, FunctionType, MethodType, functools.partial):
        return True
    if not kind.__dictoffset__ or issubclass(kind, type | ModuleType):
        return False
    # Of the DSL's own objects, only the states of pipelines and schedulers change in place.
    if ownership.is_the_dsls_class(kind):
        return kind.__module__.startswith(("cutlass.pipeline", "cutlass.utils"))
    return not (str(kind.__module__).startswith("torch") and ownership.of_module(kind.__module__) is ownership.LIBRARY)


_has_places: Callable[[type], bool] = functools.lru_cache(maxsize=1024)(_is_worth_a_look)
