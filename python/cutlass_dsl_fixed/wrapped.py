"""The wrappers that are on upstream's functions, so that a fix can be taken off again."""

import sys
from collections.abc import Collection
from types import ModuleType
from typing import Any, NamedTuple

from ._fixes.support.apply import Decorator, apply


class _Layer(NamedTuple):
    fix: str
    decorator: Decorator
    inner: Any
    outer: Any


class Wrapped:
    def __init__(self) -> None:
        # By module and qualified name, innermost first.
        self._layers: dict[tuple[ModuleType, str], list[_Layer]] = {}

    def add(self, module: ModuleType, name: str, fix: str, decorator: Decorator) -> None:
        layers = self._layers.setdefault((module, name), [])
        apply(vars(module), name, lambda function: _wrap(function, layers, fix, decorator))

    def remove(self, fixes: Collection[str]) -> None:
        for (module, name), layers in list(self._layers.items()):
            if any(layer.fix in fixes for layer in layers):
                apply(vars(module), name, lambda function, layers=layers: _without(fixes, function, layers))  # type: ignore[misc]


def _wrap(function: Any, layers: list[_Layer], fix: str, decorator: Decorator) -> Any:
    layers.append(_Layer(fix, decorator, function, decorator(function)))
    return layers[-1].outer


def _without(fixes: Collection[str], outermost: Any, layers: list[_Layer]) -> Any:
    if outermost is not layers[-1].outer:
        return outermost  # Another library has replaced it since, and its function must stay.
    first = next(index for index, layer in enumerate(layers) if layer.fix in fixes)
    function, kept = layers[first].inner, [layer for layer in layers[first:] if layer.fix not in fixes]
    del layers[first:]
    for layer in kept:
        function = _wrap(function, layers, layer.fix, layer.decorator)
    _replace_imported_names(outermost, function)
    return function


def _replace_imported_names(old: Any, new: Any) -> None:
    """`from module import function` has spread the old one over the DSL."""
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "cutlass" and isinstance(module, ModuleType):
            vars(module).update({key: new for key, value in vars(module).items() if value is old})
