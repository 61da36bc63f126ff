"""The outcomes of a URL. These are the values of `fetches.outcome`."""

from enum import StrEnum


class Outcome(StrEnum):
    OK = "ok"
    NOT_MODIFIED = "not_modified"
    REDIRECT = "redirect"
    LINK_LIST = "link_list"

    HTTP_ERROR = "http_error"
    DNS_ERROR = "dns_error"
    CONNECTION_ERROR = "connection_error"
    TLS_ERROR = "tls_error"
    PROXY_ERROR = "proxy_error"
    TIMEOUT = "timeout"
    BAD_RESPONSE = "bad_response"
    HOST_DOWN = "host_down"
    HOST_BLOCKED = "host_blocked"
    ROBOTS_UNREACHABLE = "robots_unreachable"
    REDIRECT_LOOP = "redirect_loop"

    PARSE_ERROR = "parse_error"
    MAX_PARSE_TIME = "max_parse_time"
    MAX_PARSE_MEMORY = "max_parse_memory"
    WORKER_DIED = "worker_died"

    SCANNED_DOCUMENT = "scanned_document"
    LOCKED_DOCUMENT = "locked_document"
    BROKEN_DOCUMENT = "broken_document"

    NOT_HTML = "not_html"
    ROBOTS_DENIED = "robots_denied"
    PRIVATE_ADDRESS = "private_address"
    INVALID_URL = "invalid_url"
    OUT_OF_SCOPE = "out_of_scope"
    DENIED_DOMAIN = "denied_domain"
    DENIED_URL = "denied_url"
    NOT_IN_ARCHIVE = "not_in_archive"
    FORGOTTEN = "forgotten"
    IGNORED = "ignored"
    PASSED_OVER = "passed_over"

    # A cap is named after its setting, where it has one.
    MAX_PAGES = "max_pages"
    MAX_PAGES_PER_HOST = "max_pages_per_host"
    MAX_HOURS = "max_hours"
    MAX_BODY = "max_body_mb"
    MAX_DELAY = "max_delay_s"
    MAX_REDIRECTS = "max_redirects"
    MAX_NESTING = "max_nesting"
    MAX_URL_LENGTH = "max_url_length"
    MAX_PATH_DEPTH = "max_path_depth"


class DownloadError(Exception):
    """A request gave no answer, or was not made."""

    def __init__(self, outcome: Outcome, detail: str | None = None, is_transient: bool = False) -> None:
        super().__init__(detail or outcome)
        self.outcome, self.detail, self.is_transient = outcome, detail, is_transient


UNREACHABLE = frozenset(
    {
        Outcome.DNS_ERROR,
        Outcome.CONNECTION_ERROR,
        Outcome.TLS_ERROR,
        Outcome.PROXY_ERROR,
        Outcome.TIMEOUT,
        Outcome.HOST_DOWN,
        Outcome.ROBOTS_UNREACHABLE,
    }
)
"""The host did not answer."""

NO_TEXT = frozenset({Outcome.NOT_HTML, Outcome.SCANNED_DOCUMENT, Outcome.LOCKED_DOCUMENT})
"""The answer is sound, and holds no text that can be read."""

WITHDRAWN = NO_TEXT | {Outcome.ROBOTS_DENIED, Outcome.PRIVATE_ADDRESS, Outcome.FORGOTTEN}
"""No outage: the address no longer offers a page that we may keep."""

UNPROCESSED = frozenset({Outcome.PARSE_ERROR, Outcome.MAX_PARSE_TIME, Outcome.MAX_PARSE_MEMORY, Outcome.WORKER_DIED})
"""The page crashed or exhausted a process, and did so again when it was tried alone."""

FAILURES = (
    UNREACHABLE
    | UNPROCESSED
    | {Outcome.HTTP_ERROR, Outcome.HOST_BLOCKED, Outcome.BAD_RESPONSE, Outcome.REDIRECT_LOOP, Outcome.BROKEN_DOCUMENT}
)
