"""Scrapy's settings for one crawl: ours, and over them the user's `[crawl.scrapy]`."""

import pickle
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .contract import FetchPolicy

_LAST_USER_PRIORITY = 1_000_000
_FIXED = frozenset(
    {
        *("DOWNLOADER", "DOWNLOADER_MIDDLEWARES_BASE", "DOWNLOAD_HANDLERS", "DOWNLOAD_HANDLERS_BASE"),
        *("DOWNLOAD_HANDLERS_BY_NAME", "TWISTED_REACTOR", "TWISTED_REACTOR_ENABLED"),
    }
)
"""The address guard and robots.txt rest on these, so a user cannot set them."""
WITHOUT_EFFECT = {
    "ROBOTSTXT_OBEY": "robots.txt is always obeyed",
    "DEPTH_LIMIT": "use `hops` under [crawl]",
    "CLOSESPIDER_PAGECOUNT": "use `max_pages` under [crawl]",
    "AUTOTHROTTLE_ENABLED": "each host's delay always adapts; `delay_s` under [crawl] is the shortest",
    "JOBDIR": "a crawl that was cut short always resumes",
    "ITEM_PIPELINES": "there are no items; use `extra_stages` under [pipeline]",
    "SPIDER_MIDDLEWARES": "only downloader middlewares see the requests",
    "FEEDS": "use `crawl-classify export`",
}
COMPONENT_LISTS = frozenset({"DOWNLOADER_MIDDLEWARES", "EXTENSIONS", "ADDONS"})
"""Settings that give a priority for each class."""

_HANDLER = f"{__package__}.download_handler.CurlDownloadHandler"
_OURS = f"{__package__}.middlewares"
_SCRAPY = "scrapy.downloadermiddlewares"
_MIDDLEWARES = {
    f"{_SCRAPY}.defaultheaders.DefaultHeadersMiddleware": 400,
    f"{_SCRAPY}.useragent.UserAgentMiddleware": 500,
    f"{_OURS}.truncation.TruncationMiddleware": 585,
    f"{_OURS}.compression.CompressionMiddleware": 590,
    f"{_OURS}.media_type.MediaTypeMiddleware": 595,
    f"{_OURS}.proxy.ProxyMiddleware": 750,
    f"{_SCRAPY}.httpcache.HttpCacheMiddleware": 900,
    # These see each request as it will be sent, whatever the user's middlewares did to it.
    f"{_OURS}.robots_txt.RobotsRulesMiddleware": _LAST_USER_PRIORITY + 1,
    f"{_OURS}.address_guard.AddressGuardMiddleware": _LAST_USER_PRIORITY + 2,
    f"{_OURS}.login.LoginMiddleware": _LAST_USER_PRIORITY + 3,
    f"{_OURS}.missing_issuer.MissingIssuerMiddleware": _LAST_USER_PRIORITY + 4,
    f"{_OURS}.throttle.ThrottleMiddleware": _LAST_USER_PRIORITY + 5,
}


def scrapy_settings(policy: "FetchPolicy") -> dict[str, Any]:
    """Retries, redirects and the queue are left out: they span processes here, so the frontier has them."""
    defaults = {
        "USER_AGENT": policy.user_agent,
        "DEFAULT_REQUEST_HEADERS": {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"},
        "DOWNLOAD_TIMEOUT": policy.timeout_s,
        "DOWNLOAD_MAXSIZE": policy.max_body_bytes,
        "DOWNLOAD_WARNSIZE": 0,
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        "COMPRESSION_MAX_ENCODINGS": 3,
        "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
        # The dispatcher and the download handler set the limits.
        "CONCURRENT_REQUESTS_PER_DOMAIN": 100_000,
        "RESPONSE_MAX_ACTIVE_SIZE": 0,
        "EXTENSIONS_BASE": {},  # Among these are a telnet console and a remote-control server.
        "SPIDER_MIDDLEWARES_BASE": {},
    }
    fixed = {
        "TWISTED_REACTOR_ENABLED": False,
        "DOWNLOADER_MIDDLEWARES_BASE": _MIDDLEWARES,
        "DOWNLOAD_HANDLERS": dict.fromkeys(("data", "file", "ftp", "ftps", "s3"))
        | {"http": _HANDLER, "https": _HANDLER},
    }
    theirs = pickle.loads(policy.scrapy_settings) if policy.scrapy_settings else {}
    return defaults | {name: value for name, value in theirs.items() if name not in WITHOUT_EFFECT} | fixed


def checked_settings(typed: dict[str, Any]) -> dict[str, Any]:
    """The user's settings, as Scrapy names them. Raises a ValueError for one that cannot work here."""
    settings = {name.upper(): value for name, value in typed.items()}
    if fixed := settings.keys() & _FIXED:
        raise ValueError(f"{min(fixed)} cannot be set, since the address guard and robots.txt depend on it")
    for name in COMPONENT_LISTS & settings.keys():
        if not isinstance(settings[name], dict):
            raise ValueError(f'{name} gives a priority for each class, as in {{ "my_module.MyClass" = 543 }}')
        settings[name] = dict(_priorities(settings[name]))
        for path, priority in settings[name].items():
            if path.startswith("crawl_classify."):
                raise ValueError(f"{path} cannot be moved or turned off")
            if priority is not None and not (isinstance(priority, int | float) and priority <= _LAST_USER_PRIORITY):
                raise ValueError(f"the priority of {path} must be a number up to {_LAST_USER_PRIORITY:,}, or false")
    return settings


def _priorities(typed: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads a name with dots and no quotation marks as nested tables, and has no None."""
    for name, value in typed.items():
        if isinstance(value, dict):
            yield from _priorities(value, f"{prefix}{name}.")
        else:
            yield prefix + name, None if value is False else value
