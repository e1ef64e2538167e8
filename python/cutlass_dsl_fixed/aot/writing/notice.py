"""The notice that says whose each file of the output folder is."""

from ...wheels.linking import SHARED_RUNTIME, STATIC_RUNTIME
from ..request import Request
from .output import MARK, notice_name, sha256

_DSL_TERMS = """\
NVIDIA's licence for the CuTe DSL is the file licenses/LICENSE in the .dist-info directory of each of its wheels, and is
at https://docs.nvidia.com/cutlass/latest/media/docs/pythonDSL/license.html
Its section 1.1 grants the distribution of the DSL's Python files and names no binary one. Section 2.2 restricts passing
on any other part, and section 3 says who may have it within an organisation. Section 2.11 concerns compiled output."""
_CUDA_TERMS = """\
The CUDA Toolkit's licence is at https://docs.nvidia.com/cuda/eula/index.html
Its Attachment A lists the CUDA runtime among the files that may be distributed, on conditions that it states."""


def notice(request: Request, files: list[str], release: str, flavour: int | None) -> str:
    library, cudart = request.library, f"libcudart.so.{flavour}"
    libraries = [f"lib{library}.a", f"lib{library}.static.a", f"lib{library}.so"]
    copies = {
        STATIC_RUNTIME: f"The CuTe DSL's static runtime, from nvidia-cutlass-dsl-libs-cu{flavour} {release}.",
        cudart: "The CUDA runtime, from the toolkit of the machine that ran the build.",
    }
    texts = [name for name in files if name not in libraries and name not in copies]
    sections = [
        f"{MARK} It says where each file came from, and is not legal advice.",
        "Generated from your spec by cutlass-dsl-fixed (BSD-3-Clause), with nothing of NVIDIA's:\n"
        f"  {' '.join([*texts, f'{library}.manifest.json', notice_name(library)])}",
        f"Your kernels, as NVIDIA's CuTe DSL {release} compiled them, and the dispatcher of cutlass-dsl-fixed:\n"
        f"  {' '.join(libraries)}\n"
        "Kernels that you took from a library remain under that library's terms.",
    ]
    if request.shared_runtime:
        sections.append(
            "This build put no file of NVIDIA's in the directory, and no runtime of theirs in the libraries. They\n"
            f"need NVIDIA's {SHARED_RUNTIME}, which comes with nvidia-cutlass-dsl-libs-cu{flavour} {release}."
        )
    else:
        # If the manifest is lost, the next build recognises these copies by the digests here.
        listed = [f"  {sha256(request.scratch / name)}  {name}\n    {copies[name]}" for name in copies if name in files]
        sections += [
            "\n".join(["NVIDIA's, copied unchanged, each after its SHA-256:", *listed]),
            f"lib{library}.so also holds code of NVIDIA's {STATIC_RUNTIME}. So does whatever is\n"
            "linked with that file, such as the library that cutlass_dsl_add_library makes in CMake.\n"
            "With `--runtime shared`, neither the directory nor the libraries hold NVIDIA's runtimes.",
        ]
    sections += [_DSL_TERMS, _CUDA_TERMS] if cudart in files else [_DSL_TERMS]
    return "\n\n".join(sections) + "\n"
