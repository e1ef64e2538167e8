"""Running things in fresh processes, and throw-away installs."""

import ast
import functools
import inspect
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import textwrap
import threading
import venv
from pathlib import Path

import pytest

from cutlass_dsl_fixed.wheels.installation import Installation
from fork_server import PATIENCE_SECONDS, ForkServer

ROOT = Path(__file__).resolve().parents[2]
INSTALLATION = Installation.find()
RELEASE = INSTALLATION.release
STOCK = {"CUTLASS_DSL_FIXED": "0"}
SEARCH_PATH = os.pathsep.join(filter(None, [str(ROOT / "tests/support"), os.environ.get("PYTHONPATH")]))

# What an import of the DSL reads, and the few of those for which it pays to keep an import ready.
_READ_ON_IMPORT = re.compile(r"(CUTE_(?!DSL_CACHE_DIR)|CUTLASS_DSL_FIXED(?!_CACHE|_GPU)|LD_|PYTHON|TVM_FFI_).*")
_COMMON = {("CUTLASS_DSL_FIXED", "0"), ("CUTE_DSL_ARCH", "sm_90a"), ("PYTHONPATH", SEARCH_PATH)}
_COMMON |= {each for each in os.environ.items() if each[0].startswith(("LD_", "PYTHON"))}
_servers = {}
_starting = threading.Lock()


def _environment(variables):
    return {**os.environ, **{name: str(value) for name, value in variables.items()}}


def _checked(done, check):
    assert not (check and done.returncode), f"status {done.returncode}:\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
    return done


def sh(*command, check=True, cwd=None, **variables):
    options = {"capture_output": True, "text": True, "errors": "replace", "timeout": PATIENCE_SECONDS}
    return _checked(subprocess.run([*map(str, command)], cwd=cwd, env=_environment(variables), **options), check)


def run_python(*arguments, python=sys.executable, cold=False, check=True, cwd=None, **variables):
    """Run a script, `-m` or `-c` in a new process. Unless `cold`, that may start with the DSL imported."""
    environment = _environment(variables)
    settings = frozenset(each for each in environment.items() if _READ_ON_IMPORT.fullmatch(each[0]))
    # Some releases initialise CUDA on import, and a fork could not use it.
    if cold or python != sys.executable or not settings <= _COMMON or has_hopper_gpu():
        return sh(python, *arguments, check=check, cwd=cwd, **variables)
    with _starting:
        if settings not in _servers:
            _servers[settings] = ForkServer(python, {k: v for k, v in environment.items() if k != "CUTE_DSL_CACHE_DIR"})
    return _checked(_servers[settings].run([*map(str, arguments)], cwd, environment), check)


def script_for(function, *arguments):
    """A file, since the DSL reads the source of what it compiles."""
    with tempfile.NamedTemporaryFile("w", suffix=".py", dir=os.environ["TMPDIR"], delete=False) as script:
        script.write(textwrap.dedent(inspect.getsource(function)))
        script.write(f"\n\nprint('\\nreturned', repr({function.__name__}(*{arguments!r})))\n")
    return script.name


def fresh(function, *arguments, **options):
    """Run a function, which imports what it uses, in a new process. Its result is the `value` of ours."""
    done = run_python(script_for(function, *arguments), **options)
    done.stdout, marker, value = done.stdout.rpartition("\nreturned ")
    assert marker, f"the process ended early:\n{value}\n{done.stderr}"
    done.value = ast.literal_eval(value)
    return done


def cli(*arguments, cold=True, **options):
    return run_python("-m", "cutlass_dsl_fixed", *arguments, cold=cold, **options)


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


@functools.cache
def has_hopper_gpu():
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    return bool(shutil.which(query[0])) and sh(*query, check=False).stdout.startswith("9.0")


class Venv:
    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder = folder
        self.python = folder / "bin/python"
        (self.site,) = folder.glob("lib/python*/site-packages")
        self.nvidia = self.site / "nvidia_cutlass_dsl"
        self.cutlass = self.nvidia / "dsl_packages/cutlass"

    @classmethod
    def copy_of_this(cls, folder):
        """NVIDIA's Python files are copies, so a test may change them. Its binaries are hard links."""

        def copy(source, target):
            same_disk = os.stat(source).st_dev == os.stat(os.path.dirname(target)).st_dev
            (os.link if source.endswith((".so", ".a", ".pyc")) and same_disk else shutil.copy2)(source, target)

        made = cls(folder)
        for entry in Path(sysconfig.get_path("purelib")).iterdir():
            if entry.name.startswith("nvidia_cutlass_dsl") and entry.is_dir():
                shutil.copytree(entry, made.site / entry.name, copy_function=copy)
            else:
                (made.site / entry.name).symlink_to(entry)
        return made

    def uv_pip(self, action, *arguments):
        return sh(sys.executable, "-m", "uv", "pip", action, "--python", self.python, *arguments)

    def remove_this_package(self):
        for entry in self.site.glob("*cutlass_dsl_fixed*"):
            entry.unlink()

    def relabel(self, wheel, version):
        (folder,) = self.site.glob(f"nvidia_cutlass_dsl_libs_{wheel}-*")
        folder.rename(self.site / f"nvidia_cutlass_dsl_libs_{wheel}-{version}.dist-info")
