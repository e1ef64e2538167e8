"""Some slices, tiles and partitions of a swizzled layout abort or crash the process.

The compiler can slice such a layout only if it is static, and if each mode falls on whole bits of the swizzle. It does
not check that. So each step that can go wrong is first tried apart, on stand-ins, by operations that do report it.
"""

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.dsl_errors import user_error

UPSTREAM_REPORT = 3454

_OPERATIONS = "cutlass._mlir.dialects._cute_ops_gen"
# A tensor's type shows its layout only as text.
_SWIZZLED = re.compile(
    r'^!cute\..*"(?P<swizzle>S<(?P<bits>[1-9]\d*),(?P<base>\d+),-?(?P<shift>\d+)> o [^"o]+ o )(?P<outer>[^"o]+)">$'
)
# Where the compiler survives the slice of a layout, it puts an x for each part that it could not work out. Programs may
# use the other parts, but not the elements of a tensor with such a layout.
_MARK = re.compile(r'^!cute\..*[ "(,:]x(?=[ "),:])[^"]*">$')
_WAY_OUT = (
    "The compiler needs a static layout whose modes fall on whole bits of the swizzle, and a coordinate that keeps a "
    "mode. Slice `layout.outer`, and put the swizzle on the tensor's pointer with `cute.recast_ptr`."
)
_DYNAMIC = r"\?(\{.*?\})?"
_has_sliced_a_swizzle = False  # Until then no tensor is marked, and printing the type at each access would be wasted.


@wraps(f"{_OPERATIONS}:slice")
def check_a_slice(input: Any, coord: Any, *, original: Original, **options: Any) -> Any:
    _check(input, coord, lambda plain, at: original(plain, _coordinate(at)), must_keep_a_mode=True)
    return original(input, coord, **options)


@wraps(f"{_OPERATIONS}:local_tile")
def check_a_tile(input: Any, tile: Any, coord: Any, *, original: Original, **options: Any) -> Any:
    def take(plain: Any, at: str) -> Any:
        return original(plain, _stand_in(tile.type), _coordinate(at), proj=options.get("proj"))

    _check(input, coord, take)
    return original(input, tile, coord, **options)


@wraps(f"{_OPERATIONS}:local_partition")
def check_a_partition(input: Any, tiler: Any, index: Any, *, original: Original, **options: Any) -> Any:
    from cutlass._mlir.dialects import cute

    def take(plain: Any, at: str) -> Any:
        if at != "_":
            return original(plain, _stand_in(tiler.type), _stand_in(index.type))
        return cute.zipped_divide(_layout_of(plain), cute.tuple_product_each(cute.get_shape(_stand_in(tiler.type))))

    _check(input, None, take)
    return original(input, tiler, index, **options)


@wraps(f"{_OPERATIONS}:tiled_copy_partition_S")
@wraps(f"{_OPERATIONS}:tiled_copy_partition_D")
def check_a_copys_partition(tiled_copy: Any, input: Any, coord: Any, *, original: Original, **options: Any) -> Any:
    _check(input, coord, lambda plain, at: original(_stand_in(tiled_copy.type), plain, _coordinate(at)))
    return original(tiled_copy, input, coord, **options)


@wraps(f"{_OPERATIONS}:tiled_mma_partition")
def check_an_mmas_partition(
    operand_id: Any, tiled_mma: Any, input: Any, coord: Any, *, original: Original, **options: Any
) -> Any:
    def take(plain: Any, at: str) -> Any:
        if "_" in at:
            return _stand_in(tiled_mma.type.thrfrg(operand_id, _layout_of(plain)))
        return original(operand_id, _stand_in(tiled_mma.type), plain, _coordinate(at))

    _check(input, coord, take)
    return original(operand_id, tiled_mma, input, coord, **options)


@wraps(f"{_OPERATIONS}:memref_load")
def check_a_load(src: Any, *args: Any, original: Original, **options: Any) -> Any:
    if _has_sliced_a_swizzle:
        _refuse_a_marked_tensor(str(getattr(src, "type", "")))
    return original(src, *args, **options)


@wraps(f"{_OPERATIONS}:memref_store")
def check_a_store(dst: Any, *args: Any, original: Original, **options: Any) -> Any:
    if _has_sliced_a_swizzle:
        _refuse_a_marked_tensor(str(getattr(dst, "type", "")))
    return original(dst, *args, **options)


def _refuse_a_marked_tensor(text: str) -> None:
    if _MARK.search(text):
        raise user_error(f"the layout of {text} comes from a slice of a swizzled layout that has failed. {_WAY_OUT}")


