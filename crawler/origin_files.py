"""Where an origin has its robots.txt and its tdmrep.json, and the limits on reading them."""

ROBOTS_PATH, TDMREP_PATH = "/robots.txt", "/.well-known/tdmrep.json"
# RFC 9309 asks that at least 500 KiB be read, and five redirects followed.
MAX_FILE_BYTES = 512 << 10
MAX_FILE_REDIRECTS = 5


def file_text(body: bytes) -> str:
    return body[:MAX_FILE_BYTES].decode("utf-8-sig", "replace")
