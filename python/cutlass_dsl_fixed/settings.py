"""Every environment variable that we give a meaning, with its type and its sentence for the manual.

A value is read anew at each question. Blanks, quotes and carriage returns round it are ignored.
"""

import os
import re
from collections.abc import Callable
from types import GenericAlias

from .util.typed_text import paths_in, unquoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Generic, TypeVar

    Value = TypeVar("Value")
else:  # Build systems call `config` again and again, and importing `typing` would slow it down.
    Value = object

    class Generic:
        __class_getitem__ = classmethod(GenericAlias)


VARIABLES: list["Variable[Any]"] = []


class SettingError(ValueError):
    """A variable's value means nothing. The text says what would."""


class Variable(Generic[Value]):
    def __init__(self, name: str, parse: Callable[[str], Value], meaning: str) -> None:
        """parse: gets the empty text for a variable that is not set, and raises ValueError with the way out."""
        self.name, self._parse, self.meaning = name, parse, meaning
        VARIABLES.append(self)

    def __str__(self) -> str:
        return self.name

    def text(self) -> str:
        return unquoted(os.environ.get(self.name, ""))

    def get(self) -> Value:
        try:
            return self._parse(self.text())
        except ValueError as error:
            raise SettingError(f"{self.name}={self.text()!r} {error}") from None


def _one_of(choices: dict[str, Value], way_out: str) -> Callable[[str], Value]:
    def parse(text: str) -> Value:
        if text.lower() not in choices:
            raise ValueError(f"means nothing. {way_out}")
        return choices[text.lower()]

    return parse


def _size(text: str) -> int:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt]?)(?:i?b)?", text.lower() or "1g")
    if not found:
        raise ValueError("is not a size. Write it as 500M or 2G.")
    return int(float(found[1]) * 2 ** (10 * " kmgt".index(found[2] or " ")))


_NO, _YES = ("0", "off", "no", "false"), ("1", "on", "yes", "true")
OFF, TRACED, DIRECT, VERIFY = "off", "on", "direct", "verify"  # The levels of the cache.
WARN, ERROR = "warn", "error"

