"""The SHA-256 of a file that may be too large to hold in memory."""

import hashlib


def file_digest(path: str) -> bytes:
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(2**18):
            digest.update(block)
    return digest.digest()
