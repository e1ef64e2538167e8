"""This machine's GPUs. This process asks them only if the program has initialised CUDA; otherwise a child does."""

import contextlib
import functools
import os
import sys
from typing import Any

from ..settings import ARCH, GPU
from .arch_names import capability, runs_on, with_all_features
from .gpu_records import CLUSTER_SIZES, CLUSTERS, MEMORY, Record, UnknownGpuError

_PREFIX = "CU_DEVICE_ATTRIBUTE_"
_NOT_INITIALISED = 3
_MARK = b"\nrecord: "


@functools.cache
def _driver() -> Any:
    try:
        from cuda.bindings import driver

        driver.cuDriverGetVersion()
    except Exception:  # With no driver, each release of cuda-bindings raises something else.
        return None
    return driver


def _status() -> int | None:
    return int(_driver().cuDeviceGetCount()[0]) if _driver() else None


def is_initialised() -> bool:
    return _status() == 0


def awaits_initialisation() -> bool:
    """There is a driver, so there may be a GPU, and only cuInit would tell."""
    return _status() == _NOT_INITIALISED


def has_context() -> bool:
    status, context = _driver().cuCtxGetCurrent()
    return not int(status) and bool(int(context))


def name_of(which: Any) -> str | None:
    """Of a CUdevice_attribute or its number. Where it has an outdated alias, that comes later."""
    from cuda.bindings.driver import CUdevice_attribute

    names = (name for name, member in CUdevice_attribute.__members__.items() if member == which)
    return next((name.removeprefix(_PREFIX) for name in names), None)


def attribute(name: str, device: int) -> int | None:
    which = getattr(_driver().CUdevice_attribute, _PREFIX + name, None)
    status, value = (1, None) if which is None else _driver().cuDeviceGetAttribute(which, device)
    return None if int(status) else int(value or 0)


def arch_of(device: int) -> str:
    return f"sm_{attribute('COMPUTE_CAPABILITY_MAJOR', device)}{attribute('COMPUTE_CAPABILITY_MINOR', device)}"


def archs() -> list[str]:
    """Of each device. There are none until the program has initialised CUDA."""
    return [arch_of(device) for device in range(_driver().cuDeviceGetCount()[1])] if is_initialised() else []


def device_for(arch: str | None, preferred: int) -> int | None:
    """One that runs binaries for `arch`."""
    devices = range(_driver().cuDeviceGetCount()[1])
    if arch is None:
        return preferred if preferred in devices else None
    suitable = [each for each in devices if runs_on(arch, capability(arch_of(each)))]
    return preferred if preferred in suitable else next(iter(suitable), None)


def record_in_a_child(arch: str | None, device: int, *, with_clusters: bool) -> Record | None:
    """None where there is no such GPU."""
    return _ask_a_child(arch, device, with_clusters, os.environ.get("CUDA_VISIBLE_DEVICES")) if _driver() else None


@functools.cache
def _ask_a_child(arch: str | None, device: int, with_clusters: bool, _visible_devices: str | None) -> Record | None:
    import subprocess

    # The DSL compiles a kernel to count clusters, which the program's settings must not steer.
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("CUTE_DSL_", GPU.name))}
    variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    code = f"from {__spec__.name} import _tell; _tell({arch!r}, {int(device)}, {with_clusters})"
    child = subprocess.run([sys.executable, "-c", code], env=variables, stdin=subprocess.DEVNULL, capture_output=True)
    _, found, text = child.stdout.rpartition(_MARK)
    if child.returncode and not found:
        said = child.stderr.decode(errors="replace").strip()[-2000:]
        raise UnknownGpuError(f"asking this machine's GPU failed with status {child.returncode}:\n{said}")
    return Record.from_json(text) if found else None


def _tell(arch: str | None, preferred: int, with_clusters: bool) -> None:
    driver = _driver()
    device = None if int(driver.cuInit(0)[0]) else device_for(arch, preferred)
    if device is None:
        return
    names = [name.removeprefix(_PREFIX) for name in driver.CUdevice_attribute.__members__]
    # The last one, MAX, only counts the others.
    facts = {name: value for name in names if name != "MAX" and (value := attribute(name, device)) is not None}
    status, memory = driver.cuDeviceTotalMem(device)
    if not int(status):
        facts[MEMORY] = int(memory) // 1024
    if with_clusters:
        facts.update(_count_clusters(device))
    name = (driver.cuDeviceGetName(256, device)[1] or b"").partition(b"\0")[0].decode(errors="replace")
    print(_MARK.decode() + Record(name, arch_of(device), facts).to_json(), flush=True)


def _count_clusters(device: int) -> dict[str, int]:
    """As HardwareInfo answers, less the sizes that the GPU refuses."""
    status, context = _driver().cuDevicePrimaryCtxRetain(device)
    if int(status) or int(_driver().cuCtxSetCurrent(context)[0]):
        return {}
    os.environ[ARCH.name] = with_all_features(arch_of(device))
    from cutlass.utils import HardwareInfo

    hardware, counts = HardwareInfo(device), {}
    if hasattr(hardware, "_get_device_function"):  # Some releases compile their probe anew for each size.
        hardware._get_device_function = functools.cache(hardware._get_device_function)
    for size in CLUSTER_SIZES:
        with contextlib.suppress(RuntimeError):
            counts[f"{CLUSTERS}{size}"] = int(hardware.get_max_active_clusters(size))
    return counts
