"""With `apache-tvm-ffi` before 0.1.10, a TVM-FFI compile ends in a TypeError that names neither package.

The DSL's wheels do not require any version of it. Where a compile fails at a call of TVM-FFI that is too old, the error
now says so.
"""

from collections.abc import Iterator

from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.dsl_errors import user_error


@step(*targets.BUILD)
def name_the_package_to_upgrade() -> Iterator[None]:
    try:
        yield
    except (TypeError, AttributeError, ImportError) as error:
        if _arose_in_the_dsls_use_of_it(error):
            from cutlass_dsl_fixed.wheels.requirements import old_tvm_ffi

            if problem := old_tvm_ffi():
                raise user_error(str(problem)) from error
        raise


def _arose_in_the_dsls_use_of_it(error: Exception) -> bool:
    """TVM-FFI itself raises the same kinds for a call with wrong arguments, which is the caller's fault."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    module = str(last and last.tb_frame.f_globals.get("__name__"))
    return module.startswith("cutlass.") and "tvm_ffi" in module
