"""Whether a release that we do not know still has the code that the fixes rely on.

A wrapper reads private attributes of objects from all over the DSL, so the file of its target says too little. Every
fix relies on the whole core, and on a library on top of it only if it has a target there.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path

# By release, the digest of each module or package directly under `cutlass`. tools/make_digests.py writes it.
TABLE = Path(__file__).with_name("digests.json")
LIBRARIES = frozenset(f"cutlass.{name}" for name in ("experimental", "jax", "pipeline", "testing", "torch", "utils"))

_VERSION = re.compile(rb"^__version__ = .*", re.MULTILINE)


def digests_of(package: str) -> dict[str, str]:
    """package: the folder of a `cutlass`. Its version number does not count."""
    found: dict[str, bytes] = {}
    for file in sorted(Path(package).rglob("*.py")):
        if file.name.startswith("_cutlass_ir_version_"):  # Each flavour that is installed adds one.
            continue
        path = file.relative_to(package)
        module = f"cutlass.{path.parts[0]}".removesuffix(".py").removesuffix(".__init__")
        text = _VERSION.sub(b"", file.read_bytes()) if module == "cutlass" else file.read_bytes()
        found[module] = hashlib.sha256(found.get(module, b"") + bytes(path) + b"\0" + text).digest()
    return {module: digest.hex()[:16] for module, digest in found.items()}


def changed_since(release: str, package: str) -> set[str]:
    then, now = json.loads(TABLE.read_bytes())[release], digests_of(package)
    return {module for module in then if now.get(module) != then[module]}


def relied_on(changed: set[str], target_modules: Iterable[str]) -> list[str]:
    """Those of the changed that matter to a fix with targets in these modules."""
    own = {".".join(module.split(".")[:2]) for module in target_modules}
    return sorted(changed - (LIBRARIES - own))
