"""A function that was compiled with `1.0` and is called with `2` reads the integer's bits as a float.

The DSL passes a scalar by the type that it has in the call. This converts it to the compiled one, or refuses it.
"""

import functools
import inspect
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.overlay.wrapping import guard_of
from cutlass_dsl_fixed.signature.arguments import parts_of
from cutlass_dsl_fixed.signature.describing import Describer
from cutlass_dsl_fixed.signature.parameters import Described, Group, Scalar, leaves_of
from cutlass_dsl_fixed.upstream import compilation as compilations
from cutlass_dsl_fixed.upstream.dsl_errors import user_error

from .mismatch import MismatchError
from .packing import pack_by_description
from .scalars import fitted, number_in

CHANGES_RESULTS = True

_UNKNOWN = object()


@wraps("cutlass.base_dsl.jit_executor:ExecutionArgs.record_pointer_arg_specs_from_compile_args", until="4.7.1")
@wraps("cutlass.base_dsl.jit_executor:ExecutionArgs.record_arg_specs_from_compile_args", since="4.8.0")
def settle_the_conversions(self: Any, args: tuple[Any, ...], kwargs: dict[str, Any], *, original: Original) -> None:
    original(self, args, kwargs)
    parameters = self.signature.parameters.values()
    if args or kwargs:
        if compilations.is_for_tvm_ffi():  # Its calls convert their numbers in native code.
            return
        examples = self.get_rectified_args(args, kwargs) if kwargs else args
    else:  # A loaded module has its signature only.
        examples = [each.annotation() if each.annotation in (int, float, bool) else _UNKNOWN for each in parameters]
    addresses = self._pointer_address_arg_specs
    try:
        described = [
            Describer().describe(parameter, example if is_an_address is None else _UNKNOWN)
            for parameter, example, is_an_address in zip(parameters, examples, addresses, strict=False)
        ]
    except Exception:  # Examples that we cannot inspect leave the calls as on stock.
        return
    has_scalars = any(isinstance(leaf, Scalar) for each in described for leaf in leaves_of(each))
    if has_scalars and len(described) == len(parameters):
        _add_the_conversions(described, self)


def _add_the_conversions(described: list[Described], execution_args: Any) -> None:
    execution_args.add_checks = functools.partial(_add_the_conversions, described)  # An unpickled copy calls it.
    pack_by_description(execution_args, described, guard=guard_of(settle_the_conversions))


@wraps("cutlass.base_dsl.dsl:BaseDSL._prepare_compilation")
def refuse_what_a_direct_call_would_lose(
    self: Any, funcBody: Any, /, *args: Any, original: Original, **kwargs: Any
) -> Any:
    setup = original(self, funcBody, *args, **kwargs)
    parameters = setup.sig.parameters
    given = dict(zip(parameters, setup.canonicalized_args, strict=False)) | setup.canonicalized_kwargs
    for index, (name, value) in enumerate(() if setup.compile_only else given.items()):
        parameter = parameters[name]
        if _plainly_fits(value, parameter.annotation):
            continue
        from cutlass.base_dsl.runtime.jit_arg_adapters import is_argument_constexpr

        if not (is_argument_constexpr(value, parameter.annotation, name, index, funcBody) or _is_a_pointer(parameter)):
            try:
                _check_the_numbers(Describer().describe(parameter, value), value)
            except MismatchError as error:
                raise user_error(str(error)) from None
            except Exception:  # The DSL judges an argument that we cannot inspect.
                continue
    return setup


def _plainly_fits(value: Any, annotation: Any) -> bool:
    """The usual cases, which every call of a `@cute.jit` function would else pay for."""
    if type(value) is int:
        return -(2**31) <= value < 2**31 and getattr(annotation, "width", 32) in (32, 64)
    if type(value) is float:
        return getattr(annotation, "is_integer", False) is not True
    return type(value).__module__ in ("cutlass.cute.runtime", "cuda.bindings.driver")


def _check_the_numbers(part: Described, value: Any) -> None:
    if isinstance(part, Group):
        for each, item in zip(part.parts, parts_of(value) or (), strict=True):
            _check_the_numbers(each, item.value)
    elif isinstance(part, Scalar) and (number := number_in(value)) is not None:
        fitted(part, number)


def _is_a_pointer(parameter: inspect.Parameter) -> bool:
    """Its address may come as a Python int."""
    return "Pointer" in str(parameter.annotation)
