"""An option is honoured or refused by name, and belongs to one compile."""

from cutlass import cute

from fixes_support import host_only
from harness import fresh


def test_options_add_up_or_are_refused():
    def scenario():
        from cutlass.base_dsl import compiler as c

        import kernels as k

        def stop(dsl, module, name):
            kinds = (c.OptLevel, c.EnableTVMFFI, c.PtxasOptions, c.LinkLibraries)
            raise LookupError([dsl.compile_options.options[kind].value for kind in kinds])

        def outcome(compile_function, options):
            try:
                compile_function(k.host_only, 1, options=options, trace_finalize_hooks=stop)
            except Exception as error:
                return error.cause.args[0] if isinstance(error.cause, LookupError) else str(error)

        plain, verbose = k.cute.compile, c.PtxasOptions("-v")
        return [
            outcome(plain, [c.OptLevel(1), (c.EnableTVMFFI,)]),
            outcome(plain[c.EnableTVMFFI], c.CompileOptions(c.OptLevel(1))),
            outcome(plain[c.OptLevel(1)], "--opt-level=1 --enable-tvm-ffi"),
            outcome(plain[verbose, c.LinkLibraries("a.bc")], "--ptxas-options=-O2 --link-libraries b.bc"),
            outcome(plain[verbose], ""),
            outcome(plain, "--ptxas-options -v --link-libraries a.bc --ptxas-options=-O2 --link-libraries=b.bc"),
            outcome(plain[c.OptLevel(1)], "--ptxas-options --opt-level=2"),
            outcome(plain[c.OptLevel(3)], "--opt-level 1"),
            outcome(plain[c.OptLevel(1)], "--opt 3"),
            outcome(plain[c.EnableTVMFFI(False)], c.EnableTVMFFI),
            outcome(plain, {"opt_level": 1}),
        ]

    outcomes = fresh(scenario, CUTE_DSL_ARCH="sm_90a").value
    joined = [3, False, "-v -O2", "a.bc,b.bc"]
    honoured = [[1, True, "", ""]] * 3 + [joined, [3, False, "-v", ""], joined, [1, False, "'--opt-level=2'", ""]]
    assert outcomes[:7] == honoured
    for outcome, name in zip(outcomes[7:], ["OptLevel is", "OptLevel is", "EnableTVMFFI is", "opt_level"], strict=True):
        assert name in outcome


def test_nothing_passes_from_one_compile_to_another():
    def scenario():
        from cutlass.cutlass_dsl import CuTeDSL

        import kernels as k

        @k.cute.jit
        def traced():
            seen.append(dsl.compile_options.to_str())

        seen, dsl, level = [], CuTeDSL._get_dsl(), k.cute.OptLevel(1)
        dsl.envar.compiler_opt = "iket"
        with_level = k.cute.compile[level]
        for _ in range(3):
            with_level(traced, no_jit_engine=True)
        dsl.envar.compiler_opt = "opt-level=2"
        with_level(traced, no_jit_engine=True)
        return len(set(seen[:3])), seen[0].count("enable-iket"), "enable-iket" in seen[3], level.value

    assert fresh(scenario, CUTE_DSL_ARCH="sm_90a").value == (1, 1, False, 1)


def scenario():
    seen = []

    def note(dsl, module, name):
        seen.append((dsl.compile_options.gpu_arch, dsl.compile_options.generate_line_info))

    for_ada = cute.compile[cute.GPUArch("sm_89")]
    for_ada(host_only, 1, options=cute.GenerateLineInfo, trace_finalize_hooks=note)
    for_ada(host_only, 1, options="--generate-line-info", trace_finalize_hooks=note)
    for_ada[cute.GenerateLineInfo](host_only, 1, trace_finalize_hooks=note)
    return seen


def test_brackets_objects_and_strings_add_up(fault):
    fault(scenario, cured=[("sm_89", True)] * 3, symptom=[("sm_89", False), ("", True), ("", True)])
