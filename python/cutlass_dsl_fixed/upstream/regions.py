"""The objects that the steps round a dynamic branch or loop, and round a call of a jit helper, pass along."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..ir.notes import Trace


class Region:
    """An `if`, `for` or `while` on run-time values. It has one body, or two."""

    def __init__(self, kind: str, carried: list[Any], builders: list[Any], terminators: dict[Any, Any]) -> None:
        self.kind = kind
        self.carried = carried  # The variables that the DSL hands to each body, and back.
        self.builders = builders  # Each traces one body.
        self._terminators = terminators  # For the builder of a `while`'s test, which also returns the condition.
        self.before_each_body: list[Callable[[], None]] = []
        self.after_each_body: list[Callable[[list[Any]], None]] = []  # Each gets the variables as the body left them.

    def watched_builders(self) -> tuple[list[Any], dict[Any, Any]]:
        """The builders and their terminators, such that `before_each_body` and `after_each_body` are called."""
        if not (self.before_each_body or self.after_each_body):
            return self.builders, self._terminators
        watched = {builder: functools.partial(self._trace_a_body, builder) for builder in self.builders}
        return list(watched.values()), {watched[builder]: each for builder, each in self._terminators.items()}

    def _trace_a_body(self, builder: Any, *args: Any) -> Any:
        for prepare in self.before_each_body:
            prepare()
        result = builder(*args)
        variables = result[1] if builder in self._terminators else result
        for look in self.after_each_body:
            look(variables if isinstance(variables, list) else [variables])
        return result


class HelperCall:
    """A call of a `@cute.jit` function within a trace. A step may replace arguments before it runs."""

    def __init__(self, trace: "Trace", function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.trace, self.function, self.args, self.kwargs = trace, function, list(args), kwargs
        self.result: Any = None

    def positional_names(self) -> list[str]:
        """One for each of `args`. Those that `*args` takes are numbered."""
        code, count = self.function.__code__, self.function.__code__.co_argcount
        return [code.co_varnames[i] if i < count else f"args[{i - count}]" for i in range(len(self.args))]

    def arguments_by_name(self) -> dict[str, Any]:
        return dict(zip(self.positional_names(), self.args, strict=True)) | self.kwargs
