"""The envelope of a pickled compiled function: plain text that says which install made it, round an inner pickle.

Opening it never raises, since an error inside `loads` hangs a `multiprocessing.Pool`. It stands apart from the fixes so
that it imports where they are disabled, and every version must keep the name and the parameters of `load`.
"""

import os
import pickle
from typing import Any

from . import __version__
from .cache.loaded import loaded_dsl, release
from .upstream.dsl_errors import user_error
from .wheels.installation import flavour_of

_WAY_OUT = "A pickle travels only between equal installs. Compile the function here, or ship it with export_to_c."


def _this_install() -> dict[str, str]:
    return {
        "nvidia-cutlass-dsl": release(),
        "the CUDA build": f"cu{flavour_of(loaded_dsl().compiler)}",
        "the CPU architecture": os.uname().machine,
        "cutlass-dsl-fixed": __version__,
    }


def reduced(name: str, contents: bytes) -> tuple[Any, ...]:
    return load, (_this_install(), name, contents)


def load(install: dict[str, str], name: str, contents: bytes) -> Any:
    try:
        import cutlass.cute  # noqa: F401

        differences = [
            f"with {what} {install.get(what)}, and this process has {here}"
            for what, here in _this_install().items()
            if install.get(what) != here
        ]
        if not differences:
            return pickle.loads(contents)
        reason = f"it was compiled {'; '.join(differences)}"
    except Exception as error:
        reason = f"loading it failed with {type(error).__name__}: {error}"
    return RefusedFunction(reason, (install, name, contents))


class RefusedFunction:
    """Stands for a function that cannot run here. Any use raises, but it can be passed on to a process that can."""

    def __init__(self, reason: str, envelope: tuple[dict[str, str], str, bytes]) -> None:
        self._problem = f"the pickled function {envelope[1]} cannot be used here: {reason}"
        self._envelope = envelope

    def __repr__(self) -> str:
        return f"<{self._problem}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return load, self._envelope

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise user_error(f"{self._problem}. {_WAY_OUT}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Python and its tools probe for such names.
            raise AttributeError(name)
        self()
