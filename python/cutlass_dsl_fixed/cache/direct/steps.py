"""The inputs that a trace meets on its way. The recorder and the look-up describe each in the same way, here.

A step is plain data: its kind, and then numbers and names. The numbers are those of the fingerprint.
"""

import builtins
import functools
import os
import re
import sys
from types import FunctionType, ModuleType
from typing import Any

from ...upstream import ownership
from ...upstream.patches import ABSENT
from ...upstream.source_code import code_in
from ...util.file_digests import file_digest
from .. import jit_functions
from ..loaded import dsl_objects
from . import NotFingerprintable, code_objects, installed, memos, values
from .fingerprint import Fingerprint

Step = tuple[Any, ...]

RUN, GLOBAL, ATTRIBUTE, IMPORT, ENVIRONMENT, GPU, FILE = "run global attribute import environment gpu file".split()  # noqa: SIM905
MEMO, MEMO_ENTRIES, DECLARATIONS, EXAMPLES, PLACES, ARCH = "memo entries declarations examples places arch".split()  # noqa: SIM905
PATCHES, TABLE = "patches", "table"
IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
BUILTINS = vars(builtins)
_import = builtins.__import__


def take(fingerprint: Fingerprint, step: Step) -> str:
    """Describes the input as it is now, and returns the digest of that."""
    fingerprint.within = step
    describe(fingerprint, step)
    return fingerprint.cut()


def describe(fingerprint: Fingerprint, step: Step) -> None:
    """As part of another input."""
    _DESCRIBERS[step[0]](fingerprint, *step[1:])


def label(fingerprint: Fingerprint, step: Step | str) -> str:
    """The input in the user's words."""
    if isinstance(step, str):
        return step
    kind, *parts = step
    if kind == RUN:
        return f"the function {fingerprint.objects[parts[0]].__qualname__}"
    if kind == GLOBAL:
        return f"the global {parts[1]} of {fingerprint.scopes[parts[0]].get('__name__')}"
    if kind == ATTRIBUTE:
        return f"{vars(fingerprint.objects[parts[0]]).get('__name__')}.{parts[1]}"
    if kind == TABLE:
        return f"{fingerprint.objects[parts[0]].__qualname__}.{parts[1]}"
    if kind in (MEMO, MEMO_ENTRIES):
        return f"the lru_cache of {getattr(fingerprint.objects[parts[0]], '__qualname__', 'a function')}"
    return _LABELS[kind].format(*parts)


def _describe_a_run(fingerprint: Fingerprint, number: int, source_lines: int) -> None:
    """source_lines: how many the function has, if what runs is the DSL's rewriting of those."""
    function = fingerprint.objects[number]
    fingerprint.ran.append(function)
    code = jit_functions.original_code(function)
    fingerprint.add(code_objects.digest(code))
    if source_lines:
        is_as_written = bool(vars(function).get("_preprocessed")) and not jit_functions.was_preprocessed(function)
        fingerprint.add(f"{is_as_written} {jit_functions.source_of(function, source_lines)}")
    fingerprint.describe(jit_functions.dsl_of(function))
    if function.__closure__:
        fingerprint.describe(fingerprint.read(_closure_of, function))
    _describe_the_declaration(fingerprint, function)


def _closure_of(function: FunctionType) -> tuple[Any, ...]:
    return (*map(values.contents_of, function.__closure__ or ()),)


def _defaults_of(function: FunctionType) -> tuple[Any, ...] | None:
    keywords = function.__kwdefaults__
    return (
        (function.__defaults__, *keywords.items()) if keywords else function.__defaults__ and (function.__defaults__,)
    )


def _describe_the_declaration(fingerprint: Fingerprint, function: FunctionType) -> None:
    fingerprint.describe(_defaults_of(function))
    fingerprint.describe_members(fingerprint.read(values.annotations_of, function), True)


def _describe_all_declarations(fingerprint: Fingerprint, with_code: bool) -> None:
    ran = {*map(id, fingerprint.ran)}
    fingerprint.describe(tuple(each.__doc__ for each in fingerprint.objects if type(each) is property))
    for function in [*fingerprint.functions]:
        fingerprint.describe(function.__doc__)
        if id(function) not in ran:
            code = jit_functions.original_code(function)
            fingerprint.add(code_objects.digest(code) if with_code else code_objects.parameters_of(code))
            _describe_the_declaration(fingerprint, function)


def global_named(place: tuple[dict[str, Any], str]) -> Any:
    scope, name = place
    return scope[name] if name in scope else BUILTINS.get(name, ABSENT)


def _describe_a_global(fingerprint: Fingerprint, number: int, name: str) -> None:
    fingerprint.describe(fingerprint.read(global_named, (fingerprint.scopes[number], name)))


def attribute_named(place: tuple[ModuleType, str]) -> Any:
    return vars(place[0]).get(place[1], ABSENT)


def _computed_attribute(place: tuple[ModuleType, str]) -> Any:
    return getattr(*place, ABSENT)


