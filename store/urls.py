"""One spelling for each address, and the parts that policies look at."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from ada_url import join_url, normalize_url

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_TRACKING = (
    r"utm_\w+|mtm_\w+|pk_(?:campaign|kwd|source|medium)|[gd]clid|gclsrc|[gw]braid|fbclid|msclkid|yclid|twclid|ttclid"
    r"|igshid|srsltid|mc_[ce]id|_ga|_gl|_hsenc|_hsmi|mkt_tok"
)
_SESSION = r"jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid"
# Under some names a value may also name the page: a small number, a word, or words with hyphens. Those stay.
_NO_NAME = r"=(?!(?-i:\d{0,6}|[A-Za-z][a-z]{1,15}(?:[-+_][A-Za-z][a-z]{0,15}){0,4})$)"
_SAYS_SECRET = r"=.*(?:secret|passw|token)"
_RANDOM = r"=(?![a-z]{1,8}\d{1,6}$)(?:(?=[^-]*$)(?=.*\d)(?=.*[a-z]).{6}|[^-]{20}|(?=.*\d.*[a-z].*\d).{20})"
_CREDENTIAL = r"api|access|auth|secret|private"
_PAGING = r"page|paging|pagination|next|prev|cont|resum|cursor|skip|scroll|start|offset"
_NO_PART_OF_THE_ADDRESS = re.compile(
    rf"(?:{_TRACKING}|{_SESSION})(?:=|$)|sess(?:ion)?_?id{_NO_NAME}|sid=[0-9a-f]{{26,}}$", re.I
)
_SECRET = re.compile(
    rf"(?:[\w-]*(?:(?:{_CREDENTIAL})[_-]?(?:key|token)|secret|password|passwd)|pwd|jwt|authorization"
    r"|(?:user|session|id|refresh|bearer|login)[_-]?token|x-(?:amz|goog)-(?:signature|credential))="
    rf"|(?:(?!\W*(?:{_PAGING}))[\w-]*token|pass)(?:(?!=.{{0,3}}$){_NO_NAME}|{_SAYS_SECRET})"
    rf"|(?:auth|key|sig|signature)(?:{_RANDOM}|{_SAYS_SECRET}\d)",
    re.I,
)
_PATH_SESSION = re.compile(rf";(?:{_SESSION}|sess(?:ion)?id)=[^/;?]*", re.I)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_CREDENTIALS = re.compile(r"^(\s*(?:[a-z][a-z0-9+.-]*:[/\\]+)?)[^/?#]*@", re.I)
_HAS_SCHEME = re.compile(r"mailto:|[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$)|[^/@]*@)", re.I)
_HOST_LIKE = re.compile(
    r"(?:[^/@\s]+@)?(?:(?:[\w-]+\.)+(?:[^\W\d][\w-]+)\.?|localhost|[\w-]+(?=:\d+(?:/|$))|[\d.]{7,}|\[.+\])(?:[:/?#]|$)"
)


def normalise(url: str, base: str | None = None) -> str | None:
    """The address as a browser resolves it, less fragment, secrets, session and tracking. None unless it is HTTP(S)."""
    try:
        url = join_url(base, url) if base else normalize_url(url)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    url = url.partition("#")[0]
    if "@" in url:
        url = _CREDENTIALS.sub(r"\1", url)
    if "%" in url:
        url = _ESCAPE.sub(_tidy_escape, url)
    if ";" in url:
        url = (origin := origin_of(url)) + _PATH_SESSION.sub("", url[len(origin) :])
    if "?" in url:
        url = _without_parameters(url, _NO_PART_OF_THE_ADDRESS, _SECRET)
    return url


def with_scheme(typed: str) -> str:
    """People leave the scheme out. Such an address is known under HTTP, though a crawl tries HTTPS first."""
    typed = typed.strip().strip("<>\"'\u200b\ufeff")
    if typed.startswith("//"):
        return f"http:{typed}"
    return f"http://{typed}" if _HOST_LIKE.match(typed) and not _HAS_SCHEME.match(typed) else typed


def over_https(url: str) -> str:
    """The same address with HTTPS."""
    return normalize_url(url.replace("http://", "https://", 1))


def from_typed(typed: str) -> str | None:
    """`normalise` for what a person wrote, such as a bare `example.org`."""
    return normalise(with_scheme(typed))


def without_secrets(given: str) -> str:
    """The address as it was given, less `user:password@` and parameters that hold a token."""
    if "@" in given and from_typed(given) is None:  # A password with a / or # in it.
        given = re.sub(r"^(\s*[a-z]+://)?.*@", r"\1", given, flags=re.I | re.S)
    address, mark, fragment = _CREDENTIALS.sub(r"\1", given).partition("#")
    address = _without_parameters(_PATH_SESSION.sub("", address), _SECRET)
    has_secret = any(_SECRET.match(part) for part in re.split(r"[?&]", fragment))
    return address if has_secret else address + mark + fragment


def origin_of(url: str) -> str:
    """Scheme, host and port of a normalised address."""
    return url[: url.index("/", 8)]


def host_of(url: str) -> str:
    """The host name of a normalised address, without its port."""
    authority = url.split("/", 3)[2]
    return authority if ":" not in authority or authority[-1] == "]" else authority.rsplit(":", 1)[0]


def server_of(url: str) -> str:
    """What a rate and a cap apply to: a host name, or one port of a bare address."""
    host = host_of(url)
    return url.split("/", 3)[2] if host == "localhost" or _is_address(host) else host


@lru_cache(maxsize=100_000)
def site_of(host: str) -> str:
    """The registrable domain. Tenants of a hosting platform are separate sites, and so is each IP address."""
    return host if _is_address(host) else _public_suffixes("xn--" in host).privatesuffix(host) or host


def site_name(host: str) -> str:
    """The site without its ending, so that shop.de and shop.co.uk are editions of shop.com."""
    site = site_of(host)
    return site if site[-1].isdigit() else site.partition(".")[0]


def owner_of(url: str) -> str:
    """Whose an address is: its site, or one port of a bare address."""
    return site_of(host) if (host := host_of(url)) == (server := server_of(url)) else server


def without_scheme_and_www(url: str) -> str:
    """What stays the same when a site moves to HTTPS, or gains or loses its `www.`."""
    return host_of(url).removeprefix("www.") + url[len(origin_of(url)) :]


def _is_address(host: str) -> bool:
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


@cache
def _public_suffixes(with_punycode: bool) -> "PublicSuffixList":
    """Encoding every rule takes ten times as long as reading the list, and few crawls need it."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_encoded_idn=with_punycode)


def _tidy_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if _UNRESERVED.match(character) else match[0].upper()


def _without_parameters(url: str, *unwanted: re.Pattern[str]) -> str:
    path, _, query = url.partition("?")
    kept = "&".join(part for part in query.split("&") if not any(pattern.match(part) for pattern in unwanted))
    return f"{path}?{kept}" if kept else path
