"""`doctor`'s child: import the DSL and, with --check, take a kernel as far as a linked library.

Each step is announced before it runs, so that the parent can name one that crashes.
"""

import importlib
import json
import os
import shlex
import subprocess
import sys
from typing import Any

from ..util.messages import without_colours
from ..util.settings import setting


def _report(**event: str) -> None:
    print(f"\ntrial: {json.dumps(event)}", flush=True)


class _Trial:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.compiled: Any = None

    def load(self) -> None:
        importlib.import_module("cutlass.cute")

    def compile(self) -> None:
        import cutlass

        from .trial_kernel import launch

        options = "" if setting("CUTE_DSL_ARCH") else "--gpu-arch sm_80"
        self.compiled = cutlass.cute.compile(launch, cutlass.Int32(0), options=options, no_cache=True)

    def export(self) -> None:
        self.compiled.export_to_c(self.folder, "trial")

    def link(self) -> None:
        from cutlass.runtime import find_runtime_libraries

        compiler = shlex.split(os.environ.get("CC") or "cc")
        inputs = [os.path.join(self.folder, "trial.o"), *find_runtime_libraries(enable_tvm_ffi=False)]
        command = [*compiler, "-shared", "-Wl,--no-undefined", *inputs, "-o", os.path.join(self.folder, "trial.so")]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise RuntimeError(done.stderr)


def main(folder: str, *flags: str) -> None:
    trial = _Trial(folder)
    steps = {"import": trial.load, "compile": trial.compile, "export": trial.export, "link": trial.link}
    for name in steps if "--check" in flags else ["import"]:
        _report(step=name, outcome="")
        try:
            steps[name]()
        except Exception as error:
            text = without_colours(str(error)).strip()
            _report(step=name, outcome=f"{type(error).__name__}: {text}")
            return
        _report(step=name, outcome="ok")


if __name__ == "__main__":
    main(*sys.argv[1:])
