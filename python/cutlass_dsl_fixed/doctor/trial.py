"""`doctor`'s child: import the DSL and, given a folder, do there what users do.

Each step is announced before it runs, so that the parent can name one that crashes.
"""

import importlib
import json
import os
import sys
from typing import Any

from .. import install, settings
from ..overlay.hook import current_plan
from ..util.messages import without_colours
from ..wheels.installation import unlisted_packages_folder

OK, SKIPPED = "ok", "skipped: "
LINKS = ("link", "static link")


class _CannotBeTriedError(Exception):
    """The machine lacks something that the DSL can do without."""


class _Trial:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.compiled: Any = None

    def load(self) -> None:
        if unlisted_packages_folder():
            install()
        importlib.import_module("cutlass.cute")

    def compile(self) -> None:
        self.compiled = _compile(cache="0")

    def export(self) -> None:
        self.compiled.export_to_c(self.folder, "trial")

    def link(self) -> None:
        from cutlass.runtime import find_runtime_libraries

        self._link_with(find_runtime_libraries(enable_tvm_ffi=False))

    def link_statically(self) -> None:
        from ..wheels.linking import Runtime, find_toolkit, oldest_cuda, static_link_flags

        runtime = Runtime()
        flavour = runtime.choice.flavour
        toolkit = find_toolkit(flavour)
        if not (toolkit and toolkit.major == flavour and toolkit.can_run_kernels):
            raise _CannotBeTriedError(f"no CUDA {flavour} toolkit of {oldest_cuda(flavour)} or later was found")
        self._link_with(static_link_flags(runtime.installation, flavour, toolkit))

    def _link_with(self, libraries: list[str]) -> None:
        import shlex
        import subprocess

        compiler = shlex.split(os.environ.get("CC") or "cc")
        stem = os.path.join(self.folder, "trial")
        command = [*compiler, "-shared", "-Wl,--no-undefined", f"{stem}.o", *libraries, "-o", f"{stem}.so"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise RuntimeError(done.stderr)

    def compile_with_tvm_ffi(self) -> None:
        from importlib.util import find_spec

        if not find_spec("tvm_ffi"):
            raise _CannotBeTriedError("apache-tvm-ffi is not installed")
        import cutlass

        from .trial_kernel import do_nothing

        _compile("--enable-tvm-ffi", cache="0")
        # Only a function that can run here gets its Python wrapper. With the arch stated, a host function always can.
        os.environ[settings.ARCH.name] = settings.ARCH.get() or "sm_80"
        cutlass.cute.compile(do_nothing, cutlass.Int32(0), options="--enable-tvm-ffi")

    def miss_the_cache(self) -> None:
        self._expect_of_the_cache("miss")

    def hit_the_cache(self) -> None:
        self._expect_of_the_cache("hit")

    def _expect_of_the_cache(self, expected: str) -> None:
        plan = current_plan()
        if not (plan and any(fix.name == "compile-cache" for fix in plan.in_effect())):
            raise _CannotBeTriedError("the fix compile-cache is disabled")
        log = os.path.join(self.folder, f"{expected}.log")
        os.environ.update({settings.CACHE_DIR.name: os.path.join(self.folder, "cache"), settings.CACHE_LOG.name: log})
        for variable in (settings.CACHE_LAYERS, settings.CACHE_REMOTE, settings.CACHE_SIZE):
            os.environ.pop(variable.name, None)
        _compile(cache="1")
        with open(log, encoding="utf-8", errors="replace") as file:
            line = file.read().strip()
        outcome, _function, _time, *reason = line.split()
        if outcome == "bypass":
            raise _CannotBeTriedError(" ".join(reason))
        if expected not in outcome:
            raise RuntimeError(f"the cache's log says: {line}")


def _compile(options: str = "", *, cache: str) -> Any:
    import cutlass

    from .trial_kernel import launch

    os.environ[settings.CACHE.name] = cache
    arch = "" if settings.ARCH.get() else "--gpu-arch sm_80"
    return cutlass.cute.compile(launch, cutlass.Int32(0), options=f"{arch} {options}".strip())


def _report(step: str, outcome: str) -> None:
    plan = current_plan() if outcome else None
    event = {"step": step, "outcome": outcome, "disabled": plan.reasons if plan else {}}
    print(f"\ntrial: {json.dumps(event)}", flush=True)


def main(folder: str = "") -> None:
    trial = _Trial(folder)
    # Each with the step that must have worked before it.
    steps = {
        "import": (trial.load, None),
        "compile": (trial.compile, "import"),
        "export": (trial.export, "compile"),
        "link": (trial.link, "export"),
        "static link": (trial.link_statically, "link"),
        "TVM-FFI": (trial.compile_with_tvm_ffi, "compile"),
        "cache miss": (trial.miss_the_cache, "export"),
        "cache hit": (trial.hit_the_cache, "cache miss"),
    }
    passed: set[str | None] = {None}
    for name in steps if folder else ["import"]:
        run, before = steps[name]
        if before not in passed:
            continue
        _report(name, "")
        try:
            run()
        except _CannotBeTriedError as reason:
            _report(name, f"{SKIPPED}{reason}")
        except Exception as error:
            _report(name, f"{type(error).__name__}: {without_colours(str(error)).strip()}")
        else:
            _report(name, OK)
            passed.add(name)


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)  # Every step is reported, and taking the DSL apart would only keep the parent waiting.
