"""Stable integer keys. The hash is cryptographic so that no page can be made to take another's place."""

from hashlib import sha256


def id_of(data: bytes) -> int:
    return int.from_bytes(sha256(data).digest()[:8], "little", signed=True)


def links_id(url: str, record_id: int) -> int:
    """The same body leads elsewhere from another address, so resolved links are keyed by both."""
    return id_of(f"{record_id} {url}".encode())
