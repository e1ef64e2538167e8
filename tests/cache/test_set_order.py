"""Which code can see the order of a set that it makes. Each Python compiles these in its own way."""

import pytest

from cutlass_dsl_fixed.cache.direct import set_order
from cutlass_dsl_fixed.cache.direct.fingerprint import Fingerprint
from cutlass_dsl_fixed.upstream.source_code import code_in

BLIND = [
    "return x in {'a', 'b'}",
    "return x not in {x.a, y.b}",
    "s = {'a', 'b', 'c'}; return x in s",
    "s = {each.name for each in y if each}; t = {each for each in y}; return x in s or x in t",
    "s = {x, y}; t = {x.a}; u = s | t; return x in u",
    "return tuple(sorted(set(vars(x)) - {'name'}))",
    "return len(set(x)) == 1",
    "return set(x) == {'a', 'b'}",
    "s = set(); s.add(x); return y in s",
    "return isinstance(x, set)",
    "return [each for each in {1, 2, 3}]",
    "return [key for key in x.keys()]",
]
SEEING = [
    "return [each for each in {'a', 'b'}]",
    "return [*{'a', 'b', 'c'}]",
    "return list({x, y})",
    "s = {each.name for each in y}; return x in s, list(s)",
    "return list({each for each in y})",
    "return {each for each in y}",
    "s = set(x); t = s - y; return zip(t, y)",
    "s = set(x); return y(s, x)",
    "s = set(x); return lambda: list(s)",
    "a, b = frozenset(x)",
    "return set(x).pop()",
    "return list(x | {'a'})",
    "return list(x.keys() & y.keys())",
    "return list(x.union(y))",
    "return list(map(set, x))",
    "return sorted(set(x), key=len)",
    "x.names = set(y)",
]


@pytest.mark.parametrize("body", BLIND + SEEING)
def test_a_set_counts_unless_it_is_only_tested(body):
    codes = code_in(compile(f"def f(x, y): {body}", "f.py", "exec"))
    assert bool(set_order.culprit(Fingerprint(), codes, set())) == (body in SEEING)
