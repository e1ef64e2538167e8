"""Under TVM-FFI, the manifest lists all that a caller must pass."""

import json
from pathlib import Path

from specs import build

SPEC = """
import dataclasses, typing
from cutlass import Constexpr, Int32, Int64, cute
from cutlass.base_dsl.tvm_ffi_builder import spec
from cutlass.cute import _tvm_ffi_args_spec_converter as converter
from cutlass_dsl_fixed import aot

def as_quack_does(value, name, annotation, context, first=converter._convert_single_arg, **more):
    if annotation == Constexpr[int]:
        return spec.ConstNone(name)
    return first(value, name, annotation, context, **more)

converter._convert_single_arg = as_quack_does

class Extras(typing.NamedTuple):
    bias: cute.Tensor | None = None

class Schedule(typing.NamedTuple):
    order: cute.Tensor | None
    extras: Extras
    swizzle: Constexpr[int]
    count: Int64

@dataclasses.dataclass(frozen=True)
class Options:
    scale: Int32
    limit: Int32 | None

@cute.jit
def launch(extras: Extras, schedule: Schedule, options: Options, pair, shape: cute.Shape):
    cute.printf("{}", schedule.count)

@aot.export
def f(arch):
    x = cute.runtime.make_fake_compact_tensor(Int32, (8,))
    return launch, (Extras(), Schedule(None, Extras(x), 8, 1), Options(Int32(1), None), (None, x), (4, Int32(1)))
"""


def outline(described):
    if "fields" in described:
        return {field["name"]: outline(field) for field in described["fields"]}
    if "items" in described:
        return [*map(outline, described["items"])]
    return described["dtype"] if described["kind"] == "scalar" else described["kind"]


def test_every_field_is_listed():
    Path("spec.py").write_text(SPEC)
    build("--tvm-ffi", archs="80")
    parameters = json.loads(Path("out/demo.manifest.json").read_text())["functions"]["demo_f"]["parameters"]
    assert outline({"fields": parameters}) == {
        "extras": {"bias": "none"},
        "schedule": {"order": "none", "extras": {"bias": "tensor"}, "swizzle": "none", "count": "Int64"},
        "options": {"scale": "Int32", "limit": "none"},
        "pair": {"0": "none", "1": "tensor"},
        "shape": ["Int32", "Int32"],
    }