def _check(source: Any, coord: Any, take: Callable[[Any, str], Any], must_keep_a_mode: bool = False) -> None:
    """take: the operation, on the source without its swizzle and at a coordinate in which `_` keeps a mode."""
    global _has_sliced_a_swizzle
    text = str(getattr(source, "type", ""))
    if is_tensor := not text.startswith(("!cute.layout", "!cute.composed_layout")):
        _refuse_a_marked_tensor(text)
    if not (found := _SWIZZLED.search(text)):
        return
    _has_sliced_a_swizzle = True
    at = "?" if coord is None else _text_of(coord)
    if re.search(r"[?@x]", found["outer"]) or (must_keep_a_mode and "_" not in at):
        is_safe = not is_tensor
    elif not at.strip("(_,)"):
        is_safe = True
    else:
        with _apart():
            plain = _stand_in(text.replace(found["swizzle"], "") if is_tensor else f'!cute.layout<"{found["outer"]}">')
            kept = _layout_of(take(plain, at))  # What is wrong with any layout raises the DSL's own error here.
            is_safe = _falls_on_whole_bits(kept, found)
            if is_safe and is_tensor:
                whole = _layout_of(take(plain, re.sub(rf"{_DYNAMIC}|-?\d+", "_", at)))
                dynamic = _modes(_layout_of(take(plain, re.sub(_DYNAMIC, "_", at)))) - _modes(kept)
                is_safe = _falls_on_whole_bits(whole, found) and _can_be_kept(kept, dynamic, found)
    if not is_safe:
        raise user_error(
            f"cannot take this slice of the swizzled layout {found['swizzle']}{found['outer']}. {_WAY_OUT}"
        )


def _falls_on_whole_bits(layout: Any, swizzled: re.Match[str]) -> bool:
    from cutlass._mlir import ir
    from cutlass._mlir.dialects import cute

    bits, base, shift = (2 ** int(swizzled[name]) for name in ("bits", "base", "shift"))
    # Maps an offset to those of its bits that the swizzle reads or changes.
    mask = f'!cute.layout<"({base},{bits},{shift // bits},{bits},1):(0,{base},0,{base * shift},0)">'
    try:
        return not _is_marked(cute.composition(_stand_in(mask), layout))
    except (ir.MLIRError, ValueError):
        return False


def _can_be_kept(kept: Any, dynamic: Counter[tuple[str, str]], swizzled: re.Match[str]) -> bool:
    """Where it can, the compiler turns the swizzle into strides. Modes with a dynamic coordinate affect these."""
    from cutlass._mlir.dialects import cute

    shape, stride = _text_of(kept).split(":")
    extents, steps = (",".join(each) for each in zip(("1", "0"), *dynamic.elements(), strict=True))
    layout = _stand_in(f'!cute.composed_layout<"{swizzled["swizzle"]}({shape},({extents})):({stride},({steps}))">')
    return not _is_marked(cute.SliceOp(layout, _coordinate("(_,?)" if dynamic else "(_,0)")).result)


def _modes(layout: Any) -> Counter[tuple[str, str]]:
    """The extent and stride of each innermost mode."""
    extents, strides = (re.findall(r"-?\d+", each) for each in _text_of(layout).split(":"))
    return Counter(zip(extents, strides, strict=True))


def _is_marked(layout: Any) -> bool:
    return bool(_MARK.search(str(layout.type)))


def _text_of(value: Any) -> str:
    return str(value.type).split('"')[1]


@contextlib.contextmanager
def _apart() -> Iterator[None]:
    """Operations made here stay out of the program."""
    from cutlass._mlir import ir

    with ir.Location.unknown():
        module = ir.Module.create()
        with ir.InsertionPoint(module.body):
            yield


def _stand_in(kind: Any) -> Any:
    from cutlass._mlir import ir
    from cutlass._mlir.dialects import builtin

    value = builtin.unrealized_conversion_cast([ir.Type.parse(kind) if isinstance(kind, str) else kind], [])
    return value if isinstance(value, ir.Value) else value.value


def _coordinate(text: str) -> Any:
    return _stand_in(f'!cute.coord<"{text}">')


def _layout_of(view: Any) -> Any:
    from cutlass._mlir import ir
    from cutlass._mlir.dialects import cute

    if isinstance(view.type, cute.LayoutType):
        return view
    return cute.get_layout(view if isinstance(view, ir.Value) else view.value)
