"""Those that miss the same key together compile it once, and nobody waits for ever."""

import pytest

from harness import fresh

pytestmark = pytest.mark.once


def words_of_ranks(first_rank):
    """The first rank is about to run the passes, and so holds its claim, when three others start."""
    import errno
    import fcntl
    import os
    import signal
    import time
    from pathlib import Path
    from unittest import mock

    import kernels as k
    from cutlass_dsl_fixed.cache.compiled import on_miss
    from cutlass_dsl_fixed.cache.store import claims

    if first_rank == "hangs":
        claims.PATIENCE_SECONDS = 0.2
    if first_rank == "has no locks":
        fcntl.lockf = mock.Mock(side_effect=OSError(errno.ENOLCK, "No locks available"))
    claims.PATIENCE_SECONDS *= 1 if first_rank == "hangs" else 100  # So that a needless wait fails the test.
    before_the_passes, is_held = on_miss.object_to, claims._is_held_by_another

    def rank(**patches):
        if pid := os.fork():
            return pid
        with mock.patch.multiple(**patches):
            k.compile_scale()
        os._exit(0)

    def stop_at_the_passes(*arguments):
        os.kill(os.getpid(), signal.SIGSTOP)
        return before_the_passes(*arguments)

    def meet_at_the_passes(*arguments):
        """Ranks that queue never get past this."""
        signal.alarm(60)
        Path(f"{os.getpid()}.compiles").touch()
        while len(list(Path().glob("*.compiles"))) < 3:
            time.sleep(0.02)
        return before_the_passes(*arguments)

    def ask_and_tell(*arguments):
        held = is_held(*arguments)
        Path(f"{os.getpid()}.asked").touch()
        return held

    first = rank(target=on_miss, object_to=stop_at_the_passes)
    os.waitpid(first, os.WUNTRACED)
    on_miss.object_to = meet_at_the_passes if first_rank == "dies" else before_the_passes
    others = [rank(target=claims, _is_held_by_another=ask_and_tell) for _ in range(3 if first_rank != "hangs" else 1)]
    if first_rank in ("finishes", "dies"):
        while len(list(Path().glob("*.asked"))) < 3:
            time.sleep(0.02)
        os.kill(first, signal.SIGCONT if first_rank == "finishes" else signal.SIGKILL)
        os.waitpid(first, 0)
    statuses = [os.waitpid(pid, 0)[1] for pid in others]
    if first_rank not in ("finishes", "dies"):
        os.kill(first, signal.SIGKILL)
    assert not any(statuses)
    return sorted(line.split()[0] for line in Path("log").read_text().splitlines())


@pytest.mark.parametrize(
    ("first_rank", "words"),
    [("finishes", ["hit", "hit", "hit", "miss"]), ("dies", ["miss"] * 3), ("hangs", ["miss"])],
)
def test_the_others_wait_for_the_first(first_rank, words):
    done = fresh(words_of_ranks, first_rank, CUTLASS_DSL_FIXED_CACHE_LOG="log")
    assert (done.value, done.stderr) == (words, "")


def test_with_no_locks_nobody_waits():
    done = fresh(words_of_ranks, "has no locks", CUTLASS_DSL_FIXED_CACHE_LOG="log")
    assert (len(done.value), done.value[-1], done.stderr) == (3, "miss", "")


def test_threads_compile_once():
    def scenario():
        from concurrent.futures import ThreadPoolExecutor

        import kernels as k
        from cutlass_dsl_fixed import cache

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: k.compile_scale(), range(4)))
        return [cache.stats()[word]["count"] for word in ("miss", "hit")]

    assert fresh(scenario).value == [1, 3]
