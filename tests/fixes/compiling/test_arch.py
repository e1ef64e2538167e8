from fixes_support import compile_store, warnings_with


def scenario():
    with warnings_with("builds for sm_100a") as said:
        compile_store("")
        compile_store("")
    return len(said)


def test_a_guessed_arch_is_announced_once(fault):
    fault(scenario, cured=1, symptom=0, CUDA_VISIBLE_DEVICES="", cold=True)
