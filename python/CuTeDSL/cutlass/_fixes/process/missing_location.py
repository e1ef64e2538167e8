"""An error tells you to check "the source location above", and shows none.

The traced program has the user's lines only under CUTE_DSL_LINEINFO=1. This says so.
"""

from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps

_ADVICE = "No source location was recorded. Set CUTE_DSL_LINEINFO=1 and run again to see the line of your code."


@wraps("cutlass.base_dsl.diagnostics:_format_internal_error_diagnostic", since="4.7.0")
def say_how_to_get_it(err: Any, frame: str | None, cause_text: str, *, original: Original) -> str:
    from cutlass.base_dsl.diagnostics import (
        _format_labeled_text,
        _internal_error_source_frame_from_cause,
        _is_internal_verifier_error,
    )

    text: str = original(err, frame, cause_text)
    is_located = frame or _internal_error_source_frame_from_cause(cause_text)
    if is_located or not _is_internal_verifier_error(err.message, cause_text) or "CUTE_DSL_LINEINFO" in text:
        return text
    return text + "\n".join([*_format_labeled_text("suggestion", _ADVICE), ""])
