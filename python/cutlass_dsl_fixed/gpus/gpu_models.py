"""The GPU files that ship with the package. Each was recorded on real hardware, and is named for its model."""

import os
import re

DIRECTORY = os.path.join(os.path.dirname(__file__), "models")


def files() -> dict[str, str]:
    """By the model's name."""
    import glob

    return {name[:-5]: os.path.join(DIRECTORY, name) for name in sorted(glob.glob("*.json", root_dir=DIRECTORY))}


def file_of(model: str) -> str | None:
    """model: such as h200-sxm or H200_SXM, or the name that nvidia-smi shows."""
    import json

    shipped, wanted = files(), _spelled(model)
    if wanted in shipped:
        return shipped[wanted]
    for path in shipped.values():
        with open(path, "rb") as file:
            if _spelled(json.load(file)["name"]) == wanted:
                return path
    return None


def _spelled(model: str) -> str:
    return re.sub(r"[\s_-]+", "-", model.lower()).removeprefix("nvidia-")
