"""Direct mode skips the trace where it can see all inputs, and never gives what another input gave."""

import ast
import contextlib
import functools
import os
import random
import re
import sys
from pathlib import Path
from subprocess import PIPE, Popen

import pytest

from cutlass_dsl_fixed.wheels.recorded_files import RecordedFile
from harness import fresh, run_python, script_for

_CASE = re.compile(r"^== (\w+) (.*)\n((?:(?!== ).*\n)*)", re.MULTILINE)
CASES = {
    f"{verb} {name}": text
    for verb, name, text in _CASE.findall(Path(__file__).with_name("direct_cases.txt").read_text())
}


def with_value(text, value):
    giving = "@cute.jit\ndef f(out):\n    out[0] = \\1"
    return re.sub(r"^-> (.*)", giving, re.sub(r"\bV\b", str(value), text), flags=re.MULTILINE)


def run_all(programs):
    """Each is a text, or a text and a level."""
    import cache_programs

    return [cache_programs.run(*[each] if isinstance(each, str) else each) for each in programs]


@pytest.fixture(scope="module")
def run_in_one_process():
    """All cases share a process, since its first compile costs more than ten others."""
    loop = "import cache_programs\nwhile True: print('\\nreturned', cache_programs.run(eval(input())), flush=True)"
    with contextlib.ExitStack() as stack:

        @functools.cache
        def child():
            """Started within a test, whose surroundings it gets."""
            process = stack.enter_context(Popen([sys.executable, "-c", loop], stdin=PIPE, stdout=PIPE, text=True))
            stack.callback(process.kill)
            return process

        def run(text):
            print(repr(text), file=child().stdin, flush=True)
            answer = next(line for line in child().stdout if line.startswith("returned "))
            return ast.literal_eval(answer.removeprefix("returned "))

        yield run


@pytest.mark.parametrize("name", CASES, ids=lambda name: re.sub(r"\W+", "_", name))
def test_a_way_into_a_trace(name, run_in_one_process):
    values, lines = zip(*(run_in_one_process(with_value(CASES[name], value)) for value in (1, 1, 2)), strict=True)
    assert values == (1, 1, 2), lines
    assert re.match("direct " if name.startswith("follows") else "hit .*traced, as", lines[1]), lines


def test_an_example_value_counts_wherever_the_dsl_takes_it_as_a_constant():
    """The function gives the example where that is a constant, and otherwise 9."""
    numbers = ["", ": int", ": Int32", ": object", ": cute.Shape"]
    groups = ["", ": tuple[int, ...]", ": cute.Tile", ": typing.Optional[cute.Shape]", ": tuple[Constexpr, ...]"]
    shapes = [(each, "V", "n") for each in numbers] + [(each, "(V, None)", "n[0]") for each in groups]
    shapes += [(": bool", "V == 2", "n"), ("", "V == 2", "n"), (": float", "V / 1", "n")]
    texts = [
        f"@cute.jit\ndef f(out, n{annotation}):\n    "
        f"out[0] = int({number}) if cutlass.const_expr(type({number}) in (int, bool, float)) else 9\n"
        f"ARGUMENTS = CALL = [{example}]"
        for annotation, example, number in shapes
    ]
    steps = (1, "direct"), (2, "direct"), (2, "1")
    runs = fresh(run_all, [(with_value(text, value), level) for text in texts for value, level in steps]).value
    outcomes = set()
    for text, (direct, line), (traced, _) in zip(texts, runs[1::3], runs[2::3], strict=True):
        assert direct == traced, text
        outcomes.add((direct, line.split()[0] == "direct"))
    assert outcomes == {(2, False), (9, True)}


