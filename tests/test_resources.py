"""`cutlass_dsl_fixed.resources`. The downstream suite compares it with cuobjdump."""

import pytest

from harness import fresh


def numbers(*all_options):
    import hashlib

    import measured_kernels
    from cutlass_dsl_fixed import cache, resources

    found = []
    for options in all_options:
        kernels = resources(compiled := measured_kernels.build(*options))
        assert [each.name for each in kernels] == list(compiled.kernel_info)
        assert all(str(each).startswith(f"{each.name}: {each.registers} registers, ") for each in kernels)
        found.append([{**vars(each), "cubin": hashlib.sha256(each.cubin).hexdigest()} for each in kernels])
    return found, [name for name, total in cache.stats().items() if total["count"]]


def test_each_kind_of_resource_on_each_generation():
    found, _ = fresh(numbers, ("--opt-level 1", "sm_80"), ("", "sm_90a"), ("", "sm_100a")).value
    for kernels in found:
        assert [each["name"].split("_")[2] for each in kernels] == ["static", "small", "allocated", "spills"]
        assert [each["shared_bytes"] for each in kernels] == [1024, 0, 0, 0]
        assert [each["dynamic_shared_bytes"] for each in kernels] == [512, None, 2048, 0]
        _, small, _, spills = kernels
        assert 0 < small["registers"] < spills["registers"] <= 64  # A block of 1024 threads has no more for each.
        assert (small["local_bytes"], spills["local_bytes"] >= 4 * (96 - 64)) == (0, True)


def test_any_hit_gives_the_same_with_or_without_tvm_ffi():
    runs = [
        fresh(numbers, ("",), ("--enable-tvm-ffi",), CUTLASS_DSL_FIXED_CACHE=level).value
        for level in ("1", "direct", "direct")
    ]
    assert [outcomes for _, outcomes in runs[1:]] == [["hit"], ["direct"]]
    first, *others = (each for found, _ in runs for each in found)
    assert others == [first] * 5


def test_host_code_has_none_and_what_cannot_be_read_is_refused():
    def scenario():
        import kernels as k
        from cutlass_dsl_fixed import resources
        from cutlass_dsl_fixed.util.cubins import FATBIN, cubins_in, footprints

        (kernel,) = resources(k.compile_scale())
        header = FATBIN + bytes([1, 0, 16, 0, 20]) + bytes(7)
        ptx, compressed = (header + bytes([kind, 0, 0, 0, 16, 0, 0, 0, 4]) + bytes(11) for kind in (1, 2))
        return resources(k.cute.compile(k.host_only, 0, options=k.PLAIN)), [
            k.error_of(resources, k.scale),
            k.error_of(footprints, kernel.cubin[:1000]),
            k.error_of(footprints, kernel.cubin.replace(b".symtab", b".xymtab")),
            *(k.error_of(cubins_in, each) for each in (header, ptx, compressed)),
        ]

    of_host_code, errors = fresh(scenario).value
    assert of_host_code == []
    causes = ["takes the result of cute.compile", "truncated", "damaged", "truncated", "no machine code", "compressed"]
    assert [cause for cause, error in zip(causes, errors, strict=True) if cause not in error] == []


@pytest.mark.gpu
def test_the_driver_gives_the_same_numbers():
    def scenario():
        from cuda.bindings import driver

        import measured_kernels
        from cutlass_dsl_fixed import resources

        def checked(status, *results):
            assert status == driver.CUresult.CUDA_SUCCESS, status
            return results[0] if results else None

        kernels = resources(measured_kernels.build())
        checked(*driver.cuInit(0))
        device = checked(*driver.cuDeviceGet(0))
        checked(*driver.cuCtxSetCurrent(checked(*driver.cuDevicePrimaryCtxRetain(device))))
        module = checked(*driver.cuModuleLoadData(kernels[0].cubin))
        names = ("NUM_REGS", "LOCAL_SIZE_BYTES", "SHARED_SIZE_BYTES")
        attributes = [getattr(driver.CUfunction_attribute, f"CU_FUNC_ATTRIBUTE_{name}") for name in names]
        functions = [checked(*driver.cuModuleGetFunction(module, each.name.encode())) for each in kernels]
        theirs = [[checked(*driver.cuFuncGetAttribute(each, kernel)) for each in attributes] for kernel in functions]
        return [[each.registers, each.local_bytes, each.shared_bytes] for each in kernels], theirs

    ours, theirs = fresh(scenario).value
    assert (ours, len(ours)) == (theirs, 4)
