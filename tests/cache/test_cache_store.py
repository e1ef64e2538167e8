"""The cache's folder: damage, limits, permissions and the commands."""

import hashlib
import os
import signal
import stat
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutlass_dsl_fixed.cache.status import status
from cutlass_dsl_fixed.cache.store.directory import HOST, MODULE, RECORD, Store
from cutlass_dsl_fixed.cache.store.folders import Folders
from cutlass_dsl_fixed.settings import CACHE_SIZE, SettingError
from harness import cli, contents

pytestmark = pytest.mark.once
A, B, C = "a" * 64, "b" * 64, "c" * 64
KINDS = (MODULE, HOST, RECORD)


def entry(key, kind=MODULE):
    return Path(Store().path(key, kind))


def put_in_format_1(key, payload):
    """As 0.1.0 did."""
    path = Path(Store().folder, f"{key}.v1.module")
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    path.write_bytes(b"cutlass-dsl-fixed cache 1\n" + hashlib.sha256(key.encode() + payload).digest() + payload)
    return path


def key_of(number):
    return hashlib.sha256(b"%d" % number).hexdigest()


def size_on_disk():
    return sum(file.st_size for _, file in Store().files())


@given(st.sampled_from(KINDS), st.binary(max_size=40), st.integers(0, 200), st.integers(0, 255))
def test_a_damaged_entry_is_a_miss(kind, payload, position, flipped_bits):
    Store().put(A, payload, kind)
    assert Store().get(A, kind).payload == payload
    content = bytearray(entry(A, kind).read_bytes())
    position %= len(content)
    content[position] ^= flipped_bits
    entry(A, kind).write_bytes(content if flipped_bits else content[:position])
    assert Store().get(A, kind) is None


def test_entries_are_in_format_4():
    Store().put(A, b"code", description={"function": "f"})
    content = b'{"function": "f"}\ncode'
    checksum = hashlib.sha256(f"{A}.module".encode() + content).digest()
    assert Path(Store().folder, f"v4/{A}.v4.module").read_bytes() == b"cutlass-dsl-fixed cache 4\n" + checksum + content


def test_an_entry_of_format_3_never_hits_and_is_cleared():
    path = Path(Store().folder, f"v3/{A}.v3.module")
    path.parent.mkdir(parents=True)
    path.write_bytes(b"cutlass-dsl-fixed cache 3\n" + hashlib.sha256(f"{A}.module\nx".encode()).digest() + b"\nx")
    assert (Store().get(A), size_on_disk()) == (None, path.stat().st_size)
    Store().clear()
    assert not path.exists()


@pytest.mark.parametrize("other", [(B, MODULE), (A, HOST)])
def test_an_entry_under_another_name_is_a_miss(other):
    Store().put(A, b"code")
    entry(A).rename(entry(*other))
    assert Store().get(*other) is None


@pytest.mark.parametrize("kind", KINDS)
def test_a_killed_writer_leaves_no_entry_and_its_file_goes_in_time(kind):
    if not (child := os.fork()):
        os.replace = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
        Folders().put(A, kind, b"code")
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    (unfinished,) = Path(Store().folder).rglob("*.tmp")
    assert Folders().get(A, kind) is None
    Folders().put(A, kind, b"code")
    assert (Folders().get(A, kind).payload, unfinished.exists()) == (b"code", True)
    os.utime(unfinished, (0, 0))
    Folders().put(B, kind, b"")
    assert not unfinished.exists()


def _write_and_read(writer):
    folders, wrong = Folders(), []
    for number in range(60):
        key, kind = key_of(number * writer % 50), KINDS[number % 3]
        folders.put(key, kind, key.encode() * 40)
        wrong += {entry.payload for entry in folders.all(key, kind)} - {key.encode() * 40}
    return wrong


def test_many_writers_keep_the_limit(monkeypatch):
    monkeypatch.setenv("CUTLASS_DSL_FIXED_CACHE_SIZE", "50K")
    with ProcessPoolExecutor(4, get_context("fork")) as pool:
        assert list(pool.map(_write_and_read, (1, 1, 3, 7))) == [[]] * 4
    Folders().put(A, MODULE, b"")
    assert 0 < size_on_disk() <= 50 * 1024


