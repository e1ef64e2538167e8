"""`cute.arch.load` and `store` fail for a half, a bfloat, an 8-bit float or a Boolean, and crash for some vectors.

The compiler's operation takes few types. The instruction only moves bits, so the others go through it as integers.
"""

from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.dsl_errors import user_error
from cutlass_dsl_fixed.upstream.fix_log import log_change

UPSTREAM_REPORT = 3266


@wraps("cutlass._mlir.dialects._nvvm_ops_gen:load_ext")
def load_as_integers(res: Any, addr: Any, *, original: Original, **options: Any) -> Any:
    value = original(_carrier(res), addr, **options)
    return _converted(value, res, options)


@wraps("cutlass._mlir.dialects._nvvm_ops_gen:store_ext")
def store_as_integers(value: Any, addr: Any, *, original: Original, **options: Any) -> Any:
    if hasattr(value, "type"):
        value = _converted(value, _carrier(value.type), options)
    return original(value, addr, **options)


@wraps("cutlass._mlir.dialects._nvvm_ops_gen:atomicrmw")
def refuse_an_exchange_of_halves(op: Any, ptr: Any, a: Any, *, original: Original, **options: Any) -> Any:
    if getattr(op, "name", "") == "EXCH" and str(getattr(a, "type", "")) in ("f16", "bf16"):
        raise user_error(f"PTX has no atomic exchange of 16 bits, as {a.type} needs. Use `atomic_cas` in a loop.")
    return original(op, ptr, a, **options)


def _carrier(wanted: Any) -> Any:
    """The type to move in place of the wanted one, which is that type itself wherever the compiler takes it."""
    from cutlass._mlir import ir

    count, element = _count_and_element(wanted)
    if not isinstance(element, ir.IntegerType | ir.FloatType):
        return wanted
    if _is_boolean(element):  # Each takes a byte in memory.
        return wanted if 0 < count < 8 else _of(count, ir.IntegerType.get_signless(8))
    width = _width(element)
    is_taken = width >= 8 if isinstance(element, ir.IntegerType) else element.width in (32, 64)
    if (count == 0 and is_taken) or (count > 1 and (is_taken or width == 16)):
        return wanted
    if width < 8:
        if not count or count * width % 8:
            raise user_error(f"{wanted} ends inside a byte. Load or store a vector that fills whole bytes.")
        count, width = count * width // 8, 8
    return _of(count if count > 1 else 0, ir.IntegerType.get_signless(width))


def _converted(value: Any, wanted: Any, options: dict[str, Any]) -> Any:
    """The same bits in memory, as another type."""
    from cutlass._mlir import ir
    from cutlass._mlir.dialects import arith, builtin, vector

    if value.type == wanted:
        return value
    log_change("narrow-loads", "loads or stores a narrow type as integers")
    where = {name: options.get(name) for name in ("loc", "ip")}
    (count, element), (wanted_count, wanted_element) = map(_count_and_element, (value.type, wanted))
    if wanted_count and not count:
        return _converted(vector.broadcast(_of(1, element), value, **where), wanted, options)
    if count and not wanted_count:
        return vector.extract(_converted(value, _of(1, wanted), options), [], [0], **where)
    if _is_boolean(element):
        return arith.extui(wanted, value, **where)
    if _is_boolean(wanted_element):
        return arith.cmpi(arith.CmpIPredicate.ne, value, arith.subi(value, value, **where), **where)
    if ir.FloatTF32Type.get() in (element, wanted_element):
        return builtin.unrealized_conversion_cast([wanted], [value], **where)
    return (vector if count else arith).bitcast(wanted, value, **where)


def _count_and_element(kind: Any) -> tuple[int, Any]:
    """The count of a scalar is 0."""
    from cutlass._mlir import ir

    return (kind.shape[0], kind.element_type) if isinstance(kind, ir.VectorType) and kind.rank == 1 else (0, kind)


def _of(count: int, element: Any) -> Any:
    from cutlass._mlir import ir

    return ir.VectorType.get([count], element) if count else element


def _is_boolean(element: Any) -> bool:
    return bool(element.width == 1)


def _width(element: Any) -> int:
    """In memory. MLIR counts only the 19 bits that a TFloat32 uses."""
    return 32 if element.width == 19 else int(element.width)
