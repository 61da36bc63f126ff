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
_SESSION = r"j?sessionid|phpsessid|aspsessionid\w*|sessid|cfid|cftoken|oscsid|zenid"
# Under some names a value may also be a page's own number or word. Those stay.
_NO_NUMBER = r"=(?!\d{0,6}$)"
_RANDOM = r"=(?:(?=[^-]*$)(?=.*\d)(?=.*[a-z]).{6}|[^-]{20}|(?=.*\d.*[a-z].*\d).{20})"
_NO_PART_OF_THE_ADDRESS = re.compile(
    rf"(?:{_TRACKING}|{_SESSION})(?:=|$)|session_id{_NO_NUMBER}|sid=[0-9a-f]{{26,}}$", re.I
)
_SECRET = re.compile(
    r"(?:(?!page|next|prev|cont)[\w-]+token|[\w-]*(?:(?:api|access|auth|secret)[_-]?key|secret|password|passwd)|pwd|jwt"
    r"|authorization|x-(?:amz|goog)-(?:signature|credential))="
    rf"|(?:token|pass)(?!=.{{0,3}}$){_NO_NUMBER}|(?:auth|key|sig|signature){_RANDOM}",
    re.I,
)
_PATH_SESSION = re.compile(rf";(?:{_SESSION})=[^/;?]*", re.I)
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
    """People leave the scheme out. Plain HTTP leads to HTTPS where a site has it, and not the other way round."""
    typed = typed.strip().strip("<>\"'\u200b\ufeff")
    if typed.startswith("//"):
        return f"http:{typed}"
    return f"http://{typed}" if _HOST_LIKE.match(typed) and not _HAS_SCHEME.match(typed) else typed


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
