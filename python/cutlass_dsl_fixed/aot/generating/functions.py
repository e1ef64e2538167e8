"""Gather the images of each C function, and settle the one signature that serves them all."""

from ...cabi.c_parameters import Array, Kind, Struct, TensorList
from ...signature.parameters import Pointer, Scalar, Tensor
from ..errors import BuildError
from ..running.call import Argument
from ..running.image import Image, Job

FunctionImages = list[tuple[Job, Image]]  # The images of one function, the newest and most specific arch first.
Functions = dict[str, FunctionImages]


def functions_of(work: list[Job], images: dict[Job, Image | None]) -> Functions:
    """Group the images by C function. A function whose export gave None for every arch has none."""
    functions: Functions = {job.function: [] for job in work}
    for job in reversed(work):
        if image := images[job]:
            functions[job.function].append((job, image))
    faults = []
    for function, built in functions.items():
        if not _agree(signatures := passed_by_the_caller(built)):
            faults.append(f"{function}: the signatures differ between archs. Make them one, or make two exports.")
            for (job, _), arguments in reversed(list(zip(built, signatures, strict=True))):
                listed = ", ".join(
                    f"{each.parameter.name}: {description_of(each.parameter.kind)}" for each in arguments
                )
                faults.append(f"  {job}: ({listed})")
    if faults:
        raise BuildError("\n".join(faults))
    return functions


def passed_by_the_caller(built: FunctionImages) -> list[list[Argument]]:
    """For each image, the arguments that are C parameters. The library passes those that defaults give."""
    return [
        [each for each in image.arguments if each.preset is None and each.parameter.kind != Struct(())]
        for _, image in built
    ]


def _agree(signatures: list[list[Argument]]) -> bool:
    """Names may differ, but a keyword must not stand for one C parameter here and for another there."""
    kinds = {tuple(each.parameter.kind for each in arguments) for arguments in signatures}
    places = {
        (each.parameter.name, at) for arguments in signatures for at, each in enumerate(arguments) if each.is_keyword
    }
    return len(kinds) <= 1 and len(dict(places)) == len(places)


def description_of(kind: Kind | int) -> str:
    def listed(kinds: tuple[Kind | int, ...]) -> str:
        return f"({', '.join(map(description_of, kinds))})"

    match kind:
        case Scalar():
            return kind.dtype or kind.c_type
        case Pointer():
            return f"pointer to {kind.dtype}"
        case Tensor():
            return f"{kind.data.dtype} tensor of shape {listed(kind.shape)} and strides {listed(kind.stride)}"
        case TensorList() | Array():
            return listed(kind.elements)
        case Struct():
            return f"{{{', '.join(f'{field.name}: {description_of(field.kind)}' for field in kind.fields)}}}"
    return str(kind)
