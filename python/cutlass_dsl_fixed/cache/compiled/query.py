"""What one compile asks of the cache, and how that turns out.

The direct level meets the default one through a `Query`: it finds a stored module, and `resume`s the compile from it.
"""

import contextlib
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ... import settings
from ...upstream.compilation import Compilation
from .. import CacheMissError, CacheVerifyError, outcomes
from ..failures import tolerated
from ..opening import open_entries
from ..outcomes import Outcome
from .host_code import HostCode
from .kept_files import KeptFiles
from .key import TracedKey
from .modules import is_bytecode
from .on_miss import Refusal

if TYPE_CHECKING:
    from .finished_module import FinishedModule

# On a function that the DSL keeps for calls. Another trace may lead to it, and that one's record needs the key.
KEY_ATTRIBUTE = "_traced_key"


class StoredModule(NamedTuple):
    """The result of the passes, found with no trace."""

    digest: str
    bytecode: bytes
    stand_in: Any  # The empty module that the DSL gets in place of a traced one.
    is_watched: bool  # Another library's code may look into that module.


class Query:
    def __init__(self, compilation: Compilation) -> None:
        named = compilation.function if hasattr(compilation.function, "__qualname__") else type(compilation.function)
        self.function_name = str(named.__qualname__).replace(" ", "_")
        self.module_name = str(getattr(named, "__module__", ""))
        self.entries, why_not = open_entries(no_cache=bool(compilation.keywords.get("no_cache")))
        self.level = settings.TRACED  # Whoever may skip the trace raises it.
        self.arguments: tuple[Any, Any, Any] | None = None  # The signature and its values, once the trace is over.
        self.stored: StoredModule | None = None  # From `resume` until the passes would run.
        self.key: TracedKey | None = None  # Of the result of the passes, once that was found or stored.
        self.is_finished = False  # The module came from the cache with all that is added after the passes.
        self.finished: FinishedModule | None = None
        self.entry_point_differs = False  # Under `verify`, from the one that was stored.
        self.host_code = HostCode(self.entries)
        self.kept_files = KeptFiles()
        self.claim = contextlib.ExitStack()  # On a missing key. It lasts until the host code is stored too.
        self.outcome = Outcome.BYPASS
        self.reasons = [why_not] if why_not else []  # Why it was not faster.
        self.counts = compilation.compiler is not None  # A call that the DSL's own caches serve is no compile.
        self._started = compilation.started
        self.started_on_the_cpu = time.thread_time()  # That clock leaves out the wait for other threads' compiles.

    def find_module(self, digest: str) -> bytes | None:
        return found if is_bytecode(found := self.entries.get(digest)) else None

    def resume(self, stored: StoredModule) -> None:
        """The compile goes on as after any hit."""
        self.outcome, self.key, self.stored = Outcome.DIRECT, TracedKey(stored.digest, {}), stored

    def note(self, reason: str | None) -> None:
        if reason and reason not in self.reasons:
            self.reasons.append(reason)

    def explanation(self) -> str:
        return "; ".join([*self.entries.failures, *self.reasons])

    @contextlib.contextmanager
    def closing(self) -> Iterator[None]:
        """Round the rest of the compile, which it then counts."""
        try:
            with self.claim:
                yield
                self.host_code.store_the_code_of_new_engines()
            if self.host_code.was_missing and self.outcome is not Outcome.MISS:  # There it goes without saying.
                self.note("no host code for this CPU")
            if self.outcome is Outcome.BYPASS and not self.explanation():
                self.note("it did not run the passes")
        except Refusal as refusal:
            self.note(f"{settings.CACHE_ON_MISS} refused the compile")
            raise CacheMissError(*refusal.args) from None
        except BaseException as error:
            if not isinstance(error, CacheVerifyError):
                self.reasons = ["the compile failed"]
            raise
        finally:
            if self.counts:
                with tolerated():
                    seconds = time.perf_counter() - self._started
                    description = self.entries.descriptions.get(self.key.digest, {}) if self.key else {}
                    outcomes.count(self.outcome, self.function_name, seconds, self.explanation(), description)


def key_of(compiled: Any) -> TracedKey | None:
    return getattr(compiled, KEY_ATTRIBUTE, None)
