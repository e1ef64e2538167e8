"""Gather the images of each C function, and settle the one signature that serves them all."""

from ..cabi.c_parameters import Array, Kind, Pointer, Scalar, Struct, Tensor, TensorList
from .call import Argument
from .errors import BuildError
from .image import Image, Job

Built = list[tuple[Job, Image]]  # Best first.
Functions = dict[str, Built]


def functions_of(work: list[Job], images: dict[Job, Image | None]) -> Functions:
    """One whose export gave None for every arch has no images."""
    functions: Functions = {job.function: [] for job in work}
    for job in reversed(work):
        if image := images[job]:
            functions[job.function].append((job, image))
    faults = []
    for function, built in functions.items():
        if not _agree(signatures := passed_by_the_caller(built)):
            faults.append(f"{function}: the signatures differ between archs. Make them one, or make two exports.")
            for (job, _), arguments in reversed(list(zip(built, signatures, strict=True))):
                listed = ", ".join(f"{each.parameter.name}: {in_words(each.parameter.kind)}" for each in arguments)
                faults.append(f"  {job}: ({listed})")
    if faults:
        raise BuildError("\n".join(faults))
    return functions


def passed_by_the_caller(built: Built) -> list[list[Argument]]:
    """For each image. Presets are the library's to pass, but callers of a positional export may give defaults too."""
    whole = [[each for each in image.arguments if each.parameter.kind != Struct(())] for _, image in built]
    if all(image.is_positional for _, image in built) and _agree(whole):
        return whole
    return [[each for each in arguments if each.preset is None] for arguments in whole]


def _agree(signatures: list[list[Argument]]) -> bool:
    """Names may differ, but a keyword must not stand for one C parameter here and for another there."""
    kinds = {tuple(each.parameter.kind for each in arguments) for arguments in signatures}
    places = {
        (each.parameter.name, at) for arguments in signatures for at, each in enumerate(arguments) if each.is_keyword
    }
    return len(kinds) <= 1 and len(dict(places)) == len(places)


def in_words(kind: Kind | int) -> str:
    def listed(kinds: tuple[Kind | int, ...]) -> str:
        return f"({', '.join(map(in_words, kinds))})"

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
            return f"{{{', '.join(f'{field.name}: {in_words(field.kind)}' for field in kind.fields)}}}"
    return str(kind)
