"""The facts of one GPU as `cutlass-dsl-fixed gpu` writes them, and the files that hold them."""

import os
import re
import stat
from typing import NamedTuple

from ..settings import GPU
from . import gpu_models
from .arch_names import capability

COMMAND = "cutlass-dsl-fixed gpu"
FORMAT = 1
CLUSTERS = "MAX_ACTIVE_CLUSTERS_OF_"
MEMORY = "TOTAL_MEMORY_KIB"  # Older files lack it. In KiB, so that it fits in 32 bits as every fact does.
CLUSTER_SIZES = range(1, 33)
MOST_BYTES = 256 * 1024  # A real file has about 8 KiB.
MOST_MULTIPROCESSORS = 4096
_C_INT = range(-(2**31), 2**31)  # What the driver answers with.
_NEVER_ZERO = re.compile(
    r"L2_CACHE_SIZE|WARP_SIZE|TOTAL_\w+|MAX_(BLOCK|GRID)_DIM_.|MAX_(THREADS|BLOCKS|REGISTERS|SHARED_MEMORY)_PER_\w+"
)


class UnknownGpuError(RuntimeError):
    """A RuntimeError, since that is what callers of HardwareInfo catch where there is no GPU."""


class Record(NamedTuple):
    name: str
    arch: str
    # A device attribute by its name in CUdevice_attribute, less the prefix, MEMORY, or CLUSTERS and a cluster's size.
    facts: dict[str, int]

    def to_json(self) -> str:
        import json

        return json.dumps({"format": FORMAT, **self._asdict()}, indent=2)

    @classmethod
    def from_json(cls, text: bytes) -> "Record":
        import json

        fields = json.loads(text)
        if not isinstance(fields, dict) or "format" not in fields:
            raise ValueError("it holds no record of a GPU")
        if fields["format"] != FORMAT:
            raise ValueError(f"it has format {fields['format']!r}, and this cutlass-dsl-fixed reads {FORMAT}")
        arch, facts = fields.get("arch"), fields.get("facts")
        if not isinstance(arch, str) or capability(arch) == (0, 0):
            raise ValueError("it names no arch")
        if not isinstance(facts, dict) or any(type(value) is not int for value in facts.values()):
            raise ValueError("its facts are not all whole numbers")
        return cls(str(fields.get("name", "")), arch, facts)


def _possible_values(name: str) -> range:
    if name == "MULTIPROCESSOR_COUNT":
        return range(1, MOST_MULTIPROCESSORS + 1)
    if name.startswith(CLUSTERS):  # A large cluster may not fit at all. A multiprocessor holds up to 32 blocks.
        return range(1 if name == f"{CLUSTERS}1" else 0, 32 * MOST_MULTIPROCESSORS + 1)
    return range(1, _C_INT.stop) if _NEVER_ZERO.fullmatch(name) else _C_INT


def read_named_files() -> dict[str, Record]:
    """By path, one for each arch."""
    by_capability: dict[tuple[int, int], tuple[str, Record]] = {}
    for named in GPU.get():
        path = named if os.path.isfile(named) else gpu_models.file_of(named) or named
        record = _read(path)
        first_path, first = by_capability.setdefault(capability(record.arch), (path, record))
        if first != record:
            raise UnknownGpuError(f"{GPU} names two files for {record.arch}: {first_path} and {path}. Keep one.")
    return dict(by_capability.values())


def _read(path: str) -> Record:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):  # Opening a pipe could wait for ever.
            raise ValueError("it is not a regular file")
        with open(path, "rb") as file:
            text = file.read(MOST_BYTES + 1)
        if len(text) > MOST_BYTES:
            raise ValueError(f"it is over {MOST_BYTES // 1024} KiB")
        record = Record.from_json(text)
        for name, value in record.facts.items():
            if value not in _possible_values(name):
                raise ValueError(f"no GPU has a {name} of {value}")
        return record
    except FileNotFoundError:
        fault = "is missing"
        if os.sep not in path:
            fault += f" and is no known model either (those are: {', '.join(gpu_models.files()) or 'none'})"
    except OSError as error:
        fault = f"cannot be read ({error.strerror})"
    except (ValueError, RecursionError) as error:
        fault = f"is damaged or not ours ({error})"
    raise UnknownGpuError(f"{GPU} names {path}, which {fault}. `{COMMAND} > FILE` on the GPU's machine writes it.")