# Each defines `NEW`, a function that gives what the function `OLD` does.
_AT_ONCE = [
    "NEW_box = {'k': [OLD()]}\nNEW = lambda: NEW_box['k'][0]",
    "NEW = functools.partial(lambda n: n, OLD())",
    "def NEW(*, n=OLD()):\n    return n",
    "NEW = (lambda n: lambda: n)(OLD())",
    "class NEW_kind(enum.Enum):\n    A = OLD()\nNEW = lambda: NEW_kind.A.value",
    "NEW_pair = collections.namedtuple('Pair', 'a b')(0, OLD())\nNEW = lambda: NEW_pair.b",
    "os.environ['NEW'] = str(OLD())\nNEW = lambda: int(os.getenv('NEW'))",
    "NEW_module = type(sys)('NEW')\nNEW_module.n = OLD()\nNEW = lambda: NEW_module.n",
    "cute.NEW = OLD()\nNEW = lambda: cute.NEW",
    "NEW = functools.cache(OLD)\nNEW()",
    "NEW_names = dict(vars(cute))\nexec(f'def op(): return {OLD()}', NEW_names)\nNEW = NEW_names['op']",
    "NEW_module = type(sys)('copy')\nexec(f'def op(): return {OLD()}', vars(NEW_module))\n"
    "NEW = lambda: NEW_module.op()",
    "class NEW_kind:\n    tile = (OLD(), 64)\nNEW_text = '{0.tile[0]}'\nNEW = lambda: int(NEW_text.format(NEW_kind))",
    "def NEW_it(n=OLD()): ...\nNEW_name = '__defaults__'\nNEW = lambda: getattr(NEW_it, NEW_name)[0]",
    "class NEW_kind(list[OLD()]): ...\nNEW = lambda: NEW_kind.__orig_bases__[0].__args__[0]",
    "class NEW_kind:\n    tile_m = OLD()\nNEW = lambda: getattr(NEW_kind, 'tile_' + chr(109))",
    "@typing.runtime_checkable\nclass NEW_has(typing.Protocol):\n    def bias(self): ...\n"
    "NEW_it = type('It', (), {'bias': len} if OLD() == 2 else {})()\nNEW = lambda: 1 + isinstance(NEW_it, NEW_has)",
    "sys.modules['NEW_lib'] = argparse.Namespace(n=2) if OLD() == 2 else None\n"
    "def NEW():\n    try:\n        import NEW_lib\n    except ImportError:\n        return 1\n    return NEW_lib.n",
]
_IN_THE_TRACE = [
    "@cute.jit\ndef NEW():\n    return OLD()",
    "class NEW_kind:\n    get = staticmethod(OLD)\nNEW = lambda: NEW_kind.get()",
    "class NEW_kind:\n    def __call__(self):\n        return OLD()\nNEW = NEW_kind()",
    "class NEW_kind:\n    n = property(lambda self: OLD())\nNEW = lambda it=NEW_kind(): it.n",
    "@dataclasses.dataclass\nclass NEW_kind:\n    n: int = dataclasses.field(default_factory=OLD)\n"
    "NEW = lambda: NEW_kind().n",
    "def NEW():\n    return sum(each() for each in [OLD])",
    "class NEW_kind(Int32):\n    def get(self):\n        return OLD()\nNEW = lambda: NEW_kind(0).get()",
    "NEW_it = argparse.Namespace()\ndef NEW():\n    NEW_it.n = OLD()\n    return NEW_it.n",
]


def _generated(generator, inputs):
    """A program whose result has one digit for each of N0, N1 and so on, which reach it by random ways."""
    lines, digits = [], []
    for number in range(inputs):
        name = f"input{number}"
        lines.append(f"{name} = lambda: N{number}")
        for way in generator.choices(_AT_ONCE + _IN_THE_TRACE, k=generator.randint(1, 4)):
            lines.append(way.replace("OLD", name).replace("NEW", name := f"{name}x"))
        digits.append(f"{name}() * {10**number}")
    return "\n".join([*lines, f"-> {' + '.join(digits)}"])


@pytest.mark.parametrize("seeds", [range(8), pytest.param(range(8, 60), marks=[pytest.mark.full, pytest.mark.once])])
def test_one_change_to_a_generated_program(seeds):
    programs, expected = [], []
    for seed in seeds:
        text = with_value(_generated(random.Random(seed), 3), 1)
        for digits in ("111", "111", "112", "121", "211"):
            programs.append(re.sub(r"\bN(\d)\b", lambda found, digits=digits: digits[2 - int(found[1])], text))
            expected.append(int(digits))
    runs = fresh(run_all, programs).value
    assert [value for value, _ in runs] == expected
    assert [line for _, line in runs[1::5] if not line.startswith("direct")] == []


