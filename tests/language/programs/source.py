import importlib
import traceback
import unittest
from pathlib import Path

import cutlass
from cutlass import Int32, cute
from hosting import module, out, written


class Operands(unittest.TestCase):
    def test_each_is_evaluated_once_and_in_order(self):
        order = []

        def noted(name, value):
            order.append(name)
            return value

        @cute.jit
        def f(o, yes: Int32, no: Int32):
            type = bool = None  # noqa: F841
            o[0] = noted("a", yes) and noted("b", no) or noted("c", yes + 1) and noted("d", yes + 2)  # noqa: RUF021
            if noted("e", yes > 0) and (noted("f", no > 0) or noted("g", yes > 0)) and not noted("h", no > 0):
                o[1] = 1
            elif noted("i", no > 0) or noted("j", no > 0):
                o[1] = 2
            i = Int32(0)
            while noted("k", i < 3) and noted("l", yes > 0):
                i += 1
            o[2] = i
            o[3] = (noted("m", no) or noted("n", yes)).to(cutlass.Int64)
            o[4] = sum([noted("p", each) or 5 for each in [noted("o", no) or no]])
            o[5] = Int32(noted("q", False) and noted("never", yes)) + Int32(noted("r", True) or noted("never", yes))
            o[6] = (noted("s", yes) and (bound := noted("t", yes + 6))) + bound

        self.assertEqual(written(f, 1, 0, count=7), [3, 1, 3, 1, 5, 1, 14])
        self.assertEqual("".join(order), "abcdefghijklmnopqrst")


class EditedFiles(unittest.TestCase):
    def edit(self, program, old, new):
        Path(program.__file__).write_text(Path(program.__file__).read_text().replace(old, new))

    def test_the_code_that_was_imported_runs(self):
        program = module("""
            @cute.jit()
            def helper():
                return 1
            class Holder:
                @cute.jit
                def __call__(self, o):
                    o[0] = helper() + 10
            def factory():
                @cute.jit
                def made(o):
                    o[0] = helper() + 20
                return made
            @cute.jit
            def last(o):
                o[0] = 30
        """)
        self.edit(program, "@cute.jit()\ndef helper():\n    return 1", "\n\n@cute.jit\ndef helper():\n    return 2")
        self.edit(program, "20", "200")
        self.assertEqual([written(program.Holder()), written(program.factory())], [[11], [21]])
        last = program.last
        self.assertEqual(written(importlib.reload(program).factory()), [202])
        Path(program.__file__).unlink()
        self.assertEqual(written(last), [30])

    def test_an_error_says_when_the_source_is_lost(self):
        source = "def factory():\n    @cute.jit\n    def made(o):\n        o[0] = 1\n    return made\n"
        untouched, edited = module(source), module(source)
        self.edit(untouched, "return made\n", "return made\nMORE = 1\n")
        self.edit(edited, "= 1", "= 2")
        self.assertEqual(written(untouched.factory()), [1])
        self.assertRaisesRegex(Exception, "has changed since it was imported", written, edited.factory())


class Spelling(unittest.TestCase):
    def test_unindented_lines(self):
        program = module(
            "class K:\n    @cute.jit\n    def f(self, o, n):\n# comment\n        text = '''a\nb\n  c'''\n"
            "        if n > 0:\n            o[0] = len(text) + (\n1)\n"
            "    @cute.jit\n    def g(self):\n  # comment\n        return 1 // 0\n"
        )
        self.assertEqual(written(program.K().f, 1), [8])
        try:
            program.K().g()
        except ZeroDivisionError as error:
            line = traceback.extract_tb(error.__traceback__)[-1].line
        self.assertEqual(line, "return 1 // 0")

    def test_every_name_for_a_decorator(self):
        names = ["jit", "host", "host()", "names.host", "table['a']", "ready", "own", "partial(host, preprocess=True)"]
        body = "(o, n):\n        if n > 0:\n            o[0] += 1\n"
        program = module(
            "import types\nfrom functools import partial\nfrom cutlass.cute import jit, jit as host, kernel as device\n"
            "names, table, ready = types.SimpleNamespace(host=jit), {'a': jit}, jit(preprocess=True)\n"
            "def own(f):\n    return jit(f)\n"
            "def make():\n    local = jit\n"
            + "".join(f"    @{name}\n    def f{i}{body}" for i, name in enumerate([*names, "local"]))
            + f"    @device\n    def kernel{body}"
            "    return [each for name, each in locals().items() if name[0] == 'f'], kernel\n"
            "@host\ndef outer(o, n):\n"
            f"    @host\n    def inner{body}"
            "    inner(o, n)\n"
            "def plain(o):\n    for i in range(2):\n        o[0] += [1, 2][i]\n"
        )
        helpers, kernel = program.make()

        @cute.jit
        def f(o, n: Int32):
            for each in [*helpers, program.outer]:
                each(o, n)
            cute.jit(program.plain)(o)

        @cute.jit
        def launch(o, n: Int32):
            kernel(o, n).launch(grid=(1, 1, 1), block=(1, 1, 1))

        self.assertEqual(written(f, 1), [len(names) + 2 + 3])
        cute.compile(launch, out(), 1)


class Annotations(unittest.TestCase):
    def test_structs(self):
        program = module(
            """
            import typing
            if typing.TYPE_CHECKING:
                from cutlass import Int64
            def make(dtype, count):
                @cute.struct
                class Inner:
                    a: dtype
                    b: "Int64"
                @cute.union
                class Either:
                    a: dtype
                    b: Inner
                class Owner:
                    def make(self):
                        @cute.struct
                        class Outer:
                            data: cute.struct.Align[cute.struct.MemRange[dtype, self.count], 64]
                            inner: Inner
                        return Outer
                Owner.count = count
                return Inner.size_in_bytes(), Either.size_in_bytes(), Owner().make().size_in_bytes()
            """,
            future=True,
        )
        self.assertEqual(program.make(cutlass.Float16, 32), (16, 16, 128))

    def test_a_dataclass_field_keeps_its_sign(self):
        program = module(
            """
            import dataclasses
            @dataclasses.dataclass
            class Holder:
                n: cutlass.Uint32
            @cute.jit
            def f(o, held: Holder):
                o[0] = cutlass.Int64(held.n)
            """,
            future=True,
        )
        self.assertEqual(written(program.f, program.Holder(2**32 - 1)), [2**32 - 1])

    def test_signatures(self):
        program = module(
            """
            from typing import TYPE_CHECKING
            if TYPE_CHECKING:
                import cutlass as cl
                import not_installed
                from cutlass import Constexpr, Int64 as Wide
                from nowhere import Thing
                Alias = cutlass.Uint32
            dtype = cutlass.Int8
            def make(dtype):
                class Owner:
                    Local = cutlass.Int64
                    @cute.jit
                    def __call__(
                        self, o: not_installed.Tensor | None, a: dtype, b: Wide, c: cl.Int64, d: Alias, e: Local,
                        static: Constexpr[Thing],
                    ) -> Thing:
                        for i, each in enumerate([a, b, c, d, e, len(static)]):
                            o[i] = cutlass.Int64(each)
                return Owner()
            @cute.jit
            def mistyped(n: Int46):
                pass
            """,
            future=True,
        )
        values = [2**40, 2**41, 2**42, 2**32 - 1, 2**43]
        self.assertEqual(written(program.make(cutlass.Int64), *values, "abc", count=6), [*values, 3])
        self.assertRaisesRegex(NameError, "Int46", program.mistyped, 1)


if __name__ == "__main__":
    unittest.main()
