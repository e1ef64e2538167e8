"""An MMA's fragment of a tensor with a dynamic shape ends the compile with a segfault.

Registers have a static size, which nothing checks. From 4.9.0 the compiler first drops a fragment whose memory is not
used, so there only a use of that is refused.
"""

from typing import TYPE_CHECKING, Any

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.notes import Note, Trace
from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.dsl_errors import user_error
from cutlass_dsl_fixed.upstream.frames import users_line

if TYPE_CHECKING:
    from cutlass_dsl_fixed.ir.program import Program, Value

UPSTREAM_REPORT = 3281


class _Refusals(dict[int, str]):
    """By the hash of a fragment's value."""


@wraps("cutlass.cute.atom:MmaAtom.make_fragment_A", until="4.8.1")
@wraps("cutlass.cute.atom:MmaAtom.make_fragment_B", until="4.8.1")
@wraps("cutlass.cute.atom:MmaAtom.make_fragment_C", until="4.8.1")
def refuse_a_dynamic_one(*args: Any, original: Original, **kwargs: Any) -> Any:
    fragment = original(*args, **kwargs)
    if refusal := _refusal_of(fragment):
        raise user_error(refusal)
    return fragment


@wraps("cutlass.cute.atom:MmaAtom.make_fragment_A", since="4.9.0")
@wraps("cutlass.cute.atom:MmaAtom.make_fragment_B", since="4.9.0")
@wraps("cutlass.cute.atom:MmaAtom.make_fragment_C", since="4.9.0")
def note_a_dynamic_one(*args: Any, original: Original, **kwargs: Any) -> Any:
    from cutlass._mlir import ir

    fragment = original(*args, **kwargs)
    if (refusal := _refusal_of(fragment)) and (trace := notes.current()):
        notes.add(Note.DYNAMIC_FRAGMENT, value := ir.Value(fragment.value))
        trace.state(_Refusals)[hash(value)] = refusal
    return fragment


@step(targets.FINISH_TRACE, since="4.9.0")
def refuse_the_use_of_a_dynamic_fragment(program: "Program", trace: Trace) -> None:
    for fragment in program.noted(Note.DYNAMIC_FRAGMENT):
        if _is_accessed(program, fragment):
            raise user_error(trace.state(_Refusals)[hash(fragment)])


def _refusal_of(fragment: Any) -> str | None:
    """It reads only the type, since to ask a tensor for its layout adds operations to the program."""
    from cutlass import AddressSpace
    from cutlass._mlir.dialects.cute import MemRefType

    kind = fragment.type
    if not isinstance(kind, MemRefType) or kind.address_space != AddressSpace.rmem.value or "?" not in str(kind):
        return None
    file, line = users_line()
    return (
        f"{file}:{line}: a fragment in registers needs a static shape, and this one is {kind}, where each `?` is "
        "dynamic. Take a tile of a static size first, as with `cute.local_tile`, and partition that."
    )


def _is_accessed(program: "Program", fragment: "Value") -> bool:
    """Whether anything but a question about the layout gets it, or a view of it."""
    from cutlass._mlir.dialects.cute import MemRefType, PtrType

    from cutlass_dsl_fixed.ir.program import uses

    views = [fragment]
    for view in views:
        for user, index in uses(view):
            if notes.kind_of(user) in notes.NEVER_USED or user.name == "cute.get_layout":
                continue
            results = program.handed_to(user, index) or program.results(user)
            if not results or not all(isinstance(each.type, MemRefType | PtrType) for each in results):
                return True
            views += [each for each in results if each not in views]
    return False