def test_verify_raises_at_what_direct_cannot_see():
    text = (
        "# changes the DSL\nimport numbers\nif V == 2:\n    numbers.Real.register(str)\n"
        "class Kernel:\n    @cute.jit\n    def __call__(self, out):\n"
        "        out[0] = self.tile = 1 + int(isinstance('', numbers.Real))\nf = Kernel()"
    )
    steps = (1, "direct"), (1, "verify"), (2, "verify"), (2, "direct")
    values, lines = zip(
        *fresh(run_all, [(with_value(text, value), level) for value, level in steps]).value, strict=True
    )
    assert (values[0], values[1], values[3]) == (1, 1, 2)
    assert re.match(
        r"CacheVerifyError.*wrong result for Kernel: it differs in the program, the attribute tile", values[2]
    )
    assert re.fullmatch(r"hit Kernel \S+ verified", lines[1])
    assert "direct differs in the program, the attribute tile" in lines[2]


def test_the_log_names_what_changed():
    text = (
        "import lib\nos.environ['TILE'] = '{variable}'\nTILE = {table}\ndef helper():\n    return {body}\n"
        "class Kernel:\n    @cute.jit\n    def __call__(self, out, n: Constexpr):\n"
        "        out[0] = TILE + helper() + lib.TILE + int(os.getenv('TILE'))\n"
        "f, ARGUMENTS = Kernel(), [{argument}]\nf.tile = {attribute}\n# lib.py\nTILE = {module}"
    )
    inputs = {
        "variable": "the variable TILE",
        "table": "the global TILE of program",
        "body": "the function helper",
        "argument": "the argument n",
        "attribute": "self.tile",
        "module": "lib.TILE",
    }
    same = dict.fromkeys(inputs, 1)
    runs = fresh(run_all, [text.format_map(same | changed) for changed in [{}, *({name: 2} for name in inputs)]]).value
    reasons = [re.search("traced, as ([^;]*)", line)[1] for _, line in runs]
    assert reasons == ["no trace of this function is recorded", *(f"{each} changed" for each in inputs.values())]


def test_a_patch_that_moves_to_another_name_is_seen():
    text = (
        "vars(cute).pop('a', 0), vars(cute).pop('b', 0), vars(cute).pop('c', 0)\ncute.{} = 7\n-> getattr(cute, 'c', 1)"
    )
    runs = fresh(run_all, [with_value(text.format(name), 0) for name in "abc"]).value
    assert [value for value, _ in runs] == [1, 1, 7]


def test_each_of_many_variants_keeps_its_record():
    text = "A, B = {}, {}\n-> A * 10 + B"
    programs = [with_value(text.format(a, b), 0) for a in range(3) for b in range(3)]
    runs = fresh(run_all, programs + programs[::-1]).value
    assert [value for value, _ in runs[9:]] == [a * 10 + b for a in range(3) for b in range(3)][::-1]
    assert {line.split()[0] for _, line in runs[9:]} == {"direct"}


def test_recording_leaves_the_process_as_it_was_and_gives_way_to_a_debugger():
    def scenario():
        import builtins
        import importlib
        import os
        import sys
        import warnings

        import cache_programs

        def state():
            tools = [*map(sys.monitoring.get_tool, range(6))] if hasattr(sys, "monitoring") else []
            hooks = builtins.__import__, importlib._bootstrap._find_and_load, warnings.showwarning, sys.gettrace()
            return tools, hooks, sys.stdout, sys.stderr, [*warnings.filters], type(os.environ), type(os)

        text = "@cute.jit\ndef f(out):\n    import math\n    out[0] = len(os.sep)\n    assert {}\n"
        cache_programs.run(text.format(1), "1")
        before = state()
        results = [cache_programs.run(text.format(each)) for each in (True, False)]
        assert state() == before and results[0][0] == 1 and "AssertionError" in results[1][0], results
        started = []
        sys.settrace(debugger := lambda frame, *_: started.append(frame.f_code.co_name))
        _, line = cache_programs.run(text.format(True))
        return sys.gettrace() is debugger, "f" in started, line.split(maxsplit=3)[::3]

    assert fresh(scenario).value == (True, True, ["hit", "traced, as a debugger or a coverage tool is active"])


def test_it_traces_where_another_library_has_replaced_the_compile_round_the_trace():
    def scenario():
        import cache_programs
        import wrappers

        text = "@cute.jit\ndef f(out):\n    if out[0] == 0:\n        out[0] = 7"
        with wrappers.replaced_by_another_library([("cutlass.base_dsl.dsl", "BaseDSL.generate_mlir")]):
            return [cache_programs.run(text) for _ in range(2)]

    done = fresh(scenario, CUTE_DSL_ARCH="sm_90a")
    assert ([value for value, _ in done.value], done.stderr) == ([7, 7], "")
    assert "traced, as another library has replaced generate_mlir" in done.value[1][1]


