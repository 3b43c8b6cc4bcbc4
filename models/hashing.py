"""Content hashes, by which equal cohorts, models and requests are known."""

from collections.abc import Iterable
from hashlib import sha256


def hex_digest(*parts: bytes | memoryview) -> str:
    """The SHA-256 of the parts, one after another, as 64 hexadecimal digits."""
    return _digest(parts)


def content_hash(*parts: bytes | memoryview) -> str:
    """The digest with its algorithm's name, as it is stored and shown: `sha256:9f86…`."""
    return streamed_hash(parts)


def streamed_hash(parts: Iterable[bytes | memoryview]) -> str:
    """The `content_hash` of parts that are made one at a time."""
    return f"sha256:{_digest(parts)}"


def _digest(parts: Iterable[bytes | memoryview]) -> str:
    digest = sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()
