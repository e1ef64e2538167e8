"""A pointer to numbers of less than 8 bits fails with the default alignment, and `pointer + 1` stays where it is.

The DSL rounds their size down to whole bytes, which gives an alignment of 0.
"""

from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps

CHANGES_RESULTS = True
UPSTREAM_REPORT = 3334


@wraps("cutlass.cute.runtime:_Pointer.__init__")
def align_to_a_byte(
    self: Any, pointer: int, dtype: Any, mem_space: Any = None, assumed_align: int | None = None, *, original: Original
) -> None:
    space = () if mem_space is None else (mem_space,)
    original(self, pointer, dtype, *space, assumed_align=_at_least_a_byte(dtype, assumed_align))


@wraps("cutlass.cute.runtime:_Pointer.__add__")
def refuse_part_of_a_byte(self: Any, offset: int, *, original: Original) -> Any:
    if offset * self.dtype.width % 8:
        raise ValueError(
            f"an offset of {offset} {self.dtype} ends inside a byte, where a pointer that is passed to jit code cannot "
            "point. Move it by whole bytes, or add the offset in the jit function."
        )
    return original(self, offset)


@wraps("cutlass.cute.arch.smem:alloc_smem")
def align_static_memory(
    element_type: Any, size_in_elems: int, alignment: int | None = None, *, original: Original, **where: Any
) -> Any:
    return original(element_type, size_in_elems, _at_least_a_byte(element_type, alignment), **where)


@wraps("cutlass.cute.arch.smem:get_dyn_smem")
def align_dynamic_memory(element_type: Any, alignment: int | None = None, *, original: Original, **where: Any) -> Any:
    return original(element_type, _at_least_a_byte(element_type, alignment), **where)


@wraps("cutlass.cute.core:struct._MemRangeMeta.size_in_bytes", until="4.8.1")
def count_the_last_byte(cls: Any, *, original: Original) -> int:
    """Or the next field of the struct would lie over the last item."""
    return int(original(cls) + bool(cls.size * cls.elem_width % 8))


def _at_least_a_byte(dtype: Any, alignment: int | None) -> int | None:
    return 1 if alignment is None and getattr(dtype, "width", 8) < 8 else alignment
