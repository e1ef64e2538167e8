"""From the arguments of a call to the addresses that the host function takes, by the description of its parameters."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from cutlass_dsl_fixed.signature.arguments import is_dataclass, parts_of
from cutlass_dsl_fixed.signature.describing import adapter_of, comparable
from cutlass_dsl_fixed.signature.parameters import (
    Constant,
    Described,
    Group,
    Opaque,
    Pointer,
    Scalar,
    Tensor,
    leaves_of,
)
from cutlass_dsl_fixed.upstream.dsl_errors import user_error

from .memory import every_use
from .mismatch import MismatchError, ScalarMismatchError, in_words
from .scalars import Packer, scalar_packer
from .tensors import memory_packer

if TYPE_CHECKING:
    from cutlass_dsl_fixed.overlay.tripping import Guard

# By a part's name, what the program does with it. A part that is not here may be used in every way.
Uses = Mapping[str, list[str]]


def pack_by_description(
    execution_args: Any, parameters: list[Described], uses: Uses | None = None, *, guard: "Guard | None"
) -> None:
    """On the instance, which every executor of the function shares. With no `uses`, only scalars are checked."""

    def at_the_first_call(args: Any, kwargs: dict[str, Any]) -> Any:
        make = functools.partial(_generator, execution_args, parameters, uses)
        stocks = functools.partial(type(execution_args).generate_execution_args, execution_args)
        execution_args.generate_execution_args = generate = (guard.run(make) if guard else make()) or stocks
        return generate(args, kwargs)

    execution_args.generate_execution_args = at_the_first_call


def _generator(execution_args: Any, parameters: list[Described], uses: Uses | None) -> Callable[..., Any]:
    from cutlass.base_dsl.jit_executor import _convert_python_pointer_arg

    count, generate = len(parameters), type(execution_args).generate_execution_args
    packers = _Packers(execution_args, uses)
    steps = [(part, packers.of(part)) for part in parameters]
    addresses = [(index, spec) for index, spec in enumerate(execution_args._pointer_address_arg_specs) if spec]
    is_debugged = execution_args._full_arg_check

    def generate_execution_args(args: Any, kwargs: dict[str, Any]) -> Any:
        pointers: list[Any] = []
        kept: list[Any] = []
        extra = ()
        if is_debugged:
            generate(execution_args, args, kwargs)  # For the DSL's own errors.
        if kwargs or len(args) != count:
            args, extra = execution_args.get_rectified_args(args[:count], kwargs), args[count:]
            if extra:
                _refuse_a_repeated_constexpr(execution_args, len(extra))
        if addresses:
            args = [*args]
            for index, spec in addresses:
                args[index] = _convert_python_pointer_arg(args[index], spec)[0]
            kept.append(args)
        for index, (part, pack) in enumerate(steps):
            try:
                pointers += pack(args[index], kept)
                continue
            except Exception as error:
                failure = error.with_traceback(None)  # Its traceback would keep the arguments alive in a cycle.
            pointers += packers.after_a_failure(part, args[index], kept, failure)
        if extra:  # Workspaces, which follow the signature's parameters.
            pointers += packers.by_the_dsl(None, kept, *extra)
        return pointers, kept

    return generate_execution_args


def _refuse_a_repeated_constexpr(execution_args: Any, surplus: int) -> None:
    """The DSL would take the last arguments for workspaces, and the host function would write its status to one."""
    wanted = execution_args.signature.parameters
    constants = [f"`{name}`" for name in execution_args.original_signature.parameters if name not in wanted]
    if constants and not getattr(execution_args, "takes_workspaces", True):
        raise user_error(
            f"the compiled function takes ({', '.join(wanted)}), and is given {len(wanted) + surplus} arguments. "
            f"A Constexpr argument is compiled in, so leave {', '.join(constants)} out of the call."
        )


class _Packers:
    def __init__(self, execution_args: Any, uses: Uses | None) -> None:
        self._execution_args, self._uses = execution_args, uses
        self._made: dict[str, Packer] = {}
        self._alone: dict[str, Any] = {}  # Each an `ExecutionArgs` of one parameter.

    def of(self, part: Described) -> Packer:
        if part.name not in self._made:
            self._made[part.name] = self._new(part)
        return self._made[part.name]

    def _new(self, part: Described) -> Packer:
        if isinstance(part, Scalar):
            return scalar_packer(part, self._for_any_object(part))
        if isinstance(part, Pointer | Tensor):
            return memory_packer(part, self._uses_of(part), self._for_any_object(part))
        if isinstance(part, Group):
            return self._for_a_group(part)
        return self._for_a_constant(part) if isinstance(part, Constant) else self._for_any_object(part)

    def _uses_of(self, part: Described) -> list[str]:
        return [] if self._uses is None else self._uses.get(part.name, every_use(part))

    def by_the_dsl(self, value: Any, kept: list[Any], *extra: Any, name: str = "") -> Any:
        """As stock passes one argument. With the `name` of a parameter, its annotation counts."""
        if name not in self._alone:
            real = self._execution_args
            annotation = real.signature.parameters[name].annotation if name else inspect.Parameter.empty
            parameter = inspect.Parameter("value", inspect.Parameter.POSITIONAL_ONLY, annotation=annotation)
            alone = type(real)(inspect.Signature([parameter]), real.function_name)
            alone._jit_arg_adapter_scope = getattr(real, "_jit_arg_adapter_scope", None)
            self._alone[name] = alone
        pointers, adapted = self._alone[name].generate_execution_args((value, *extra), {})
        kept += adapted
        return pointers

    def _for_any_object(self, part: Described) -> Packer:
        """With too few or too many addresses, the arguments that follow would shift."""
        from cuda.bindings.driver import CUstream
        from cutlass.cute.runtime import _Tensor

        count, is_counted = part.count, self._uses is not None
        within, is_last = (part.tensors, part.is_last) if isinstance(part, Opaque) else ((), False)
        tensors = [(attribute, index, self.of(each)) for attribute, index, each in within]

        def pack(value: Any, kept: list[Any]) -> Any:
            if type(value) is CUstream:
                kept.append(value)
                pointers = [value.getPtr()]
            else:
                own = getattr(value, "__c_pointers__", None)
                pointers = own() if own else [] if value is None else self.by_the_dsl(value, kept)
            if len(pointers) != count and is_counted and not (is_last and len(pointers) > count):
                given = f"{in_words(value)}, which passes {len(pointers)}"
                raise MismatchError(part.name, f"to pass {count} value{'' if count == 1 else 's'}", given)
            for attribute, index, check in tensors:
                tensor: Any = getattr(value, attribute, None)
                if type(tensor) is _Tensor and tensor._c_pointers_cache == [pointers[index]]:
                    check(tensor, kept)
            return pointers

        return pack

    def _for_a_constant(self, part: Constant) -> Packer:
        """It passes nothing. None is how a call leaves it out."""
        if self._uses is None:
            return lambda it, kept: [] if it is None or comparable(it) is not None else self.by_the_dsl(it, kept)
        compiled, is_used = part.value, bool(self._uses_of(part))

        def pack(value: Any, kept: list[Any]) -> list[Any]:
            if value is None or not is_used or (type(value) is type(compiled) and value == compiled):
                return []
            if part.is_none and any(map(_is_an_argument, _given_leaves(value))):
                raise MismatchError(part.name, "as None", in_words(value))
            if compiled is not None and _differs(compiled, given := comparable(value)):
                way_out = "Compile again, or make it a run-time value by compiling with one such as cutlass.Int32(1)."
                raise MismatchError(part.name, f"in as the constant {compiled!r}", repr(given), way_out)
            if compiled is not None and given is None and _is_an_argument(value):
                raise MismatchError(part.name, f"in as the constant {compiled!r}", in_words(value))
            return []

        return pack

    def _for_a_group(self, part: Group) -> Packer:
        packers, fields = [self.of(each) for each in part.parts], [*part.fields]
        as_a_whole, records = self._for_any_object(part), set()

        def pack(value: Any, kept: list[Any]) -> Any:
            kind = type(value)
            if kind in records or (fields and _has_fields(value, fields)):
                records.add(kind)
                value = [getattr(value, each) for each in fields]
            elif kind is not tuple and kind is not list and not _is_a_sequence(value):
                if value is None and not part.count:
                    return []
                if is_dataclass(value) or (part.count > 1 and _is_an_argument(value)):
                    return as_a_whole(value, kept)
                raise MismatchError(part.name, f"as a sequence of {len(packers)}", in_words(value))
            if len(value) != len(packers):
                raise MismatchError(part.name, f"as a sequence of {len(packers)}", in_words(value))
            pointers: list[Any] = []
            for index, each in enumerate(packers):
                pointers += each(value[index], kept)
            return pointers

        return pack

    def after_a_failure(self, part: Described, value: Any, kept: list[Any], error: Exception) -> Any:
        """Any error but a mismatch means that the check cannot tell. The DSL then passes the argument, or raises."""
        if isinstance(error, MismatchError):
            try:
                if (pointers := self._regrouped(part, value, kept)) is not None:
                    return pointers
            except Exception as other:
                error = other.with_traceback(None)
        if isinstance(error, ScalarMismatchError if self._uses is None else MismatchError):
            raise user_error(str(error)) from None
        return self.by_the_dsl(value, kept, name=part.name)

    def _regrouped(self, part: Described, value: Any, kept: list[Any]) -> list[Any] | None:
        """The DSL passes the leaves of a sequence in order, so a call may group them otherwise, or omit constants."""
        if not is_dataclass(value) and _nesting_of_a_part(part) != _nesting_of(value):
            given = [*_given_leaves(value)]
            compiled = [each for each in leaves_of(part) if not (isinstance(each, Constant) and each.is_none)]
            for wanted in (compiled, [each for each in compiled if each.count]):
                if len(wanted) == len(given):
                    pairs = zip(wanted, given, strict=True)
                    return [pointer for leaf, each in pairs for pointer in self.of(leaf)(each, kept)]
        return None


def _has_fields(value: Any, fields: list[str]) -> bool:
    is_plain = is_dataclass(value) and not hasattr(value, "__c_pointers__")
    return is_plain and [each.key for each in parts_of(value) or ()] == fields


def _differs(compiled: Any, given: Any) -> bool:
    if type(compiled) is list and type(given) is list and len(compiled) == len(given):
        return any(map(_differs, compiled, given))
    is_nan = compiled != compiled and given != given
    return not (compiled is None or given is None or compiled == given or is_nan)


def _is_an_argument(value: Any) -> bool:
    """A number, or anything that the DSL would pass."""
    return not isinstance(value, type) and (hasattr(value, "__c_pointers__") or bool(adapter_of(value)))


def _is_a_sequence(value: Any) -> bool:
    return isinstance(value, tuple | list) and not hasattr(value, "__c_pointers__")


def _given_leaves(value: Any) -> Iterator[Any]:
    if _is_a_sequence(value):
        for each in value:
            yield from _given_leaves(each)
    elif value is not None:
        yield value


def _nesting_of(value: Any) -> Any:
    is_a_group = _is_a_sequence(value) or (is_dataclass(value) and not hasattr(value, "__c_pointers__"))
    return [_nesting_of(each.value) for each in parts_of(value) or ()] if is_a_group else ...


def _nesting_of_a_part(part: Described) -> Any:
    return [*map(_nesting_of_a_part, part.parts)] if isinstance(part, Group) else ...
