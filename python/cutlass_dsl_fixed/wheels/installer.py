"""Commands that change this environment, for the installer that made it. They work without activating it."""

import os
import re
import shlex
import sys
from collections.abc import Collection
from importlib.machinery import PathFinder


def add(*requirements: str) -> str:
    """For a package or a version that is new here. A uv project must list it, or `uv sync` would undo it."""
    if project := _uv_project():
        return shlex.join(["uv", "add", "--project", project, *requirements])
    return restore(*requirements)


def restore(*requirements: str) -> str:
    """For what the environment should hold already, and its dependencies."""
    return shlex.join([*_install(), *requirements])


def reinstall(requirements: Collection[str], *, is_shared: bool = False, has_records: bool = True) -> str:
    """Writes the files of these wheels again, and touches no other.

    is_shared: a damaged file has other names. uv links files from its cache, so the damage may be there too.
    has_records: pip refuses to uninstall a wheel that has lost its RECORD.
    """
    if _is_uv():
        flags = ["--reinstall", "--no-cache"] if is_shared else ["--reinstall"]
    else:
        flags = ["--force-reinstall" if has_records else "--ignore-installed"]
    return shlex.join([*_install(), *flags, "--no-deps", *requirements])


def _install() -> list[str]:
    python = sys.executable
    return ["uv", "pip", "install", "--python", python] if _is_uv() else [python, "-m", "pip", "install"]


def _is_uv() -> bool:
    """An environment without pip is uv's too if uv is at hand, as after `uv pip install --system`."""
    has_uv = any(os.path.isfile(os.path.join(folder, "uv")) for folder in os.get_exec_path())
    return _was_made_by_uv() or (has_uv and not PathFinder.find_spec("pip"))


def _was_made_by_uv() -> bool:
    try:
        with open(os.path.join(sys.prefix, "pyvenv.cfg"), "rb") as settings:
            return bool(re.search(rb"^uv *=", settings.read(), re.MULTILINE))
    except OSError:
        return False


def _uv_project() -> str | None:
    """The folder of the project whose environment this is."""
    environment = os.environ.get("UV_PROJECT_ENVIRONMENT") or ".venv"
    for start in (sys.prefix, os.environ.get("PWD", "")) if _is_uv() else ():
        folder = start
        while folder != os.path.dirname(folder):
            is_its = os.path.realpath(os.path.join(folder, environment)) == os.path.realpath(sys.prefix)
            if is_its and os.path.isfile(os.path.join(folder, "uv.lock")):
                return folder
            folder = os.path.dirname(folder)
    return None
