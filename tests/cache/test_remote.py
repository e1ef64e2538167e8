"""A fleet compiles each kernel once, and a server in trouble fails no compile."""

import contextlib
import json
import os
import signal
import socket
import sys
import threading
import time
import warnings
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutlass_dsl_fixed.cache import opening
from cutlass_dsl_fixed.cache.status import status
from cutlass_dsl_fixed.cache.store import remote as remotes
from cutlass_dsl_fixed.cache.store.directory import HOST, KNOWN, MODULE, PREPROCESSED, Entry, Store
from cutlass_dsl_fixed.cache.store.remote_clients import RedisClient
from cutlass_dsl_fixed.settings import SettingError
from cutlass_dsl_fixed.util import messages
from cutlass_dsl_fixed.util.urls import without_secrets
from harness import cli, fresh
from remote_servers import PASSWORD, REMOTE, S3, Redis, free_ports

pytestmark = [pytest.mark.once, pytest.mark.full]
both_kinds = pytest.mark.parametrize("kind", [Redis, S3])
A, B = "a" * 64, "b" * 64
HOPPER = {"CUTE_DSL_ARCH": "sm_90a"}


def started(kind):
    if lack := kind.lack():
        pytest.skip(lack)
    return kind()


@pytest.fixture
def said(monkeypatch):
    """The warnings of this process, which starts with no remote."""
    opening._remote_at.cache_clear()
    monkeypatch.setattr(messages, "_warned", set())
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", messages.CuteDSLFixWarning)
        yield caught
    opening._remote_at.cache_clear()


@pytest.fixture
def node(monkeypatch, said):
    """Gives the folders of a compile on the node of that name."""

    def folders(name, variables):
        for variable, value in {**variables, "CUTE_DSL_CACHE_DIR": name}.items():
            monkeypatch.setenv(variable, value)
        return opening.chosen_folders()

    return folders


@pytest.fixture
def redis(monkeypatch):
    monkeypatch.setattr(remotes, "PATIENCE_SECONDS", 60)  # The machine may be busy.
    with started(Redis) as server:
        yield server


def outcomes_of_eight(homes):
    """Each is a fork of a process that has already used the remote."""
    import os
    from pathlib import Path

    import kernels as k
    from cutlass_dsl_fixed.cache import opening
    from cutlass_dsl_fixed.cache.store import remote

    remote.PATIENCE_SECONDS = 20  # The eight may share one core.
    assert opening.chosen_folders().get("c" * 64, "host") is None
    log = Path(f"{homes[0]}.log")
    children = []
    for home in homes:
        children.append(os.fork())
        if not children[-1]:
            os.environ.update(HOME=os.path.abspath(home), CUTLASS_DSL_FIXED_CACHE_LOG=str(log))
            del os.environ["XDG_CACHE_HOME"]
            os.makedirs(home, exist_ok=True)
            k.compile_scale()
            os._exit(0)
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * 8
    return [line.split()[0] for line in log.read_text().splitlines()]


def results_round_a_signal(server, number):
    import os

    import cache_programs

    results = []
    for value in range(3):
        results.append(cache_programs.run(f"@cute.jit\ndef f(out: cute.Tensor):\n    out[0] = {value}\n", "1")[0])
        if value == 0:
            os.kill(server, number)
    return results


@both_kinds
def test_a_fleet_compiles_once_and_outlives_its_server(kind):
    with started(kind) as server:
        settings = server.variables | HOPPER
        first = fresh(outcomes_of_eight, [f"first{n}" for n in range(8)], **settings)
        assert ("miss" in first.value, first.stderr) == (True, "")
        assert {name.rpartition(".")[2] for name in server.names()} == {MODULE, HOST}
        proof = {"CUTLASS_DSL_FIXED_CACHE_ON_MISS": "error"}
        later = fresh(outcomes_of_eight, [f"later{n}" for n in range(8)], **settings, **proof)
        assert (later.value, later.stderr) == (["hit"] * 8, "")
        assert len(list(Store("later7/.cache").described())) == 1
        for number in (signal.SIGSTOP, signal.SIGKILL):
            done = fresh(results_round_a_signal, server.process.pid, int(number), **settings, CUTE_DSL_CACHE_DIR=number)
            assert (done.value, done.stderr.count("CuTe DSL:")) == ([0, 1, 2], 1)
            assert "the remote cache" in done.stderr
            assert PASSWORD not in done.stderr
            server.process.send_signal(signal.SIGCONT)