def test_the_least_recently_used_goes_first_whatever_its_format(monkeypatch):
    monkeypatch.setenv("CUTLASS_DSL_FIXED_CACHE_SIZE", "35K")
    folders = Folders()
    folders.put(A, RECORD, bytes(10_000))
    folders.put(B, HOST, bytes(10_000))
    old = put_in_format_1(C, bytes(10_000))
    for age, path in enumerate((entry(A, RECORD), old, entry(B, HOST))):
        os.utime(path, (age, age))
    folders.get(A, RECORD)
    folders.put(C, MODULE, bytes(10_000))
    assert {Path(path) for path, _ in Store().files()} == {entry(A, RECORD), entry(B, HOST), entry(C)}


def test_the_limit_holds_where_every_addition_to_the_total_is_lost(monkeypatch):
    """As writers on several machines can lose them."""
    monkeypatch.setenv("CUTLASS_DSL_FIXED_CACHE_SIZE", "1M")
    monkeypatch.setattr("cutlass_dsl_fixed.cache.store.usage.Usage.add", lambda self, size: 0)
    folders = Folders()
    for number in range(400):
        folders.put(key_of(number), MODULE, bytes(5000))
    assert 2**19 < size_on_disk() <= 2**20


def test_a_use_is_marked_once_a_day():
    Store().put(A, b"code")
    for hours, is_marked in ((2, False), (25, True)):
        then = int(time.time()) - hours * 3600
        os.utime(entry(A), (then, then))
        Store().get(A)
        assert (entry(A).stat().st_mtime > then) == is_marked


def test_a_miss_does_not_list_the_entries(monkeypatch):
    Folders().put(A, MODULE, b"code")
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(folder) or scandir(folder))
    assert Folders().get(B, MODULE) is None
    Folders().put(B, MODULE, b"code")
    assert {Store().folder, Store().entries}.isdisjoint(listed)


def test_layers_are_searched_in_order_and_never_written(monkeypatch):
    for layer, keys in (("first layer", [A]), ("second", [A, B])):
        for key in keys:
            Store(layer).put(key, layer.encode())
            os.utime(Store(layer).path(key), (0, 0))
    before = contents(".")
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.setenv("CUTLASS_DSL_FIXED_CACHE_LAYERS", ' "first layer/": ~/second:')
    folders = Folders()
    folders.put(C, MODULE, b"own")
    assert [folders.get(key, MODULE).payload for key in (A, B, C)] == [b"first layer", b"second", b"own"]
    assert (folders.problems, contents("."), os.stat(Store("second").path(B)).st_mtime) == ([], before, 0)


def problems(*, check):
    found = status(check=check)
    return [] if found.is_default else found.problems


