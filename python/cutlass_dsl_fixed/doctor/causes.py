"""Why a step of `doctor`'s trial failed although the sizes of NVIDIA's files are right, and what to do."""

import json
import os
from urllib.parse import unquote

from ..settings import ARCH, ENABLED
from ..util.disk_errors import is_about_a_full_disk
from ..wheels import installer
from ..wheels.damage import Damage, Wheels, damage_to, installed, repair
from ..wheels.installation import DSL, Problem
from .trial import LINKS


def cause_of(step: str, outcome: str, wheels: Wheels) -> Problem:
    if f"{ARCH}=" in outcome:
        return Problem("")  # That error already says what to do.
    if is_about_a_full_disk(outcome):
        return Problem("Make room in the temporary directory, or name another in TMPDIR.")
    if "No usable temporary directory" in outcome:
        return Problem("The DSL needs one. Name a writable directory in TMPDIR.")
    if step in LINKS and outcome.startswith(("FileNotFoundError", "PermissionError")):
        return Problem("Install a C compiler, or name one in CC.")
    if cause := wheels.problem(by_digest=True) or _cause_in_other_packages(step, wheels):
        return cause
    if unchecked := [Damage(wheel, {}) for wheel in wheels.by_name.values() if not wheel.read("RECORD")]:
        names = ", ".join(each.wheel.name for each in unchecked)
        return Problem(f"The files of {names} cannot be checked, as the RECORD is missing. Run:", repair(unchecked))
    if outcome.startswith("EOFError") or "bad marshal data" in outcome:
        return Problem("A .pyc file is damaged. Run:", installer.reinstall([w.pin for w in wheels.by_name.values()]))
    if not ENABLED.get():
        return Problem(f"Unset {ENABLED}, which disables the fixes.")
    if step in LINKS:
        return Problem("Name a working C compiler in CC.")
    return Problem(
        "No file is damaged, so a reinstall will not help. Try without the settings above, and in an empty directory."
    )


def _cause_in_other_packages(step: str, wheels: Wheels) -> Problem | None:
    try:
        from ..wheels import requirements
    except ImportError:
        return Problem("Repair `packaging` first.")
    needed = requirements.dependencies(wheels.by_name)
    if tvm_ffi := installed(requirements.TVM_FFI):  # Some releases import it with `cutlass`.
        needed[tvm_ffi.name] = tvm_ffi
    found = (damage_to(package, by_digest=True) for package in needed.values() if package)
    if damage := [each for each in found if each.files]:
        return Problem(f"{' '.join(map(str, damage))} Run:", repair(damage))
    unmet = [name for name, package in needed.items() if not package]
    if unmet and wheels.release and step not in LINKS:
        command = installer.restore(f"{DSL}=={wheels.release}")
        return Problem(f"The DSL needs {', '.join(unmet)}, which is missing or of another version. Run:", command)
    return None


def unlisted_dsl(packages_folder: str) -> Problem:
    folder = os.path.dirname(os.path.dirname(packages_folder))
    return Problem(
        f"the DSL is in {folder}, where no .pth file has run, as in a directory on PYTHONPATH. So the fixes are "
        "disabled, and `import cutlass` fails, until the program calls cutlass_dsl_fixed.install(). "
        "Call it before that import."
    )


def lost_hook() -> Problem:
    """No index has this package, so it is reinstalled from where it came from."""
    words = "the fixes are disabled, because cutlass_dsl_fixed.pth did not run."
    package = installed("cutlass-dsl-fixed")
    origin = json.loads(package.read("direct_url.json") or "{}") if package else {}
    if not (package and origin and damage_to(package, by_digest=False).files):
        way = "Reinstall this package in site-packages, or call cutlass_dsl_fixed.install() before importing cutlass."
        return Problem(f"{words} {way}")
    if vcs := origin.get("vcs_info"):
        source = [f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"]
    else:
        is_editable = origin.get("dir_info", {}).get("editable")
        source = ["-e", unquote(origin["url"].removeprefix("file://"))] if is_editable else [origin["url"]]
    return Problem(f"{words} Run:", installer.reinstall(source))
