from cutlass.base_dsl.export import get_export_module

from fixes_support import compile_store


def scenario():
    module = compile_store().ir_module

    class Unprintable:
        operation = module.operation

        def __str__(self):
            raise AssertionError("the module was printed")

    return str(get_export_module(Unprintable(), "k")) == str(get_export_module(module, "k"))


def test_module_is_not_printed(fault):
    fault(scenario, cured=True, error="the module was printed")
