"""The object that the steps round a dynamic branch or loop pass along."""

import functools
from collections.abc import Callable
from typing import Any


class Region:
    """An `if`, `for` or `while` on run-time values. It has one body, or two."""

    def __init__(self, kind: str, carried: list[Any], builders: list[Any], terminators: dict[Any, Any]) -> None:
        self.kind = kind
        self.carried = carried  # The variables that the DSL hands to each body, and back.
        self.builders = builders  # Each traces one body.
        self._terminators = terminators  # For the builder of a `while`'s test, which also returns the condition.
        self.after_each_body: list[Callable[[list[Any]], None]] = []  # Each gets the variables as the body left them.
        self.result: Any = None  # The carried variables afterwards: None, the only one, or a list.

    def watched_builders(self) -> tuple[list[Any], dict[Any, Any]]:
        """The builders and their terminators, such that `after_each_body` is called."""
        if not self.after_each_body:
            return self.builders, self._terminators
        watched = {builder: functools.partial(self._trace_a_body, builder) for builder in self.builders}
        return list(watched.values()), {watched[builder]: each for builder, each in self._terminators.items()}

    def _trace_a_body(self, builder: Any, *args: Any) -> Any:
        result = builder(*args)
        variables = result[1] if builder in self._terminators else result
        for look in self.after_each_body:
            look(variables if isinstance(variables, list) else [variables])
        return result