def test_what_doctor_is_told(monkeypatch):
    assert status(check=True) == ("on", True, Store().folder, True, [], None, None)
    for variable, value in (("CUTE_DSL_NO_CACHE", "True"), ("CUTLASS_DSL_FIXED_DISABLE", "compile-cache")):
        with monkeypatch.context() as patch:
            patch.setenv(variable, value)
            said = cli("cache", "info").stdout
        assert "state    off: " in said
        assert variable in said
    Path("a file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("a file/cache"))
    assert problems(check=True) == []
    assert status().summary().startswith("on by default, but cannot write the cache")
    monkeypatch.setenv("CUTE_DSL_CACHE_DIR", "a file/cache")
    assert "cannot write the cache" in problems(check=True)[0]
    monkeypatch.setenv("CUTLASS_DSL_FIXED_CACHE", "0")
    assert (problems(check=True), status().summary()) == ([], "off")
    monkeypatch.setenv("CUTLASS_DSL_FIXED_CACHE", "drect")
    assert "Use 0, 1, direct or verify" in problems(check=False)[0]


def test_a_relative_xdg_cache_home_is_ignored(monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    assert Store().folder == os.path.abspath(".cache/cutlass-dsl-fixed")


@pytest.fixture
def volume(monkeypatch):
    """As the root of a Kubernetes emptyDir."""
    os.mkdir("volume")
    os.chmod("volume", 0o777)
    monkeypatch.setenv("CUTE_DSL_CACHE_DIR", "volume")
    return Path("volume/cutlass-dsl-fixed")


def test_a_folder_that_all_can_write_holds_a_private_one(volume):
    Folders().put(A, MODULE, b"ours")
    assert (Folders().get(A, MODULE).payload, stat.S_IMODE(volume.stat().st_mode)) == (b"ours", 0o700)
    folders = Folders()
    Store("other").put(A, b"swapped in")
    volume.rename("moved away")
    Path("other/cutlass-dsl-fixed").rename(volume)
    assert folders.get(A, MODULE).payload == b"ours"


def test_a_link_in_such_a_folder_is_refused(volume):
    Store("other").put(A, b"")
    volume.symlink_to(Path("other/cutlass-dsl-fixed").absolute())
    assert (Folders().readable, "any user can write" in Folders().problems[0]) == ([], True)


@pytest.mark.skipif(os.geteuid(), reason="needs root, to give a folder away")
def test_another_users_folder_is_refused_there_and_by_default(volume, monkeypatch):
    Folders().put(A, MODULE, b"")
    os.chown(volume, 12345, -1)
    assert (Folders().readable, "belongs to another" in Folders().problems[0]) == ([], True)
    os.chmod("volume", 0o755)
    assert Folders().own
    monkeypatch.delenv("CUTE_DSL_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("volume"))
    assert "belongs to another user" in status().summary()
    monkeypatch.setenv("CUTLASS_DSL_FIXED_CACHE_LOG", "log")
    assert Folders().readable == []
    os.chown(volume, 0, -1)
    assert Folders().own
    os.chown("volume", 12345, -1)  # Its owner could swap our folder for another.
    assert Folders().readable == []


def test_private_until_the_folder_is_opened_to_a_group():
    store = Store()
    store.put(A, b"")
    assert [stat.S_IMODE(os.stat(path).st_mode) for path in (store.folder, entry(A))] == [0o700, 0o600]
    os.chmod(store.folder, 0o2770)
    store.put(B, b"")
    assert (stat.S_IMODE(entry(B).stat().st_mode), store.refusal()) == (0o660, None)
    os.chmod(store.folder, 0o1777)
    assert "any user can write" in store.refusal()


@pytest.mark.parametrize(("typed", "size"), [("", 2**30), ("500M", 500 * 2**20), (' "1.5 GiB"', 3 * 2**29), ("7", 7)])
def test_sizes(typed, size, monkeypatch):
    monkeypatch.setenv("CUTLASS_DSL_FIXED_CACHE_SIZE", typed)
    assert CACHE_SIZE.get() == size


def test_a_size_that_means_nothing(monkeypatch):
    monkeypatch.setenv("CUTLASS_DSL_FIXED_CACHE_SIZE", "1,5G")
    with pytest.raises(SettingError, match="500M or 2G"):
        CACHE_SIZE.get()


def test_info_and_clear_touch_our_entries_alone(monkeypatch):
    monkeypatch.setenv("CUTE_DSL_CACHE_DIR", "shared")
    assert "entries  0" in cli("cache", "info").stdout
    assert os.listdir() == []
    for kind in KINDS:
        Folders().put(A, kind, b"code")
    put_in_format_1(A, b"code")
    later = Path(Store().folder, "v30", f"{A}.v30.new_kind")
    later.parent.mkdir()
    later.touch()
    others = [Path("shared/cute_dsl_1.mlir").absolute(), entry(A).with_name("notes.txt")]
    for path in others:
        path.touch()
    assert "entries  5" in cli("cache", "info").stdout
    cli("cache", "clear")
    assert sorted(path for path in Path.cwd().rglob("*") if path.is_file()) == sorted(others)
