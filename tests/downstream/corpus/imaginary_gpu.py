"""Just enough of a GPU for libraries and scripts to reach their compiles. PyTorch's CPU tensors play the GPU's."""

import ctypes
import os
from contextlib import nullcontext
from types import SimpleNamespace
from unittest import mock

import cutlass.utils
import torch
from cuda.bindings import driver
from cutlass.cute import runtime
from cutlass.cutlass_dsl import CuTeDSL
from torch.overrides import TorchFunctionMode

NUM_SMS = 132
L2_BYTES = 50 << 20
DLPACK_CUDA = 2
ALIGNMENT = 256  # Of what CUDA allocates. On the CPU, PyTorch promises 64 bytes.


def install(arch):
    """For the rest of this process. Call it before a library is imported, since some read the arch then."""
    capability = divmod(int(arch.removeprefix("sm_").rstrip("a")), 10)
    os.environ.update(
        dict.fromkeys(["CUTE_DSL_ARCH", "FLASH_ATTENTION_ARCH", "QUACK_ARCH"], arch),
        FLASH_ATTENTION_NUM_SMS=str(NUM_SMS),
        FLASHINFER_CUDA_ARCH_LIST="{}.{}a".format(*capability),
        QUACK_CACHE_ENABLED="0",
        B12X_COMPILE_DISK_CACHE="0",
        FLASHINFER_CUTE_DSL_DISABLE_CACHE="1",
    )
    CuTeDSL._get_dsl().envar.arch = arch
    _answer_for_the_dsl()
    _answer_for_pytorch(capability)
    _move_tensors_to_the_cpu()


def _answer(owner, **answers):
    for name, answer in answers.items():
        setattr(owner, name, lambda *_, _answer=answer, **__: _answer)


def _answer_for_the_dsl():
    hardware = cutlass.utils.HardwareInfo
    _answer(hardware, __init__=None, get_device_multiprocessor_count=NUM_SMS, get_l2_cache_size_in_bytes=L2_BYTES)
    hardware.get_max_active_clusters = lambda self, cluster_size, *_, **__: NUM_SMS // cluster_size
    _answer(cutlass.cuda, initialize_cuda_context=None)
    _answer(driver, cuInit=(driver.CUresult.CUDA_SUCCESS,), cuDeviceGetCount=(driver.CUresult.CUDA_SUCCESS, 1))


def _answer_for_pytorch(capability):
    properties = SimpleNamespace(
        name="imaginary",
        major=capability[0],
        minor=capability[1],
        multi_processor_count=NUM_SMS,
        max_threads_per_multi_processor=2048,
        shared_memory_per_block_optin=227 << 10,
        shared_memory_per_multiprocessor=228 << 10,
        L2_cache_size=L2_BYTES,
        total_memory=80 << 30,
    )
    stream = mock.MagicMock(cuda_stream=0)
    _answer(torch.cuda, is_available=True, device_count=1, current_device=0, is_current_stream_capturing=False)
    _answer(torch.cuda, get_device_capability=capability, get_device_properties=properties, get_device_name="imaginary")
    _answer(torch.cuda, current_stream=stream, default_stream=stream)
    _answer(torch.cuda, init=None, set_device=None, synchronize=None, empty_cache=None)
    torch.cuda.device = nullcontext
    torch.cuda.Stream = type("Stream", (), {"cuda_stream": 0, "synchronize": lambda self: None})
    torch.cuda.Event = mock.MagicMock()


class _OnTheCpu(TorchFunctionMode):
    # No trace depends on a tensor's contents, and drawing those of a large one takes longer than the trace.
    RANDOM_FILLS = (torch.Tensor.random_, torch.Tensor.uniform_, torch.Tensor.normal_)
    ALLOCATIONS = (torch.empty, torch.empty_like, torch.zeros, torch.zeros_like, torch.Tensor.to)

    def __torch_function__(self, function, types, args=(), kwargs=None):
        def moved(value):
            return "cpu" if isinstance(value, str | torch.device) and str(value).startswith("cuda") else value

        if function is torch.device:
            return function(*args, **kwargs or {})
        if function is torch.Tensor.cuda or function in self.RANDOM_FILLS:
            return args[0]
        result = function(*map(moved, args), **{name: moved(value) for name, value in (kwargs or {}).items()})
        if function in self.ALLOCATIONS and result.data_ptr() % ALIGNMENT:
            _realign(result)
        return result


def _realign(tensor):
    old = tensor.untyped_storage()
    padded = torch.UntypedStorage(old.nbytes() + ALIGNMENT)
    start = -padded.data_ptr() % ALIGNMENT
    new = padded[start : start + old.nbytes()].copy_(old)
    tensor.data = tensor.new_empty(0).set_(new, tensor.storage_offset(), tensor.shape, tensor.stride())


def _move_tensors_to_the_cpu():
    _OnTheCpu().__enter__()
    torch.Tensor.is_cuda = True
    pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    pointer_in = pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))
    initialise = runtime._Tensor.__init__

    def in_global_memory(self, *args, **kwargs):
        initialise(self, *args, **kwargs)
        # A DLTensor starts with its data pointer, and its device's type follows.
        device_type = pointer_in(self._dlpack_data, b"dltensor") + ctypes.sizeof(ctypes.c_void_p)
        ctypes.c_int32.from_address(device_type).value = DLPACK_CUDA

    runtime._Tensor.__init__ = in_global_memory


def answer_for_any_accelerator():
    """For a library that asks `torch.accelerator` in place of `torch.cuda`."""
    _answer(torch.accelerator, current_device_index=0, current_stream=torch.cuda.current_stream())
    _answer(torch.accelerator, set_device_index=None, synchronize=None, empty_cache=None)
    torch.accelerator.device_index = nullcontext


def name_the_gpu_as_each_tensors_device():
    """For a library that checks `tensor.device`."""
    torch.Tensor.device = torch.device("cuda", 0)


def tell_libraries(library):
    """For a library that asks the driver itself, once it is imported."""
    if library == "cudnn":
        from cudnn import _device
        from cudnn.frost import device

        _answer(_device, _driver=None)
        _answer(device, ambient_device=0)
        _device.DeviceInfo.sm_count = NUM_SMS
        _device.DeviceInfo.compute_capability = torch.cuda.get_device_capability()