def test_one_rank_of_a_node_asks_and_direct_hits_travel(redis):
    def requests():
        calls = redis.client.info("commandstats")
        redis.client.config_resetstat()
        return [calls.get(f"cmdstat_{name}", {}).get("calls", 0) for name in ("get", "set")]

    assert sorted(fresh(outcomes_of_eight, ["a"] * 8, **redis.variables, **HOPPER).value) == ["hit"] * 7 + ["miss"]
    # Ranks that hit the module before its host code is stored ask for that and upload it, so their requests vary.
    assert redis.client.dbsize() == 2
    requests()
    assert fresh(outcomes_of_eight, ["b"] * 8, **redis.variables, **HOPPER).value == ["hit"] * 8
    assert requests() == [1 + 2, 0]  # The parent asks once too.

    def outcome():
        import kernels as k
        from cutlass_dsl_fixed import cache

        k.compile_scale()
        return [word for word, total in cache.stats().items() if total["count"]]

    direct = redis.variables | HOPPER | {"CUTLASS_DSL_FIXED_CACHE": "direct"}
    assert [fresh(outcome, **direct, CUTE_DSL_CACHE_DIR=name).value for name in "cd"] == [["hit"], ["direct"]]


def test_what_is_shared_and_how(redis, node, said):
    for kind in (MODULE, KNOWN, PREPROCESSED):
        node("a", redis.variables).put(A, kind, b"code" * 1000)
    (name,) = redis.names()
    assert (name, redis.client.strlen(name) < 200) == (f"cutlass-dsl-fixed/v4/{A}.module", True)
    assert zlib.decompress(redis.client.get(name)) == Path(Store("a").path(A)).read_bytes()
    Store("layer").put(A, b"nearer")
    assert node("b", {"CUTLASS_DSL_FIXED_CACHE_LAYERS": "layer"}).get(A, MODULE).payload == b"nearer"
    os.mkdir("open")
    os.mkdir("open/cutlass-dsl-fixed")
    os.chmod("open/cutlass-dsl-fixed", 0o777)
    with_no_directory = node("open", {"CUTLASS_DSL_FIXED_CACHE_LAYERS": "", f"{REMOTE}_READ_ONLY": " Yes"})
    assert (with_no_directory.readable, with_no_directory.get(A, MODULE).payload[:4]) == ([], b"code")
    with_no_directory.put(B, MODULE, b"")
    assert (redis.names(), said) == ([name], [])


def test_a_damaged_entry_is_a_miss_and_is_repaired(redis, node, said):
    node("a", redis.variables).put(A, MODULE, b"of another key")
    name, whole = f"cutlass-dsl-fixed/v4/{B}.module", redis.client.get(redis.names()[0])
    for damaged in (whole, whole[:-9], b"", b"junk", zlib.compress(b"junk")):
        redis.client.set(name, damaged)
        assert node("b", {}).get(B, MODULE) is None
    node("a", {}).put(B, MODULE, b"right")
    assert (node("b", {}).get(B, MODULE).payload, len(said)) == (b"right", 1)


def test_a_full_server_still_serves(redis, node, said):
    node("a", redis.variables).put(A, MODULE, b"code")
    redis.client.config_set("maxmemory", 1)
    for _ in range(5):
        node("a", {}).put(B, MODULE, b"more")
    assert (node("b", {}).get(A, MODULE).payload, len(said)) == (b"code", 1)
    assert "maxmemory" in status(check=True).problems[0]


def test_doctor_tries_it_and_shows_no_password(redis):
    report = json.loads((done := cli("doctor", "--check", "--json", **redis.variables)).stdout)
    assert report["cache"]["remote"] == f"redis://***@127.0.0.1:{redis.port} (ok)"
    assert (report["steps"]["cache miss"], len(redis.names())) == ("ok", 1)
    assert PASSWORD not in done.stdout + done.stderr + cli("cache", "info", **redis.variables).stdout