# _cutlass_dsl_fixed_startup.py reads this one itself, since it must import nothing.
ENABLED = Variable(
    "CUTLASS_DSL_FIXED",
    lambda text: text.lower() not in _NO,
    "`0` disables every fix and the compile cache. Set it before `import cutlass`. If it is set when Python starts, "
    "no import hook is added.",
)
DISABLE = Variable(
    "CUTLASS_DSL_FIXED_DISABLE",
    lambda text: re.findall(r"""[^\s,;:"']+""", text),
    "The names of the fixes to disable, such as `argv,signals`. Fixes that need those are disabled too. Case does not "
    "matter, and an unknown name gives a warning. Set it before `import cutlass`.",
)
CUDA = Variable(
    "CUTLASS_DSL_FIXED_CUDA",
    str,
    "`12` or `13` chooses the DSL's CUDA 12 or 13 build (its flavour), whatever the driver. The default is the newest "
    "installed build that the driver runs. Set it before `import cutlass`.",
)
LOG = Variable(
    "CUTLASS_DSL_FIXED_LOG",
    lambda text: text.lower() not in (*_NO, ""),
    "`1` prints each compile to stderr, and each line of the program that a fix changes or guards.",
)
GPU = Variable(
    "CUTLASS_DSL_FIXED_GPU",
    paths_in,
    "The GPUs to compile for, where this machine lacks them. Each is a model such as `h200-sxm`, or the path of a GPU "
    "file that `cutlass-dsl-fixed gpu` wrote. Separate several with `:`. It is read each time the GPU is asked about.",
)
CACHE = Variable(
    "CUTLASS_DSL_FIXED_CACHE",
    _one_of(
        {**dict.fromkeys(_NO, OFF), **dict.fromkeys((*_YES, ""), TRACED), DIRECT: DIRECT, VERIFY: VERIFY},
        "Use 0, 1, direct or verify.",
    ),
    "`0` disables the compile cache. With `1`, the default, a cache hit still runs the function's Python code (the "
    "trace), and skips the compiler. `direct` skips the trace too. `verify` always traces, and raises "
    "`CacheVerifyError` where `direct` would have given another result.",
)
CACHE_SIZE = Variable(
    "CUTLASS_DSL_FIXED_CACHE_SIZE",
    _size,
    "The size limit of the cache directory, such as `500M`. The default is `1G`. The least recently used entries are "
    "deleted first.",
)
CACHE_LAYERS = Variable(
    "CUTLASS_DSL_FIXED_CACHE_LAYERS",
    paths_in,
    "Read-only cache directories (layers) to search after your own, separated by `:`. Each is a directory that was "
    "filled as `CUTE_DSL_CACHE_DIR`.",
)
CACHE_REMOTE = Variable(
    "CUTLASS_DSL_FIXED_CACHE_REMOTE",
    str,
    "The URL of a remote cache that machines share: `redis://host`, `rediss://host` for TLS, or `s3://bucket/prefix`. "
    "It needs the extra `redis` or `s3`. Whoever can write to it can run code on every machine that uses it.",
)
CACHE_REMOTE_READ_ONLY = Variable(
    "CUTLASS_DSL_FIXED_CACHE_REMOTE_READ_ONLY",
    _one_of({**dict.fromkeys((*_NO, ""), False), **dict.fromkeys(_YES, True)}, "Use 0 or 1."),
    "With `1`, the process downloads from the remote cache and uploads nothing.",
)
CACHE_LOG = Variable(
    "CUTLASS_DSL_FIXED_CACHE_LOG",
    os.path.expanduser,
    "The path of a file that gets one line for each compile: its outcome, such as `hit` or `miss`, the function, the "
    "time and the reason.",
)
CACHE_ERRORS = Variable(
    "CUTLASS_DSL_FIXED_CACHE_ERRORS",
    os.path.expanduser,
    "The path of a file that gets the traceback of each unexpected error in the cache's own code, for a bug report. "
    "The compile goes on after such an error.",
)
CACHE_ON_MISS = Variable(
    "CUTLASS_DSL_FIXED_CACHE_ON_MISS",
    _one_of(
        {**dict.fromkeys(("", "0", "off", "compile")), WARN: WARN, "warning": WARN, ERROR: ERROR},
        "Use warn or error, or unset it.",
    ),
    "What happens on a cache miss. `warn` gives a warning and compiles, and `error` raises `CacheMissError` without "
    "compiling. By default the function is compiled in silence.",
)

# A convention that many programs share.
NO_COLOR = Variable("NO_COLOR", bool, "Any value takes the colour codes out of the DSL's errors and warnings.")

# NVIDIA's own.
ARCH = Variable(
    "CUTE_DSL_ARCH", str, "The GPU architecture to compile for, such as `sm_90a`. It is read at each compile."
)
LIBS = Variable(
    "CUTE_DSL_LIBS",
    str,
    "Shared libraries to load, separated by `:`. You need not name the DSL's runtime library. An entry that cannot be "
    "used is skipped with a warning. It is read once.",
)
CACHE_DIR = Variable(
    "CUTE_DSL_CACHE_DIR",
    str,
    "The compile cache is the directory `cutlass-dsl-fixed` in this one. The default is `$XDG_CACHE_HOME`, or else "
    "`~/.cache`.",
)
NO_CACHE = Variable(
    "CUTE_DSL_NO_CACHE",
    lambda text: text.lower() in _YES,
    "`1` disables the DSL's own caches, and the compile cache too.",
)
DISABLE_FILE_CACHING = Variable(
    "CUTE_DSL_DISABLE_FILE_CACHING",
    lambda text: text.lower() in _YES,
    "`1` disables the DSL's own disk cache, and the compile cache too.",
)
FILTER_STACKTRACE = Variable(
    "CUTE_DSL_FILTER_STACKTRACE",
    lambda text: text.lower() not in _NO,
    "`0` keeps the frames of the DSL and of this package in tracebacks.",
)
