"""A scalar argument is converted to the type that was compiled, or refused by name.

The DSL passes each by the type that it has in the call, so the bits of an integer may be read as a float.
"""

import functools
from collections.abc import Callable
from typing import Any

from .scalar_conversion import Converter, converter_for, with_streams
from .scalar_nesting import nested_like, nesting_of

_STAND_INS = {int: 0, float: 0.0, bool: False}


def settle_the_conversions(record: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(record)
    def replacement(self: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        record(self, args, kwargs)
        parameters = self.signature.parameters.values()
        if args or kwargs:
            examples = self.get_rectified_args(args, kwargs) if kwargs else args
        else:  # A loaded module has its signature only.
            examples = [
                _STAND_INS.get(each.annotation) if type(each.annotation) is type else None for each in parameters
            ]
        converters = [
            _converter(parameter, example, bool(args)) if self._pointer_address_arg_specs[index] is None else None
            for index, (parameter, example) in enumerate(zip(parameters, examples, strict=False))
        ]
        if any(converters):  # On the instance, so that a function with no scalars runs nothing of ours.
            nestings = [nesting_of(each) for each in examples]
            self.generate_execution_args = _converting(self, with_streams(converters, examples), nestings)

    return replacement


def _converter(parameter: Any, example: Any, has_example: bool) -> Converter | None:
    from cutlass.cutlass_dsl import is_cute_algebra_type

    # A number in a shape is compiled in, and so is None.
    if (has_example and example is None) or (is_cute_algebra_type(parameter.annotation) and _is_partly_static(example)):
        return None
    return converter_for(parameter.name, example, parameter.annotation)


def _is_partly_static(shape: Any) -> bool:
    return any(map(_is_partly_static, shape)) if isinstance(shape, tuple) else shape is None or isinstance(shape, int)


def _converting(execution_args: Any, converters: list[Converter | None], nestings: list[Any]) -> Callable[..., Any]:
    count, generate = len(execution_args.signature.parameters), type(execution_args).generate_execution_args
    steps = [(index, convert) for index, convert in enumerate(converters) if convert]

    def generate_execution_args(args: Any, kwargs: dict[str, Any]) -> Any:
        if kwargs or len(args) < count:
            args, kwargs = (*execution_args.get_rectified_args(args[:count], kwargs), *args[count:]), {}
        values = [*args]
        for index, convert in steps:
            try:
                values[index] = convert(args[index])
            except Exception:
                if (regrouped := nested_like(nestings[index], args[index])) is None:
                    raise
                values[index] = convert(regrouped)
        return generate(execution_args, values, kwargs)

    return generate_execution_args


def refuse_what_a_direct_call_would_lose(prepare: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(prepare)
    def replacement(self: Any, funcBody: Any, /, *args: Any, **kwargs: Any) -> Any:
        from cutlass.base_dsl.runtime.jit_arg_adapters import is_argument_constexpr

        setup = prepare(self, funcBody, *args, **kwargs)
        parameters = setup.sig.parameters
        given = dict(zip(parameters, setup.canonicalized_args, strict=False)) | setup.canonicalized_kwargs
        for index, (name, value) in enumerate(() if setup.compile_only else given.items()):
            parameter = parameters[name]
            is_passed = not is_argument_constexpr(value, parameter.annotation, name, index, funcBody)
            if is_passed and not _is_a_pointer(parameter) and (convert := _converter(parameter, value, True)):
                convert(value)
        return setup

    return replacement


def _is_a_pointer(parameter: Any) -> bool:
    """Its address may come as a Python int."""
    return "Pointer" in str(parameter.annotation)
