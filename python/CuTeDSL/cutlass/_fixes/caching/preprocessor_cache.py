"""Every process rewrites the source of the same functions again before it can trace them.

This keeps the output of the DSL's preprocessor in the compile cache, as Python keeps bytecode in a .pyc file.
"""

import contextlib
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any

from cutlass_dsl_fixed import cache
from cutlass_dsl_fixed.cache.failures import tolerated
from cutlass_dsl_fixed.overlay import Original, on_import, step, wraps
from cutlass_dsl_fixed.upstream import compilation as compilations
from cutlass_dsl_fixed.upstream import snapshot, targets
from cutlass_dsl_fixed.upstream.rewriting import PREPROCESSOR
from cutlass_dsl_fixed.upstream.stages import PreprocessorRun, Rewrite

if TYPE_CHECKING:
    from cutlass_dsl_fixed.cache.preprocessor.preprocessed import Preprocessing

NEEDS = ("compile-cache",)
NEEDS_A_KNOWN_SERIES = True  # A new preprocessor may read something that our key does not hold.
is_in_use = cache.is_in_use


def _current() -> "Preprocessing | None":
    module = sys.modules.get("cutlass_dsl_fixed.cache.preprocessor.preprocessed")
    return module.current() if module else None


@on_import("cutlass")
def take_a_snapshot_of_the_preprocessor(package: ModuleType) -> Iterator[None]:
    yield
    snapshot.copy_of(sys.modules[PREPROCESSOR], PREPROCESSOR)


@step(targets.RUN_PREPROCESSOR)
def store_the_output(run: PreprocessorRun) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        with tolerated():
            from cutlass_dsl_fixed.cache.opening import open_entries

            query = compilation.cache if (compilation := compilations.current()) else None
            if (entries := query.entries if query else open_entries()[0]).folders:
                from cutlass_dsl_fixed.cache.preprocessor.preprocessed import around_the_preprocessor

                stack.enter_context(around_the_preprocessor(run.dsl, entries))
        yield


@step(targets.PREPROCESS)
def load_the_output(rewrite: Rewrite) -> None:
    """On a hit there is nothing to rewrite, since `run_the_stored_code` has the result."""
    with tolerated():
        if preprocessing := _current():
            rewrite.is_needed = not preprocessing.load(rewrite.preprocessor, rewrite.function)


@wraps(f"{PREPROCESSOR}:DSLPreprocessor._inject_default_arg_values")
def note_the_names_of_defaults(self: Any, function: Any, names: Any, *, original: Original) -> None:
    if preprocessing := _current():
        preprocessing.note_the_defaults(names)
    original(self, function, names)


@wraps("cutlass.base_dsl.ast_helpers:register_deferred_for_error", since="4.9.0")
def give_an_error_a_lasting_number(error: BaseException, *, original: Original) -> Any:
    number = original(error)
    return preprocessing.renumber(number) if (preprocessing := _current()) else number


@wraps(f"{PREPROCESSOR}:DSLPreprocessor.exec")
def run_the_stored_code(self: Any, name: str, function: Any, code: Any, scope: Any, *, original: Original) -> Any:
    preprocessing = _current()
    return original(self, name, function, preprocessing.code_to_run(code) if preprocessing else code, scope)
