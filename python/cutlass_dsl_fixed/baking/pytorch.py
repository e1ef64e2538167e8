"""PyTorch's answers about the GPU, from a GPU file. They describe a machine with one such GPU, which is idle."""

import importlib
import sys
import weakref
from collections.abc import Callable
from typing import Any

from ..gpus import arch_names
from ..gpus.gpu_records import MEMORY
from ..gpus.target_gpu import fact, named_record
from ..upstream import compilation, ownership
from .stand_ins import StandIn, always

# The fact behind each of `torch.cuda.get_device_properties()`.
_FACTS = {
    "multi_processor_count": "MULTIPROCESSOR_COUNT",
    "max_threads_per_block": "MAX_THREADS_PER_BLOCK",
    "max_threads_per_multi_processor": "MAX_THREADS_PER_MULTIPROCESSOR",
    "regs_per_multiprocessor": "MAX_REGISTERS_PER_MULTIPROCESSOR",
    "shared_memory_per_block": "MAX_SHARED_MEMORY_PER_BLOCK",
    "shared_memory_per_block_optin": "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN",
    "shared_memory_per_multiprocessor": "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR",
    "L2_cache_size": "L2_CACHE_SIZE",
    "warp_size": "WARP_SIZE",
    "clock_rate": "CLOCK_RATE",
    "memory_clock_rate": "MEMORY_CLOCK_RATE",
    "memory_bus_width": "GLOBAL_MEMORY_BUS_WIDTH",
    "is_integrated": "INTEGRATED",
    "is_multi_gpu_board": "MULTI_GPU_BOARD",
}


class DeviceProperties:
    """Each is looked up as it is read, so a file that lacks one fails only the program that needs it."""

    def __init__(self) -> None:
        # No fact has this name, so `direct` traces a function that asks PyTorch, as it does with a real GPU.
        compilation.note_read("gpu", "ASKED_OF_PYTORCH", 1)
        record = named_record()
        self.name, self._arch = record.name, record.arch
        self.major, self.minor = arch_names.capability(record.arch)

    @property
    def total_memory(self) -> int:
        return 1024 * fact(MEMORY, self._arch)

    def __getattr__(self, name: str) -> int:
        if name not in _FACTS:
            raise AttributeError(f"a GPU file does not give the device property {name!r}")
        return fact(_FACTS[name], self._arch)


class DefaultStream:
    cuda_stream = native_handle = stream_id = device_index = 0

    def __init__(self, device: Any) -> None:
        self.device = device

    def synchronize(self, *_: Any) -> None:
        """Nothing was launched, so there is nothing to wait for."""

    wait_stream = wait_event = synchronize


class Addresses:
    """Every fake tensor lies at 0. FlashInfer would see them overlap, and choose another kernel than for real ones."""

    _ALIGNMENT = 512  # Of PyTorch's allocator for the GPU.

    def __init__(self) -> None:
        self._starts: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._free = 1 << 46

    def __call__(self, original: Callable[..., int], tensor: Any) -> Any:
        if tensor.device.type != "cuda":  # A program might read from an address on the host.
            return original(tensor)
        if (storage := tensor.untyped_storage()) not in self._starts:
            self._starts[storage] = self._free
            self._free += (int(storage.nbytes()) // self._ALIGNMENT + 1) * self._ALIGNMENT
        return self._starts[storage] + tensor.storage_offset() * tensor.element_size()


def _except_to_pytorch(value: Any) -> Callable[..., Any]:
    """FakeTensorMode would start CUDA if it heard of a GPU."""

    def answer(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        is_pytorch = ownership.of_file(sys._getframe(2).f_code.co_filename) is ownership.LIBRARY
        return original(*args, **kwargs) if is_pytorch else value

    return answer


def stand_ins() -> list[StandIn]:
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        return []
    stream, nothing = always(DefaultStream(torch.device("cuda", 0))), always(None)
    of_the_machine = {
        "is_available": _except_to_pytorch(True),
        "device_count": _except_to_pytorch(1),
        "current_stream": stream,
        "synchronize": nothing,
    }
    of_cuda = {
        # PyTorch's `get_device_capability` and `get_device_name` ask this one.
        "get_device_properties": lambda *args, **kwargs: DeviceProperties(),
        "is_bf16_supported": lambda *args, **kwargs: DeviceProperties().major >= 8,
        "mem_get_info": lambda *args, **kwargs: (DeviceProperties().total_memory,) * 2,
        "current_device": always(0),
        "default_stream": stream,
        "is_current_stream_capturing": always(False),
        "set_device": nothing,
        "init": nothing,
    }
    of_any_accelerator = {"current_device_index": always(0), "set_device_index": nothing}
    no_switch = {"__enter__": nothing, "__exit__": nothing}
    accelerator = getattr(torch, "accelerator", None)  # Older releases lack it, or parts of it.
    answers: list[tuple[Any, dict[str, Callable[..., Any]]]] = [
        (torch.cuda, of_the_machine | of_cuda),
        (torch.cuda.device, no_switch),
        (torch._C, {"_cuda_getCurrentRawStream": always(0)}),
        (importlib.import_module("torch._subclasses.fake_tensor").FakeTensor, {"data_ptr": Addresses()}),
        (accelerator, of_the_machine | of_any_accelerator),
        (getattr(accelerator, "device_index", None), no_switch),
    ]
    return [StandIn(owner, *each) for owner, named in answers for each in named.items() if hasattr(owner, each[0])]
