"""What a fix writes beside each of its functions. The decorators only take note; the hook applies them.

A target is a module and a qualified name, as in "cutlass.cute.tensor:TensorSSA.reduce". A property's is its getter's,
or with ".setter" its setter's. `since` and `until` are the first and the last release that need the function.
"""

import contextlib
import enum
import functools
import inspect
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ..wheels.releases import RELEASES

if TYPE_CHECKING:
    from .tripping import Guard

Original = Any  # Upstream's function, as a wrapper gets it.
Function = TypeVar("Function", bound=Callable[..., Any])


class Kind(enum.Enum):
    WRAPPER = enum.auto()
    BRIEF_WRAPPER = enum.auto()
    STEP = enum.auto()
    ON_IMPORT = enum.auto()


class Target(NamedTuple):
    kind: Kind
    module: str
    name: str
    releases: tuple[str, ...]
    function: Any
    is_script: bool = False

    @property
    def place(self) -> str:
        return f"{self.module}:{self.name}"


def _noting(
    kind: Kind, targets: Collection[str], releases: tuple[str, ...], is_script: bool = False
) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for module, _, name in (target.partition(":") for target in targets):
            vars(function).setdefault("targets", []).append(Target(kind, module, name, releases, function, is_script))
        return function

    return decorate


def _releases(since: str | None, until: str | None, but: Collection[str] = ()) -> tuple[str, ...]:
    chosen = RELEASES[RELEASES.index(since or RELEASES[0]) : RELEASES.index(until or RELEASES[-1]) + 1]
    return tuple(release for release in chosen if release not in but)


def wraps(
    target: str, *, since: str | None = None, until: str | None = None, but: Collection[str] = (), script: bool = False
) -> Callable[[Function], Function]:
    """The function takes the place of upstream's, and gets that one as its keyword-only parameter `original`.

    script: users run the module with `python -m`.
    """
    return _noting(Kind.WRAPPER, [target], _releases(since, until, but), script)


def wraps_briefly(target: str) -> Callable[[Function], Function]:
    """As `wraps`, but only within `wrapping.applied`. For a function that a launch passes through too."""
    return _noting(Kind.BRIEF_WRAPPER, [target], RELEASES)


def joins(target: str, *, always: bool = False, after: str | None = None) -> Callable[[Function], Function]:
    """As `wraps`, for the one wrapper that calls the steps of several fixes. It is left out if none of them is on.

    always: it is there if any fix is on, since it sets up what others read.
    after: another joined target, without whose wrapper the steps here have nothing to work on.
    """

    def decorate(function: Function) -> Function:
        vars(function).update(is_always_needed=always, comes_after=after)
        return wraps(target)(function)

    return decorate


class Step:
    """Does nothing while its fix is off: it then returns None, or as a context manager changes nothing."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.is_on = False
        self.guard: Guard | None = None
        is_round = inspect.isgeneratorfunction(function)
        self._run = contextlib.contextmanager(function) if is_round else function
        self._when_off = contextlib.nullcontext() if is_round else None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not self.is_on:
            return self._when_off
        if not self.guard:
            return self._run(*args, **kwargs)
        if self._when_off:
            return self.guard.around(self._run(*args, **kwargs))
        return self.guard.run(self._run, *args, **kwargs)


def step(*targets: str, since: str | None = None, until: str | None = None) -> Callable[[Callable[..., Any]], Step]:
    """The function is called by the wrapper that `joins` each target. A generator runs round what follows it there."""
    return lambda function: _noting(Kind.STEP, targets, _releases(since, until))(Step(function))


def on_import(*modules: str, since: str | None = None, until: str | None = None) -> Callable[[Function], Function]:
    """The generator gets the module. That runs at the `yield`, and has its wrappers when the generator goes on."""
    return _noting(Kind.ON_IMPORT, modules, _releases(since, until))
