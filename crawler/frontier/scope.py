"""Which linked addresses a crawl refuses without a request."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from itertools import groupby

from ...features.documents.formats import formats
from ...store.urls import from_typed, host_of
from ..outcomes import Outcome

MAX_URL_CHARACTERS = 2048
MAX_PATH_SEGMENTS = 24
MAX_SEGMENT_REPEATS = 4

DENY_DOMAINS = (
    *("facebook.com", "fb.com", "instagram.com", "threads.net", "twitter.com", "x.com", "t.co", "bsky.app"),
    *("linkedin.com", "pinterest.com", "tiktok.com", "snapchat.com", "youtube.com", "youtu.be", "vk.com", "weibo.com"),
    *("whatsapp.com", "wa.me", "t.me", "discord.com", "discord.gg", "addthis.com", "addtoany.com", "sharethis.com"),
    *("accounts.google.com", "login.microsoftonline.com", "login.live.com", "appleid.apple.com"),
    *("googletagmanager.com", "doubleclick.net", "gstatic.com", "fonts.googleapis.com", "ajax.googleapis.com"),
    *("cdnjs.cloudflare.com", "jsdelivr.net", "unpkg.com", "akamaihd.net", "gravatar.com"),
)
DENY_URLS = (
    *("/login$", "/logout$", "/signin$", "/sign-in$", "/sign_in$", "/signout$", "/signup$", "/sign-up$", "/sign_up$"),
    *("/login.php", "/wp-login.php", "/wp-admin", "/cdn-cgi", "/sharer", "/sharer.php", "/share?", "/cart?"),
    *("?action=edit", "?action=login", "?action=logout", "?replytocom=*", "?share=*", "?add-to-cart=*"),
)

_OTHER_MEDIA = (
    "jpg jpeg png gif webp avif svg ico bmp tif tiff mp3 mp4 m4a m4v ogg ogv wav flac webm avi mov mkv wmv ps doc docx "
    "xls xlsx ppt pptx odt ods odp epub zip gz tgz bz2 xz 7z rar tar iso exe msi dmg apk deb rpm jar css woff woff2 ttf"
)


def domain_of(typed: str) -> str | None:
    """`Example.org`, `*.example.org`, `.org` and `https://example.org/` all name a domain."""
    url = from_typed(f"http://{typed.strip().rpartition('://')[2].lstrip('*.')}")
    return host_of(url) if url and url.count("/") == 3 and url.endswith("/") else None


class Scope:
    def __init__(
        self,
        allow_domains: Sequence[str],
        deny_domains: Sequence[str],
        deny_urls: Sequence[str],
        forgotten: Container[str] = (),
        documents: Container[str] = ("html",),
    ) -> None:
        endings = {ending: name in documents for name, known in formats().items() for ending in known.endings}
        unwanted = (ending for ending in [*_OTHER_MEDIA.split(), *endings] if not endings.get(ending))
        # A colon marks a wiki's page about a file, which is HTML.
        self._other_media = re.compile(rf"/[^/:]*\.(?:{'|'.join(unwanted)})$", re.I)
        self.forgotten = forgotten
        self._allowed, self._denied = frozenset(allow_domains), frozenset(deny_domains)
        # Alternatives that start alike are searched for several times faster.
        alike = groupby(sorted(map(_url_pattern, deny_urls)), lambda pattern: pattern[:4])
        self._denied_urls = [re.compile("|".join(patterns)) for _, patterns in alike]

    def host_refusal(self, host: str) -> Outcome | None:
        labels = host.rstrip(".").split(".")
        domains = {".".join(labels[start:]) for start in range(len(labels))}
        denied = max(map(len, domains & self._denied), default=0)
        allowed = max(map(len, domains & self._allowed), default=0)
        if denied > allowed:  # The more exact entry wins, and a domain that the user allows beats a default.
            return Outcome.DENIED_DOMAIN
        return Outcome.OUT_OF_SCOPE if self._allowed and not allowed else None

    def url_refusal(self, url: str) -> Outcome | None:
        if len(url) > MAX_URL_CHARACTERS:
            return Outcome.MAX_URL_LENGTH
        for pattern in self._denied_urls:
            if pattern.search(url):
                return Outcome.DENIED_URL
        path, question, _ = url[url.index("/", 8) :].partition("?")
        if (depth := path.count("/")) > MAX_SEGMENT_REPEATS:
            segments = path[1:].split("/")
            repeats = depth - len(set(segments)) >= MAX_SEGMENT_REPEATS and max(Counter(segments).values())
            if depth > MAX_PATH_SEGMENTS or repeats > MAX_SEGMENT_REPEATS:
                return Outcome.MAX_PATH_DEPTH
        return Outcome.NOT_HTML if not question and self._other_media.search(path, path.rindex("/")) else None


def _url_pattern(entry: str) -> str:
    """Whole path segments anywhere, or from the root if a host is named; then whole query parameters."""
    place, question, query = entry.strip().rpartition("://")[2].partition("?")
    at_end, place = place.endswith("$"), place.removesuffix("$")
    host, slash, path = place.partition("/")
    if not (slash and host) or (host and "." not in host):
        host, path = "", place

    def wild(text: str, within: str) -> str:
        return re.escape(text).replace(r"\*", f"[^{within}]*")

    pattern = rf"^https?://(?:[^/]*\.)?{wild(host.lower(), '/')}" if host else ""
    if path := path.strip("/"):
        then = "(?=/?[?])" if question else "(?=/?(?:[?]|$))" if at_end else "(?=[/?]|$)"
        pattern += ("/" if host else "/(?<!://)") + wild(path, "/?") + then
    elif host:
        pattern += "(?=/)"
    if query:
        pattern += ("[^?]*[?](?:.*&)?" if pattern else "[?&]") + wild(query, "&") + "(?:&|$)"
    return f"(?:{pattern or '(?!)'})"
