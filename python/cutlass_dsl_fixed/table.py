"""The table of fixes. The hook, `doctor`, the patches and the docs all derive from it.

Rows apply in order, so where two decorate one function the later is the outer.
"""

import enum
import os
import re
from typing import NamedTuple

from ._fixes.installation import Installation

RELEASES = ("4.6.0", "4.6.1", "4.6.2", "4.6.3", "4.7.0", "4.7.1", "4.8.0", "4.8.1", "4.9.0")


def _between(first: str, last: str) -> tuple[str, ...]:
    return RELEASES[RELEASES.index(first) : RELEASES.index(last) + 1]


def _numbers(release: str) -> tuple[int, ...] | None:
    found = re.match(r"(\d+)\.(\d+)\.(\d+)", release)
    return tuple(map(int, found.groups())) if found else None


def is_known(release: str) -> bool:
    return release in RELEASES


def known_as(release: str) -> str | None:
    """The release in the table that this one is treated as: the newest that is not newer. None if it is too old."""
    numbers = _numbers(release)
    older = [known for known in RELEASES if numbers is None or (_numbers(known) or ()) <= numbers]
    return older[-1] if release and older else None


class Target(NamedTuple):
    module: str
    name: str  # Qualified name of the function. Empty for a step, which runs before the module and is given it.
    decorator: str
    releases: tuple[str, ...] = RELEASES
    is_static: bool = False
    is_script: bool = False  # Users run the module with `python -m`.

    @property
    def is_step(self) -> bool:
        return not self.name

    def file_in(self, package: str) -> str:
        stem = os.path.join(package, *self.module.split(".")[1:])
        return os.path.join(stem, "__init__.py") if os.path.isdir(stem) else f"{stem}.py"


class Fix(NamedTuple):
    name: str
    subject: str
    symptom: str
    cause: str
    targets: tuple[Target, ...]
    bug: int | None = None  # Its number at NVIDIA/cutlass.
    upstream_change: str = ""  # For a fix that no patch can carry: what NVIDIA would have to change.

    @property
    def module(self) -> str:
        return self.name.replace("-", "_")

    @property
    def releases(self) -> tuple[str, ...]:
        return tuple(release for release in RELEASES if self.targets_on(release))

    def targets_on(self, release: str) -> tuple[Target, ...]:
        known = release if is_known(release) else known_as(release)
        return tuple(target for target in self.targets if known in target.releases)


class State(enum.Enum):
    ON = "on"
    OFF = "off"
    NOT_NEEDED = "not needed"
    PATCHED = "patched in"


def state_of(fix: Fix, installation: Installation) -> State:
    if not known_as(installation.release):
        return State.OFF
    if not fix.targets_on(installation.release):
        return State.NOT_NEEDED
    if os.path.exists(os.path.join(installation.package, "_fixes", f"{fix.module}.py")):
        return State.PATCHED
    return State.ON


_DSL = "cutlass.base_dsl.dsl"
_ENVIRONMENT = "cutlass.base_dsl.env_manager"
_EXECUTOR = "cutlass.base_dsl.jit_executor"
_EXPORT = "cutlass.base_dsl.export.export"
_TO_4_8_1 = _between("4.6.0", "4.8.1")
_FROM_4_9_0 = _between("4.9.0", RELEASES[-1])

FIXES = (
    Fix(
        name="flavour",
        subject="Choose the CUDA flavour without writing the environment",
        symptom="Importing writes a machine-local path into CUTE_DSL_LIBS (4.6.0 to 4.6.2, 4.7.0), which Slurm "
        "forwards. A wheel left from an older release is loaded, and the flavour cannot be chosen.",
        cause="The selector exports its choice, and takes the newest flavour on disk whatever its version.",
        targets=(Target("cutlass._mlir._mlir_libs", "", "load_compiler"),),
        bug=3462,
        upstream_change="In `_mlir/_mlir_libs/__init__.py`, which is not in the repository and has done its work "
        "before appended code runs: stop exporting the choice, pass over a flavour whose wheel has another "
        "version than the core wheel, let a variable name the flavour, and leave a missing runtime to its first use.",
    ),
    Fix(
        name="runtime-libs",
        subject="Resolve CUTE_DSL_LIBS entry by entry",
        symptom="A stale, quoted, empty or damaged entry of CUTE_DSL_LIBS ends the job, and another install's "
        "runtime is used silently.",
        cause="The variable is taken whole and unchecked, and it switches discovery off.",
        targets=(
            Target(_ENVIRONMENT, "get_prefix_dsl_libs", "resolved", _TO_4_8_1),
            Target("cutlass.cutlass_dsl.cutlass_env_manager", "get_prefix_dsl_libs", "resolved", _FROM_4_9_0),
            Target(_DSL, "BaseDSL.get_shared_libs", "requiring_a_runtime"),
            Target("cutlass.runtime", "find_runtime_libraries", "listing_the_runtime"),
        ),
        bug=3462,
    ),
    Fix(
        name="cross-arch",
        subject="Export for an arch other than the machine's",
        symptom="export_to_c and dump_to_object fail with 'JIT session error: Symbols not found'.",
        cause="The dump resolves the runtime's symbols in the process, and only a JIT engine loads the runtime.",
        targets=(Target(_EXECUTOR, "JitCompiledFunction.dump_to_object", "with_the_runtime_loaded", _TO_4_8_1),),
        bug=3680,
    ),
    Fix(
        name="static-link",
        subject="Make TVM-FFI objects link against the static runtime",
        symptom="Linking fails with an undefined reference to CuteDSLRT_TVMFFISetRaisedCudaError.",
        cause="Objects call two error reporters that only the shared runtime has.",
        targets=(Target(_EXPORT, "get_export_module", "self_contained", _between("4.7.0", "4.8.1")),),
        bug=3635,
    ),
)
