from fixes_support import compile_store, header_of, output_of


def scenario():
    header = header_of(compile_store(), "store-f32")
    return "store-f32" in header, "_mlir_store_f32_cuda_init" in output_of("nm", "store-f32.o")


def test_dash_in_the_file_name(fault):
    fault(scenario, cured=(False, True), symptom=(True, False))
