import resource

from cutlass_dsl_fixed.util.frame_stack import with_room_for_deep_calls


def descend(depth):
    """Calls often at every depth, so some of the calls lie across a boundary of CPython's chunks."""
    for _ in range(500 * (depth > 0)):
        descend(0)
    if depth:
        descend(depth - 1)


def test_deep_calls_map_no_memory():
    roomy = with_room_for_deep_calls(lambda: descend(400))
    before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
    roomy()
    assert resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before < 200
