"""Print, as JSON, the public names of the DSL that this Python has installed. make_removed_names.py compares them."""

import ast
import contextlib
import importlib
import inspect
import json
import re
import sys
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any


def public_modules() -> dict[str, Path]:
    package = Path(importlib.import_module("cutlass").__path__[0])
    files = {
        ".".join(["cutlass", *file.relative_to(package).with_suffix("").parts]): file for file in package.rglob("*.py")
    }
    modules = {name.removesuffix(".__init__"): file for name, file in files.items()}
    return {name: modules[name] for name in sorted(modules) if "._" not in name}


def names_in(place: str, file: Path, asked: list[str]) -> dict[str, Any]:
    try:
        module = importlib.import_module(place)
    except Exception:  # It needs a library that is not installed, such as PyTorch. Its text has to do.
        tree = ast.parse(file.read_bytes())
        defined = {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        imported = {node.asname or node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
        return {name: {"is_public": name in defined, "advice": []} for name in defined | imported}
    names = {*dir(module), *getattr(module, "__all__", ()), *asked}
    return {name: describe(module, name, getattr(module, name)) for name in names if hasattr(module, name)}


def describe(module: ModuleType, name: str, value: Any) -> dict[str, Any]:
    home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
    is_constant = isinstance(value, int | float | str | dict | list | tuple | set) and name != "TYPE_CHECKING"
    is_the_dsls = str(home).partition(".")[0] == "cutlass"
    is_offered = name in getattr(module, "__all__", ())
    # What a module imports for its own use is no part of its interface. What a package imports is.
    is_passed_on = hasattr(module, "__path__") and (is_the_dsls or is_constant)
    facts = {"is_public": is_offered or is_passed_on or home == module.__name__ or is_constant, "advice": advice(value)}
    if inspect.isclass(value) and home == module.__name__ and value.__name__ == name:
        members = [each for each in {*dir(value), *vars(value)} if not each.startswith("_")]
        facts["members"] = {each: advice(inspect.getattr_static(value, each, None)) for each in members}
    return facts


def advice(value: Any) -> list[str]:
    """The names in a notice of deprecation, which may say what to use instead."""
    notice = getattr(getattr(value, "fget", value), "__deprecated__", None)
    return re.findall(r"\w+(?:\.\w+)*", notice) if isinstance(notice, str) else []


def main() -> None:
    asked = json.load(sys.stdin)  # By module, names to try too, since `dir` omits what a `__getattr__` serves.
    names: dict[str, Any] = {}
    with contextlib.redirect_stdout(sys.stderr), warnings.catch_warnings(record=True):
        for place, file in public_modules().items():
            found = names_in(place, file, asked.get(place, []))
            names[place] = {name: facts for name, facts in found.items() if not name.startswith("_")}
    json.dump(names, sys.stdout)


if __name__ == "__main__":
    main()