def test_a_wrong_password_is_a_problem(redis, node):
    node("a", {REMOTE: redis.variables[REMOTE].replace(PASSWORD, "mistyped")})
    (problem,) = status(check=True).problems
    assert ("AuthenticationError" in problem, "mistyped" in problem) == (True, False)


@contextlib.contextmanager
def dripping(start):
    """The port of a server whose reply never ends, so that no socket times out."""
    is_over = threading.Event()

    def serve():
        with contextlib.suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(start)
            while not is_over.wait(0.05):
                connection.sendall(b"x")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]
        is_over.set()


@pytest.mark.parametrize(
    ("kind", "trouble"), [(Redis, "drips"), (S3, "drips"), (Redis, "DNS"), (S3, "credentials"), (Redis, "is down")]
)
def test_nothing_holds_a_process_up(kind, trouble, node, said, monkeypatch):
    """No trouble here ends by itself, so the test would hang."""
    pytest.importorskip(kind.LIBRARY)
    monkeypatch.setattr(remotes, "PATIENCE_SECONDS", 60 if trouble == "is down" else 0.3)
    forever = lambda *_, **__: threading.Event().wait()  # noqa: E731
    if trouble == "DNS":
        monkeypatch.setattr(socket, "getaddrinfo", forever)
    if trouble == "credentials":
        monkeypatch.setattr("botocore.credentials.CredentialResolver.load_credentials", forever)
    with dripping(b"$999999\r\n" if kind is Redis else b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n") as port:
        variables = kind.variables_for(free_ports(1)[0] if trouble == "is down" else port)
        for key in (f"{number:064}" for number in range(20)):
            assert node("a", variables).get(key, MODULE) is None
            node("a", variables).put(key, MODULE, b"code")
    (warning,) = said
    assert ("refused" if trouble == "is down" else "does not answer") in str(warning.message)


def test_slow_answers_add_up_and_other_ranks_are_told(said, monkeypatch):
    pytest.importorskip("redis")
    asked = []
    monkeypatch.setattr(remotes, "PATIENCE_SECONDS", 0.25)
    monkeypatch.setattr(RedisClient, "get", lambda _, name: asked.append(name) or time.sleep(0.1))
    url = Redis.variables_for(free_ports(1)[0])[REMOTE]
    first, waiting = remotes.Remote(url), remotes.Remote(url)
    for _ in range(20):
        first.get(A, MODULE, Store())
    waiting.get(B, MODULE, Store())
    assert (1 <= len(asked) <= 3, B in str(asked), len(said)) == (True, False, 1)
    remotes.Remote(url).get(B, MODULE, Store())  # A process that starts later tries for itself.
    assert B in str(asked)


def test_a_missing_extra_is_named_and_the_directory_still_serves(node, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore", None)
    folders = node("a", S3.variables_for(free_ports(1)[0]))
    folders.put(A, MODULE, b"code")
    (problem,) = folders.problems
    assert ("cutlass-dsl-fixed[s3]" in problem, problem.endswith(" botocore")) == (True, True)
    assert folders.get(A, MODULE) == Entry(b"code", {})


@given(
    st.sampled_from(["redis://:{}@h", "rediss://u:{}@h:1/0", "redis://h?password={}", "s3://k:{}@b", ":{}@h", "h:{}"]),
    st.lists(st.sampled_from([*"/?#@:[]% 1", "://", "SECRET"]), max_size=5).map("".join),
)
def test_no_spelling_shows_a_password(form, more):
    for url in (form.format(f"SECRET{more}"), form.format(f"{more}SECRET")):
        try:
            shown = remotes.Remote(url).name
        except SettingError as error:
            shown = str(error)
        assert "SECRET" not in shown + without_secrets(url)


def test_no_client_is_imported_while_the_directory_serves():
    def scenario(variables):
        import os
        import sys

        import kernels as k

        k.compile_scale()
        is_ours_imported = "cutlass_dsl_fixed.cache.store.remote" in sys.modules
        os.environ.update(variables)
        k.compile_scale()
        return is_ours_imported, "redis" in sys.modules

    assert fresh(scenario, Redis.variables_for(free_ports(1)[0]), **HOPPER).value == (False, False)