def _describe_an_attribute(fingerprint: Fingerprint, number: int, name: str) -> None:
    module = fingerprint.objects[number]
    if ownership.of_namespace(vars(module)) is ownership.LIBRARY:
        value = getattr(module, name, ABSENT)  # Libraries load some of their parts on first use.
        # PyTorch's flags are properties of a module's class, which its dictionary does not show.
        is_plain = values.kind_of_module(module) is ModuleType
        is_stored = is_plain and (name in vars(module) or "__getattr__" not in vars(module))
        fingerprint.read(attribute_named if is_stored else _computed_attribute, (module, name))
    else:
        value = fingerprint.read(attribute_named, (module, name))
        fingerprint.describe(values.kind_of_module(module))
        if value is ABSENT:  # `from package import name` then looks for a module that is still being imported.
            submodule = fingerprint.read(sys.modules.get, f"{vars(module).get('__name__')}.{name}")
            value = (ABSENT, fingerprint.read(attribute_named, (module, "__getattr__")), submodule)
    fingerprint.describe(value)


def _describe_an_import(fingerprint: Fingerprint, number: int, name: str, names: tuple[str, ...], level: int) -> None:
    """It imports, as the trace would. A record cannot make it import what the program's own code does not name."""
    if name and name not in sys.modules:
        codes = (code for each in fingerprint.ran for code in code_in(jit_functions.original_code(each)))
        if not any(name in code.co_names for code in codes):
            raise NotFingerprintable(f"it imports {name} by a computed name")
    try:
        module = _import(name, fingerprint.scopes[number], None, names, level)
    except ImportError as error:
        describe_a_failed_import(fingerprint, error)
    else:
        fingerprint.describe(module)
        fingerprint.read(sys.modules.get, vars(module).get("__name__"))


def describe_a_failed_import(fingerprint: Fingerprint, error: ImportError) -> None:
    fingerprint.add(f"{type(error).__name__} {error.name}")
    fingerprint.can_be_guarded = False  # Only another attempt can tell whether it still fails.


def _fact_of_the_gpu(place: tuple[str, str]) -> Any:
    from ...gpus.gpu_records import UnknownGpuError
    from ...gpus.target_gpu import fact

    try:
        return fact(*place)
    except UnknownGpuError:
        return None


def _digest_of_a_file(path: str) -> bytes | None:
    return file_digest(path) if os.path.isfile(path) else None


def _describe_by(read: Any, fingerprint: Fingerprint, *source: Any) -> None:
    fingerprint.add(repr(fingerprint.read(read, source if source[1:] else source[0])))


def _describe_a_memo(fingerprint: Fingerprint, number: int) -> None:
    fingerprint.describe(fingerprint.read(memos.contents_of, fingerprint.objects[number]))


def _describe_entries(fingerprint: Fingerprint, number: int, needed: memos.Entries, computed: memos.Entries) -> None:
    _describe_by(memos.agrees, fingerprint, fingerprint.objects[number], needed, computed)


def _describe_examples(fingerprint: Fingerprint, with_addresses: bool) -> None:
    for each in fingerprint.examples:
        is_a_tensor = hasattr(type(each), "stride")
        fingerprint.add(repr((each.shape, each.stride) if is_a_tensor else ()))
        if with_addresses:
            fingerprint.add(repr(each.data_ptr if is_a_tensor else each._pointer))


def _describe_places(fingerprint: Fingerprint) -> None:
    for each in fingerprint.ran:
        fingerprint.add(
            f"{code_objects.places(jit_functions.original_code(each))} {vars(each).get('_decorator_location')}"
        )


def _describe_the_default_arch(fingerprint: Fingerprint) -> None:
    fingerprint.add(str(dsl_objects()[0].envar.arch))


def _describe_the_patches(fingerprint: Fingerprint, package: str) -> None:
    within = (each for each in fingerprint.patches if installed.optional_package_of(each.place) == package)
    fingerprint.describe(tuple(map(tuple, within)))


def _describe_a_table(fingerprint: Fingerprint, number: int, name: str) -> None:
    fingerprint.describe(vars(fingerprint.objects[number]).get(name))


# Readings of the machine, which no trace changes and which are slow to repeat.
OF_THE_MACHINE = (_fact_of_the_gpu, _digest_of_a_file)
_DESCRIBERS: dict[str, Any] = {
    RUN: _describe_a_run,
    GLOBAL: _describe_a_global,
    ATTRIBUTE: _describe_an_attribute,
    IMPORT: _describe_an_import,
    ENVIRONMENT: functools.partial(_describe_by, os.getenv),
    GPU: functools.partial(_describe_by, _fact_of_the_gpu),
    FILE: functools.partial(_describe_by, _digest_of_a_file),
    MEMO: _describe_a_memo,
    MEMO_ENTRIES: _describe_entries,
    DECLARATIONS: _describe_all_declarations,
    EXAMPLES: _describe_examples,
    PLACES: _describe_places,
    ARCH: _describe_the_default_arch,
    PATCHES: _describe_the_patches,
    TABLE: _describe_a_table,
}
_LABELS = {
    IMPORT: "the import of {1}",
    ENVIRONMENT: "the variable {0}",
    GPU: "the GPU's {0}",
    FILE: "the file {0}",
    DECLARATIONS: "a function that it inspects",
    EXAMPLES: "an example tensor that it looks at",
    PLACES: "the place of its source",
    ARCH: "the DSL's default arch",
    PATCHES: "a patch to cutlass.experimental.{0}",
}