def test_an_untested_python_traces():
    def scenario():
        import cache_programs
        from cutlass_dsl_fixed.cache.direct import code_monitor

        code_monitor._TESTED = False
        return [cache_programs.run("@cute.jit\ndef f(out):\n    out[0] = 1") for _ in range(2)][1]

    value, line = fresh(scenario).value
    assert (value, line.split()[0]) == (1, "hit")
    assert "has not been tested on this Python" in line


def test_a_record_is_json_and_one_of_another_version_reads_as_absent():
    def scenario():
        import json

        import cache_programs
        from cutlass_dsl_fixed.cache.store.directory import RECORD, Store

        text, store = "@cute.jit\ndef f(out):\n    out[0] = 1", Store()
        cache_programs.run(text)
        keys = [path.rpartition("/")[2][:64] for path, _ in store.files() if path.endswith(RECORD)]
        for key in keys:
            version, _, content = store.read(key, RECORD).payload.partition(b"\n")
            assert version == b"2" and json.loads(content)
            store.put(key, b"1\n" + content, RECORD)
        return len(keys), [cache_programs.run(text)[1].split()[0] for _ in range(2)]

    done = fresh(scenario, CUTE_DSL_ARCH="sm_90a")
    assert (done.value, done.stderr) == ((2, ["hit", "direct"]), "")


def test_a_call_after_a_direct_hit_parses_no_module():
    def scenario():
        import numpy
        from cutlass.cute.runtime import from_dlpack

        import kernels as k

        @k.cute.jit
        def store(out: k.cute.Tensor):
            out[0] = 7

        array = numpy.zeros(1, "int32")
        compiled = [k.cute.compile(store, from_dlpack(array)) for _ in range(2)][1]
        compiled(from_dlpack(array))
        return int(array[0]), "ir_module" in vars(compiled), "llvm.func" in str(compiled.ir_module)

    assert fresh(scenario, CUTE_DSL_ARCH="sm_90a", CUTLASS_DSL_FIXED_CACHE="direct").value == (7, False, True)


def test_a_direct_hit_behaves_as_a_traced_compile():
    def scenario():
        from pathlib import Path

        import numpy

        import kernels as k

        @k.cute.jit
        def copy(a: k.cute.Tensor, b: k.cute.Tensor):
            b[0] = a[0]

        def call(sizes):
            tensors = [
                k.make_fake_tensor(k.Float32, (each,), (1,), memspace=k.cutlass.AddressSpace.generic) for each in sizes
            ]
            compiled = k.cute.compile(copy, *tensors, options=k.TVM_FFI)
            target = numpy.zeros(3, "float32")
            try:
                compiled(numpy.ones(2, "float32"), target)
            except ValueError as error:
                return str(error)
            return target.tolist()

        plain, packed, size = k.compile_scale(), k.compile_scale(k.TVM_FFI), k.cute.sym_int()
        plain.export_to_c(".", "k")
        packed.export_to_c("packed.o", "k")
        files = [Path(name).read_bytes() for name in ("k.h", "k.o", "packed.o")]
        return call([size, size]), call([size, k.cute.sym_int()]), repr(plain.kernel_info), files

    off, cold, warm = (
        fresh(scenario, CUTLASS_DSL_FIXED_CACHE=level, CUTLASS_DSL_FIXED_CACHE_LOG=f"{number}.log").value
        for number, level in enumerate(("0", "direct", "direct"))
    )
    assert off == cold == warm
    assert "ismatch" in off[0]
    assert off[1] == [1, 0, 0]
    assert [line.split()[::3] for line in Path("2.log").read_text().splitlines()] == [["direct"]] * 4


