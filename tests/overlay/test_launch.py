"""A launch is as fast as stock's."""

from harness import fresh


def test_a_call_of_a_compiled_function_runs_no_code_of_ours():
    def scenario():
        import sys

        import kernels as k

        @k.cute.jit
        def no_scalar():  # A plain call's scalars go through our converter.
            k.host_only(1)

        plain, tvm_ffi = k.cute.compile(no_scalar, options=k.PLAIN), k.cute.compile(k.host_only, 0, options=k.TVM_FFI)
        plain()  # The first call loads the function.
        files = set()
        sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
        plain()
        tvm_ffi(1)
        sys.setprofile(None)
        return [file for file in files if "_fixes" in file]

    done = fresh(scenario)
    assert (done.value, done.stdout.split()) == ([], ["n=1"] * 3)
