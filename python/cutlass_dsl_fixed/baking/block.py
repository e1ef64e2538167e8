"""What is different within `with compile_only():`."""

import contextlib
import importlib
from collections.abc import Iterator

from ..gpus import arch_names, gpu_records
from ..gpus.target_gpu import named_record
from . import launches, pytorch, stand_ins


@contextlib.contextmanager
def compile_only() -> Iterator[None]:
    importlib.import_module("cutlass.cute")
    with stand_ins.shared(_changes()):
        yield


@contextlib.contextmanager
def _changes() -> Iterator[None]:
    records = gpu_records.read_named_files()
    with (
        stand_ins.in_place([*launches.stand_ins(), *(pytorch.stand_ins() if records else ())]),
        _detect_the_files_arch() if len(records) == 1 and not arch_names.stated() else contextlib.nullcontext(),
    ):
        yield


@contextlib.contextmanager
def _detect_the_files_arch() -> Iterator[None]:
    """Libraries choose their kernels by what PyTorch says, so the DSL must find the same GPU."""
    from cutlass.cutlass_dsl import CuTeDSL

    settings = CuTeDSL._get_dsl().envar
    before = getattr(settings, "_arch", None)
    settings._arch = arch = arch_names.Detected(arch_names.with_all_features(named_record().arch))
    try:
        yield
    finally:
        if settings._arch is arch:
            settings._arch = before
