from pathlib import Path

from fixes_support import compile_store


def scenario():
    modules, stored = set(), []
    for _ in range(2):
        modules.add(str(compile_store().ir_module))
        stored.append({entry.stat().st_ino for entry in Path("cache").glob("**/*.module")})
    return {"modules": len(modules), "entries written": len(stored[0] | stored[1])}


def test_a_compile_is_stored_and_the_second_is_a_hit(fault):
    cured, symptom = ({"modules": 1, "entries written": count} for count in (1, 0))
    fault(scenario, cured=cured, symptom=symptom, CUTLASS_DSL_FIXED_CACHE="1", CUTE_DSL_CACHE_DIR="cache")
