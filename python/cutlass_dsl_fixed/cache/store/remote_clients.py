"""The kinds of server that can be a remote cache. Making a client imports its library, and asks no server."""

from typing import Any
from urllib.parse import urlsplit

LARGEST_ENTRY = 256 * 2**20
_NAME = "cutlass-dsl-fixed"


class RedisClient:
    EXTRA, LIBRARY = "redis", "redis"
    PROMPT_SECONDS = 0.05  # A healthy server of this kind answers within this time.

    def __init__(self, url: str, timeout: float) -> None:
        import redis

        self._redis = redis.Redis.from_url(url, socket_timeout=timeout, socket_connect_timeout=timeout)

    def get(self, name: str) -> bytes | None:
        found: bytes | None = self._redis.get(f"{_NAME}/{name}")
        return found

    def put(self, name: str, content: bytes) -> None:
        self._redis.set(f"{_NAME}/{name}", content)


class S3Client:
    EXTRA, LIBRARY = "s3", "botocore"
    PROMPT_SECONDS = 0.2

    def __init__(self, url: str, timeout: float) -> None:
        import botocore.session
        from botocore.config import Config

        parts = urlsplit(url)
        self._bucket, self._prefix = parts.netloc, f"{parts.path.strip('/')}/{_NAME}".lstrip("/")
        self._session = botocore.session.get_session()
        self._s3: Any = None
        self._config = Config(connect_timeout=timeout, read_timeout=timeout, retries={"total_max_attempts": 1})
        # A first client loads megabytes of JSON, which on a busy machine would pass for a slow server. These two
        # options keep this one from asking the network for credentials or a region.
        self._session.create_client("s3", config=Config(signature_version=botocore.UNSIGNED, defaults_mode="legacy"))

    def _signed_in(self) -> Any:
        """Within the first request, since the search for credentials may hang."""
        self._s3 = self._s3 or self._session.create_client("s3", config=self._config)
        return self._s3

    def get(self, name: str) -> bytes | None:
        s3 = self._signed_in()
        try:
            with (body := s3.get_object(Bucket=self._bucket, Key=f"{self._prefix}/{name}")["Body"]):
                return bytes(body.read(LARGEST_ENTRY))
        except s3.exceptions.NoSuchKey:
            return None

    def put(self, name: str, content: bytes) -> None:
        self._signed_in().put_object(Bucket=self._bucket, Key=f"{self._prefix}/{name}", Body=content)


Client = RedisClient | S3Client
BY_SCHEME: dict[str, type[Client]] = {"redis": RedisClient, "rediss": RedisClient, "s3": S3Client}
