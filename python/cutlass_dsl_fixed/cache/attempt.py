"""What the cache knows about the `cute.compile` in progress."""

import contextlib
import inspect
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

from .._fixes.support.messages import warn_once
from . import settings
from .failures import tolerated
from .folders import Folders
from .key import TracedKey
from .passes import also_in
from .store import MODULE


class Attempt:
    def __init__(self, function: Any, keywords: dict[str, Any]) -> None:
        named = function if hasattr(function, "__qualname__") else type(function)
        self.function = str(named.__qualname__).replace(" ", "_")
        self.keywords = keywords
        self.top = function  # None once its trace has begun.
        self.word = "bypass"  # For the log.
        self.reasons: list[str] = []  # Why it was not faster.
        self.level = settings.OFF
        self.folders: Folders | None = None
        self.other = also_in.get()
        # Of the result of the passes, once that is in the cache.
        self.key: TracedKey | None = None
        # That result as an MLIR module, where the trace was skipped.
        self.known: Any = None
        self.has_deferred_the_preprocessor = False
        # Each is called with the compiled function.
        self.on_success: list[Callable[[Any], None]] = []
        try:
            if obstacle := self._open():
                self.reasons.append(obstacle)
        except settings.CacheSettingError as error:
            warn_once(f"the compile cache is off: {error}")
            self.reasons.append(str(error))

    def may_fail(self) -> contextlib.AbstractContextManager[None]:
        return tolerated(self.reasons)

    def _open(self) -> str | None:
        if not settings.is_on():
            return "the cache is off"
        if self.keywords.get("no_cache") or any(
            dsl.envar.no_cache or dsl.envar.disable_file_caching for dsl in _dsls()
        ):
            return "one of NVIDIA's switches turns caching off"
        folders = Folders()
        for problem in folders.problems:
            warn_once(problem)
        if not folders.readable:
            return folders.problems[0]
        self.level, self.folders = settings.level(), folders
        return None

    @property
    def tries_direct(self) -> bool:
        return self.level in (settings.DIRECT, settings.VERIFY)

    @property
    def checks_launches(self) -> bool:
        """The checks are added after the passes, and quote places in the source."""
        return any(getattr(dsl.compile_options, "debug_launch_check", False) for dsl in _dsls())

    def is_yet_to_trace(self, body: Any) -> bool:
        """Whether this is the function to compile, not one that it or an adapter of its arguments calls."""
        top = self.top
        top = top if isinstance(top, FunctionType | MethodType | None) else getattr(top, "__call__", None)  # noqa: B004
        top = getattr(top, "__func__", top)
        return top is not None and inspect.unwrap(top) is body

    def why_not_faster(self) -> str:
        return "; ".join(self.reasons) or ("it did not run the passes" if self.word == "bypass" else "")

    def get(self, key: str, kind: str = MODULE) -> bytes | None:
        with self.may_fail():
            return self.folders.get(key, kind) if self.folders else None
        return None

    def all(self, key: str, kind: str) -> list[bytes]:
        with self.may_fail():
            return list(self.folders.all(key, kind)) if self.folders else []
        return []

    def put(self, key: str, payload: bytes, kind: str = MODULE) -> None:
        if self.folders:
            with self.may_fail():
                self.folders.put(key, kind, payload)


def _dsls() -> list[Any]:
    from cutlass.cutlass_dsl import CuTeDSL

    return [*CuTeDSL._instances.values()] or [CuTeDSL._get_dsl()]
