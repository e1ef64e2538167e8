"""An empty or quoted CUTE_DSL_ARCH fails the compile. With no GPU and no arch, the build is silently for sm_100a.

With this fix, CUTE_DSL_ARCH is read at each compile, however it is spelt, and a wrong or guessed arch is named.
"""

import functools
from typing import Any

from cutlass_dsl_fixed.gpus.arch_names import Detected, FromVariable, Guessed, from_variable, pinned_in, spelled
from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream import compilation
from cutlass_dsl_fixed.upstream.dsl_errors import user_error
from cutlass_dsl_fixed.util.messages import warn_once
from cutlass_dsl_fixed.util.overrides import with_globals
from cutlass_dsl_fixed.util.typed_text import setting


class UnknownArchError(KeyError):
    """Libraries catch KeyError from GPUArch to learn which archs a release has."""

    __str__ = Exception.__str__


@wraps("cutlass.base_dsl.env_manager:detect_gpu_arch")
def mark_a_detected_arch(*args: Any, original: Original, **kwargs: Any) -> str:
    arch = original(*args, **kwargs)
    return Detected(arch) if _has_gpu() else Guessed(arch)


def _has_gpu() -> bool:
    from cutlass.base_dsl.env_manager import get_compute_capability_major_minor

    try:
        return None not in get_compute_capability_major_minor()
    except Exception:  # With no driver, each release of cuda-bindings raises something else.
        return False


@wraps("cutlass.base_dsl.env_manager:EnvironmentVarManager.arch", since="4.6.2")
def follow_the_variable(self: Any, *, original: Original) -> str:
    if not pinned_in(self) and not compilation.arch_being_compiled():
        self._arch = from_variable(self.prefix) or (self._arch if isinstance(self._arch, Detected) else None)
    if self._arch:
        return original(self)
    with compilation.set_current(None):  # The DSL now asks which GPU is here, and that is no fact of the target's.
        return original(self)


@wraps("cutlass.base_dsl.env_manager:EnvironmentVarManager.__init__", since="4.6.2")
def mark_the_variables_arch(self: Any, *args: Any, original: Original, **kwargs: Any) -> None:
    original(self, *args, **kwargs)
    self._arch = from_variable(self.prefix)


@wraps("cutlass.base_dsl.env_manager:EnvironmentVarManager.__init__", until="4.6.1")
def make_the_arch_lazy(self: Any, *args: Any, original: Original, **kwargs: Any) -> None:
    """For the releases whose arch is a plain attribute, for which they initialise CUDA on import."""
    type(self).arch = property(functools.partial(follow_the_variable, original=_held_or_detected), _hold, _hold)
    with_globals(original, detect_gpu_arch=lambda prefix: None)(self, *args, **kwargs)
    self._arch = from_variable(self.prefix)


def _held_or_detected(settings: Any) -> str:
    from cutlass.base_dsl.env_manager import detect_gpu_arch

    arch: str = settings._arch or detect_gpu_arch(settings.prefix)
    settings._arch = arch
    return arch


def _hold(settings: Any, arch: str | None = None) -> None:
    settings._arch = arch


@wraps("cutlass.base_dsl.compiler:CompileOptions.apply_envar_settings")
def warn_of_a_guessed_arch(self: Any, envar: Any, *args: Any, original: Original, **kwargs: Any) -> None:
    original(self, envar, *args, **kwargs)
    if not self.gpu_arch and isinstance(envar.arch, Guessed):
        warn_once(
            f"no GPU was found and no arch was given, so this builds for {envar.arch}. To choose one, "
            f"set {envar.prefix}_ARCH or pass options='--gpu-arch ...' to cute.compile."
        )


@wraps("cutlass.base_dsl.dsl:BaseDSL.get_arch_enum")
def name_an_unknown_arch(self: Any, *, original: Original) -> Any:
    try:
        return original(self)
    except KeyError:
        arch, variable = self.envar.arch, f"{self.envar.prefix}_ARCH"
        given = f"{variable}={setting(variable)}" if isinstance(arch, FromVariable) else f"envar.arch={arch}"
        raise user_error(_refusal(given, variable)) from None


@wraps("cutlass.base_dsl.compiler:GPUArch.__init__")
@wraps("cutlass.base_dsl.compiler:GPUArch.value.setter")
def accept_any_spelling(self: Any, *args: Any, original: Original, **kwargs: Any) -> None:
    """For `--gpu-arch` and GPUArch."""
    (arch,) = *args, *kwargs.values()
    try:
        original(self, spelled(arch) if isinstance(arch, str) else arch)
    except KeyError:
        raise UnknownArchError(_refusal(f"--gpu-arch {arch}", "the option")) from None


def _refusal(given: str, remedy: str) -> str:
    from cutlass.cutlass_dsl import Arch

    return f"{given} names no arch that this DSL knows. Set {remedy} to one of: {', '.join(Arch.__members__)}"
