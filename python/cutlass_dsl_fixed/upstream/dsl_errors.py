"""Errors in the DSL's own classes."""


def user_error(message: str) -> Exception:
    """The DSLRuntimeError that callers already catch, without the words that call it a bug in the DSL."""
    from cutlass.base_dsl.common import DSLRuntimeError

    error: Exception = DSLRuntimeError(message)
    error.args = (message,)
    vars(error).update(_is_internal=False, args=error.args)  # In __dict__, the text survives pickling.
    return error
