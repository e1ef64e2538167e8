"""A server that holds the entries of many machines, each as the compressed bytes of its file.

Nothing that the server does raises an error here, or costs a process more than its patience and one warning.
"""

import contextlib
import hashlib
import os
import re
import threading
import time
import zlib
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from ...settings import CACHE_REMOTE, SettingError
from ...util.messages import warn_once
from ...util.urls import scrubbed, without_secrets
from .directory import MODULE, OUTAGE, VERSION, Entry, Store, decoded, encoded
from .remote_clients import BY_SCHEME, LARGEST_ENTRY, Client

# For all of a process's slow and failed requests together. The rest of two seconds is for importing a client.
PATIENCE_SECONDS = 1.3
_MOST_FAILURES = 3  # In a row. Downloads and uploads count apart, since a full server still serves.
_OUTAGE_SECONDS = 60
_TOO_SLOW = "it is too slow, or does not answer"


class Remote:
    """One for each process and URL. Compiles take turns, so it has no lock."""

    def __init__(self, url: str) -> None:
        """Raises SettingError for a URL that cannot be used."""
        self._url, self.name = url, without_secrets(url)
        self.kind = _kind_of(url)
        self.trouble: str | None = None  # The last failure, as a message.
        self._client: tuple[int, Client] | None = None  # With the process that made it.
        self._seconds_left, self._failures = PATIENCE_SECONDS, {"download": 0, "upload": 0}
        self._since = time.time()
        self._outage = hashlib.sha256(os.fsencode(f"{os.uname().nodename} {self.name}")).hexdigest()

    def get(self, key: str, kind: str, own: Store | None = None) -> Entry | None:
        """own: the directory through which this machine's processes tell each other of an outage."""

        def download(client: Client) -> Entry | None:
            if (compressed := client.get(_name_of(key, kind))) is None:
                return None
            with contextlib.suppress(zlib.error, ValueError):
                if entry := decoded(key, kind, zlib.decompressobj().decompress(compressed, LARGEST_ENTRY)):
                    return entry
            raise _DamagedError

        entry: Entry | None = self._ask("download", download, own)
        return entry

    def put(self, key: str, kind: str, entry: Entry, own: Store | None = None) -> None:
        if self._is_worth_asking("upload"):
            compressed = zlib.compress(encoded(key, kind, entry))
            self._ask("upload", lambda client: client.put(_name_of(key, kind), compressed), own)

    def check(self, *, may_write: bool) -> str | None:
        """What is wrong, for `doctor`. It leaves one tiny entry, always the same."""
        key, entry = "0" * 64, Entry(b"", {})
        self.get("1" * 64, MODULE)  # Without the right to list a bucket, S3 refuses to say that an object is missing.
        if may_write and not self.trouble:
            self.put(key, MODULE, entry)
            if not self.trouble and self.get(key, MODULE) != entry and not self.trouble:
                self._complain("it did not keep an entry")
        return self.trouble

    def _is_worth_asking(self, direction: str) -> bool:
        return self._seconds_left > 0 and self._failures[direction] < _MOST_FAILURES

    def _ask(self, direction: str, request: Callable[[Client], Any], own: Store | None) -> Any:
        if not self._is_worth_asking(direction):
            return None
        if own and self._has_another_rank_given_up(own):
            self._seconds_left = 0
            self._complain(_TOO_SLOW)
            return None
        try:
            client = self._client_of_this_process()
        except Exception as error:  # As for a broken install, or an unknown AWS profile.
            self._seconds_left = 0
            self._complain(self._in_words(error))
            return None
        started, answer = time.monotonic(), _within(self._seconds_left, lambda: request(client))
        seconds = time.monotonic() - started
        if not answer.done():
            self._give_up(own)
            return None
        if (failure := answer.exception()) or seconds > client.PROMPT_SECONDS:
            self._seconds_left -= seconds
        if isinstance(failure, _DamagedError):  # The upload that follows the compile repairs it.
            self._complain("an entry is damaged")
        elif failure:
            self._failures[direction] += 1
            self._complain(f"{direction}: {self._in_words(failure)}")
        else:
            self._failures[direction] = 0
        if self._seconds_left <= 0:
            self._give_up(own)
        return None if failure else answer.result()

    def _client_of_this_process(self) -> Client:
        """A forked child must not talk over its parent's connections."""
        if not self._client or self._client[0] != os.getpid():
            # Its sockets time out only so that a request that nobody waits for any more comes to an end.
            self._client = os.getpid(), self.kind(self._url, timeout=PATIENCE_SECONDS + 1)
        return self._client[1]

    def _give_up(self, own: Store | None) -> None:
        """Ranks wait for the one that asks. If each had to find out for itself, their waits would add up."""
        self._seconds_left = 0
        self._complain(_TOO_SLOW)
        with contextlib.suppress(OSError):
            if own:
                own.put(self._outage, b"%f" % time.time(), OUTAGE)

    def _has_another_rank_given_up(self, own: Store) -> bool:
        note, now = own.get(self._outage, OUTAGE), time.time()
        return bool(note and max(self._since, now - _OUTAGE_SECONDS) < float(note.payload) <= now)

    def _in_words(self, error: BaseException) -> str:
        parts = urlsplit(self._url)
        secrets = [parts.password or "", unquote(parts.password or "")]
        secrets += [value for name, value in parse_qsl(parts.query) if "password" in name]
        secrets += [os.environ.get(name, "") for name in ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")]
        # Redis quotes the start of a command that it does not know, which may be part of the password.
        text = scrubbed(str(error).partition(", with args")[0], secrets)
        return f"{type(error).__name__}: {' '.join(text.split())[:300].rstrip('.')}"

    def _complain(self, cause: str) -> None:
        self.trouble = f"the remote cache {self.name} failed ({cause})"
        warn_once(
            f"{self.trouble}, so compiles may take their full time. `cutlass-dsl-fixed doctor --check` tries it.",
            topic="remote cache",
        )


class _DamagedError(Exception):
    """What the server gave is not the entry that was asked for."""


def _name_of(key: str, kind: str) -> str:
    return f"v{VERSION}/{key}.{kind}"


def _kind_of(url: str) -> type[Client]:
    with contextlib.suppress(ValueError):  # Its text may quote the password.
        parts = urlsplit(url)
        if parts.scheme == "s3" and re.fullmatch(r"[\w.-]+", parts.netloc) and not (parts.query or parts.fragment):
            return BY_SCHEME["s3"]
        # redis-py would take the start of a password with a bare `/` for the address, and ignore the rest.
        is_whole = re.fullmatch(r"/?\d*/?", parts.path) and "@" not in parts.query and "#" not in url
        if parts.scheme in ("redis", "rediss") and parts.hostname and parts.port != 0 and is_whole:
            return BY_SCHEME[parts.scheme]
    raise SettingError(
        f"{CACHE_REMOTE}={without_secrets(url)} is not used. Write it as redis://[[user]:password@]host[:port][/db], "
        "rediss://... or s3://bucket/prefix. Percent-encode any of /?#@[] in a password."
    )


def _within(seconds: float, work: Callable[[], Any]) -> Future[Any]:
    """A socket's timeout covers neither DNS, nor a search for credentials, nor a reply that drips.

    So the work has a thread, which is left behind if it takes too long. Python would wait for a pool's at exit.
    """
    answer: Future[Any] = Future()

    def run() -> None:
        try:
            answer.set_result(work())
        except Exception as error:
            answer.set_exception(error)

    thread = threading.Thread(target=run, name="cutlass-dsl-fixed remote cache", daemon=True)
    try:
        thread.start()
    except RuntimeError as error:  # At a limit on threads, or as Python exits.
        answer.set_exception(error)
    else:
        thread.join(seconds)
    return answer
