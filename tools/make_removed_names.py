"""Record which public names each release of the DSL removed, and what took their place.

python tools/make_removed_names.py      # Needs uv, which installs each release in turn. Takes a few minutes.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "python"))

from cutlass_dsl_fixed.wheels.releases import RELEASES  # noqa: E402

TABLE = ROOT / "python/CuTeDSL/cutlass/_fixes/process/removed_names/removed_names.json"
UNSUPPORTED = ("4.4.0", "4.4.1", "4.4.2", "4.5.0", "4.5.1", "4.5.2", "4.5.3")
# By the name that went, where the comparison shows nothing or misleads.
REPLACEMENTS = {
    "ProxyKind": 'a string such as "async.shared"',
    "SharedSpace": 'the string "cta" or "cluster"',
    "Tcgen05WaitKind": 'the string "load" or "store"',
    "RoundingModeKind": 'a string such as "rn"',
    "ReduxKind": 'a string such as "max"',
    "AtomicOpKind": "a function such as cutlass.cute.arch.atomic_add",
    "SetMaxRegisterAction": "cutlass.cute.arch.setmaxregister_increase or setmaxregister_decrease",
    "MmaTraits": "cutlass.cute.nvgpu.tcgen05.mma.Sm100MmaTraits",
    "arch": "cutlass.base_dsl.arch",
    "Tensor": "cutlass.cute.Tensor",
    "address_space": "cutlass.AddressSpace",
    "mapa": "cutlass.cute.arch.map_dsmem_ptr",
    "OpError": "cutlass.base_dsl.DSLUserCodeError",
    "cp_async_shared_global": "cutlass.experimental.primitives.cp_async_shared_global",
}

Names = dict[str, dict[str, Any]]  # By module and name, what public_names.py says of it.


def names_of(release: str, asked: dict[str, list[str]]) -> Names:
    with tempfile.TemporaryDirectory() as folder:
        python = f"{folder}/bin/python"
        subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, folder], check=True)
        packages = [f"nvidia-cutlass-dsl=={release}", "apache-tvm-ffi", "numpy"]
        subprocess.run(["uv", "pip", "install", "--quiet", "--python", python, *packages], check=True)
        variables = {name: value for name, value in os.environ.items() if not name.startswith(("CUTE_", "PYTHON"))}
        command = [python, str(ROOT / "tools/public_names.py")]
        names: Names = json.loads(subprocess.check_output(command, input=json.dumps(asked), text=True, env=variables))
    return names


def removed(before: Names, after: Names) -> Iterator[tuple[str, str, list[str]]]:
    """The place, which is a module or "module:Class", the name, and the names in its notice of deprecation."""
    for module in before.keys() - after.keys():
        parent, _, name = module.rpartition(".")
        if parent in after and name not in after[parent]:
            yield parent, name, []
    for module in before.keys() & after.keys():
        for name, facts in before[module].items():
            if name not in after[module]:
                if facts["is_public"] and f"{module}.{name}" not in after:
                    yield module, name, facts["advice"]
            elif "members" in facts and "members" in after[module][name]:
                for member in facts["members"].keys() - after[module][name]["members"].keys():
                    yield f"{module}:{name}", member, facts["members"][member]


def replacement(place: str, name: str, advice: list[str], later: list[Names]) -> str:
    """What its notice of deprecation named, or else the same name elsewhere. Every later release must have it."""
    if name in REPLACEMENTS:
        return REPLACEMENTS[name]
    module, _, class_name = place.partition(":")
    advised = [word.rpartition(".")[2] for word in advice if "_" in word or "." in word]
    if class_name:
        members = later[0][module][class_name]["members"]
        return next((f"{class_name}.{each}" for each in advised if each in members), "")
    for wanted in [*advised, name]:
        homes = [
            home for home in later[0] if all(names.get(home, {}).get(wanted, {}).get("is_public") for names in later)
        ]
        # The experimental modules have functions of their own under the names of others.
        homes = [home for home in homes if "experimental" not in home or "experimental" in module]
        if homes:
            return f"{min(homes, key=lambda home: (home.count('.'), len(home), home))}.{wanted}"
    return ""


def table_of(by_release: dict[str, Names]) -> dict[str, dict[str, dict[str, str]]]:
    """By place, name and the release that removed it, the replacement or ""."""
    table: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    releases = list(by_release)
    for before, release in itertools.pairwise(releases):
        later = [by_release[each] for each in releases[releases.index(release) :]]
        for place, name, advice in removed(by_release[before], by_release[release]):
            table[place][name][release] = replacement(place, name, advice, later)
    return table


def main() -> None:
    by_release, asked = {}, dict[str, list[str]]()
    for release in UNSUPPORTED + RELEASES:
        by_release[release] = names = names_of(release, asked)
        asked |= {module: sorted({*asked.get(module, ()), *found}) for module, found in names.items()}
    rows = (
        f"{json.dumps(place)}: {json.dumps(names, sort_keys=True)}" for place, names in table_of(by_release).items()
    )
    TABLE.write_text("{\n" + ",\n".join(sorted(rows)) + "\n}\n")


if __name__ == "__main__":
    main()
