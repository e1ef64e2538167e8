"""Who chooses the arch, and what a compile for a stated one leaves untouched."""

from harness import fresh


def test_the_variable_counts_at_each_compile_unless_a_library_has_pinned_one():
    def scenario():
        import os
        from unittest import mock

        from cutlass.cutlass_dsl import CuTeDSL

        import kernels as k

        @k.cute.jit
        def traced():
            seen.append(CuTeDSL._get_dsl().get_arch_enum().name)

        def compile_under(arch, **keywords):
            os.environ["CUTE_DSL_ARCH"] = arch
            k.cute.compile(traced, no_jit_engine=True, **keywords)

        seen, settings = [], CuTeDSL._get_dsl().envar
        for arch in ("sm_80", "sm90", " '10.0A'\r"):
            compile_under(arch)
        compile_under("nonsense", options="--gpu-arch SM120")
        with mock.patch.object(settings, "arch", "sm_89"):
            compile_under("sm_86")
        compile_under("sm_87")
        os.environ["CUTE_DSL_ARCH"] = "sm_99"
        errors = [k.error_of(k.compile_scale, options) for options in ("", "--gpu-arch hopper")]
        try:
            k.cute.GPUArch("sm_99")
        except KeyError:  # Libraries learn from it which archs a release has.
            return seen, errors

    seen, errors = fresh(scenario, CUTE_DSL_ARCH="sm_90a").value
    assert seen == ["sm_80", "sm_90", "sm_100a", "sm_120", "sm_89", "sm_87"]
    assert "CUTE_DSL_ARCH=sm_99 names no arch" in errors[0]
    assert "--gpu-arch hopper names no arch" in errors[1]
    assert all("sm_90a" in error for error in errors)


def test_a_called_function_is_compiled_anew_when_the_variable_changes():
    def scenario():
        import os

        from cutlass.cutlass_dsl import CuTeDSL

        import kernels as k

        for arch in ("sm_80", "sm_90a", "sm_80"):
            os.environ["CUTE_DSL_ARCH"] = arch
            k.host_only(1)
        return len(CuTeDSL._get_dsl().jit_cache)

    assert fresh(scenario).value == 2


def test_cuda_stays_uninitialised_and_the_results_can_be_called(stand_in):
    def scenario():
        import ctypes
        import os

        from cutlass.cutlass_dsl import CuTeDSL

        import kernels as k
        import played_gpus

        @k.cute.jit
        def launch():
            k.show(*map(k.Int64, range(4))).launch(**k.ONE_THREAD, min_blocks_per_mp=2)

        compiled = [k.cute.compile(launch, options=options) for options in (k.PLAIN, k.TVM_FFI)]
        os.environ["CUTE_DSL_ARCH"] = "sm_90a"
        compiled.append(k.cute.compile(launch))
        compiled[0].export_to_c(".", "k")
        was_initialised = played_gpus.is_initialised(ctypes.CDLL("libcuda.so.1"))
        del os.environ["CUTE_DSL_ARCH"]
        return was_initialised, [each.engine is not None for each in compiled], CuTeDSL._get_dsl().envar.arch

    done = fresh(scenario, LD_LIBRARY_PATH=stand_in, GPUS="86:82")
    assert (done.value, done.stderr) == ((False, [True] * 3, "sm_86"), "")