def test_a_direct_hit_repeats_the_trace_s_output_and_keeps_what_our_fixes_learnt():
    def scenario():
        import sys
        import warnings

        import numpy
        from cutlass.cute.runtime import from_dlpack

        import kernels as k

        def warn():
            warnings.warn("slow", RuntimeWarning, stacklevel=1)

        @k.cute.jit
        def halve(words: k.cute.Tensor, unused: k.cute.Tensor):
            print(k.cute.make_layout((4, 8)))
            print("to stderr", file=sys.stderr)
            warn()
            words[0] = k.cute.domain_offset(1, words)[0] // 2
            return 5

        words, other = from_dlpack(numpy.ones(2, "uint32")), from_dlpack(numpy.ones(3, "float32"))
        compiled = k.cute.compile(halve, words, words)
        refusal = k.error_of(compiled, other, words)
        return refusal, repr(compiled(words, other)), compiled.ir_module.operation.get_asm(), compiled.__ptx__

    script = script_for(scenario)  # One file for all, since the warnings name it.
    off, cold, warm = (
        run_python(script, CUTLASS_DSL_FIXED_CACHE=level, CUTLASS_DSL_FIXED_CACHE_LOG="log")
        for level in ("0", "direct", "direct")
    )
    assert len({(done.stdout, done.stderr) for done in (off, cold, warm)}) == 1
    assert all(text in warm.stdout for text in ("(4,8):(1,4)", "Float32", "which is lost", "llvm.func"))
    assert all(text in warm.stderr for text in ("to stderr", "RuntimeWarning: slow", "takes an unsigned value"))
    assert Path("log").read_text().splitlines()[-1].startswith("direct ")
    strict = run_python("-Werror::RuntimeWarning", script, cold=True, check=False, CUTLASS_DSL_FIXED_CACHE="direct")
    assert "RuntimeWarning: slow" in strict.stderr.splitlines()[-1]


def test_a_warning_follows_its_function_to_another_file_and_line():
    text = "import warnings\ndef warn():\n    warnings.warn('slow')\n    return 1\n-> warn()"
    done = fresh(run_all, [with_value(text, 1), with_value(f"\n\n{text}", 1)])
    (first, line), (second, later_line) = re.findall(r"(\S+):(\d+): UserWarning: slow", done.stderr)
    assert (first != second, int(later_line) - int(line), done.value[1][1].split()[::3]) == (True, 2, ["direct"])


def test_a_hit_gives_a_warning_as_its_constructor_made_it():
    text = (
        "import warnings\nclass Slow(UserWarning):\n    def __init__(self, tile, limit):\n"
        "        super().__init__(f'{tile} is above {limit}')\n        self.tile = tile\n"
        "def warn():\n    warnings.warn(Slow(3, 2))\n    return 0\n"
        "shown = []\nwarnings.showwarning = lambda message, *_: shown.append([str(message), message.tile])\n"
        "AFTERWARDS = lambda: shown\n-> warn()"
    )
    runs = fresh(run_all, [with_value(text, 0)] * 2, CUTE_DSL_ARCH="sm_90a").value
    assert [(value, line.split()[0]) for value, line in runs] == [
        ([["3 is above 2", 3]], each) for each in ("miss", "direct")
    ]


def test_a_signature_that_only_an_experimental_package_reads_counts():
    text = (
        "from cutlass.experimental.task_scheduling.task import _callable_accepts_n_args as accepts\n"
        "work = [lambda a, b: 0, lambda a: 0][V - 1]\n-> 1 + int(accepts(work, 1))"
    )
    runs = fresh(run_all, [with_value(text, value) for value in (1, 1, 2)]).value
    if re.match("ImportError|ModuleNotFoundError", str(runs[0][0])):
        pytest.skip("this release has no such function")
    assert ([value for value, _ in runs], runs[1][1].split()[0]) == ([1, 1, 2], "direct")


@pytest.mark.full
@pytest.mark.once
def test_an_edit_of_the_dsl_is_seen_where_all_files_have_one_time(copy_of_venv):
    def digest():
        import cutlass  # noqa: F401

        from cutlass_dsl_fixed.cache.direct import installed

        return installed.digest()

    before = fresh(digest, python=copy_of_venv.python).value
    file = Path(copy_of_venv.cutlass, "base_dsl", "typing.py")
    edited = file.read_bytes()[:-1] + b" "
    file.unlink()  # It may be a link to the original.
    file.write_bytes(edited)
    for each in (file, *copy_of_venv.site.glob("nvidia_cutlass_dsl*/RECORD")):
        os.utime(each, (315532800, 315532800))
    assert fresh(digest, python=copy_of_venv.python).value != before


def test_a_wheels_digest_does_not_stand_for_a_file_newer_than_its_record():
    status = os.stat(__file__)
    files = [RecordedFile(b"", status.st_size, status.st_mtime_ns + later) for later in (-1, 0, 1)]
    assert [each.looks_untouched(status) for each in files] == [False, True, True]
