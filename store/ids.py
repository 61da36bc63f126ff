"""Stable integer keys. The hash is cryptographic so that no page can be made to take another's place."""

from collections.abc import Iterable
from hashlib import sha256

import numpy as np


def id_of(data: bytes) -> int:
    return int.from_bytes(sha256(data).digest()[:8], "little", signed=True)


def ids_of(texts: Iterable[str]) -> np.ndarray:
    """`id_of` each."""
    return np.frombuffer(b"".join([sha256(text.encode()).digest()[:8] for text in texts]), "<i8")


def key_of(*parts: object) -> int:
    """A number that changes with any of these arrays of numbers, or with the `repr` of any other part."""
    data = (np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else repr(part).encode() for part in parts)
    return id_of(b"".join(sha256(part).digest() for part in data))


def links_id(url: str, record_id: int) -> int:
    """The same body leads elsewhere from another address, so resolved links are keyed by both."""
    return id_of(f"{record_id} {url}".encode())
