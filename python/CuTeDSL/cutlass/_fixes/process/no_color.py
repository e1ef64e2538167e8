"""An error's text has colour codes even under `NO_COLOR`, and they reach logs and JSON.

The DSL colours the text as it makes the error, wherever that will go.
"""

from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.settings import NO_COLOR
from cutlass_dsl_fixed.util.messages import without_colours


@wraps("cutlass.base_dsl.common:DSLBaseError.__init__")
@wraps("cutlass.base_dsl.common:DSLWarning.__init__")
def leave_the_colours_out(self: Any, *args: Any, original: Original, **kwargs: Any) -> None:
    original(self, *args, **kwargs)
    if NO_COLOR.get():
        self.args = tuple(map(_plain, self.args))
        vars(self).update({name: _plain(value) for name, value in vars(self).items()})


def _plain(value: Any) -> Any:
    return without_colours(value) if type(value) is str else value
