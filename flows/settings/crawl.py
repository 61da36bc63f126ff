"""[crawl]"""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ...crawler.frontier.scope import DENY_DOMAINS, DENY_URLS, domain_of
from ...crawler.headers import user_agent
from ...crawler.scrapy_settings import checked_settings
from ...features.documents.formats import formats
from ...store.urls import from_typed, origin_of
from .section import Section, Strings, plain_name


def _as_names(typed: Any) -> Any:
    names = typed.split(",") if isinstance(typed, str) else typed
    return [plain_name(str(name)) for name in names if name] if isinstance(names, list) else names


class LoginSettings(Section):
    headers: dict[str, str] = Field(default_factory=dict)
    cookies: str = ""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not (self.headers or self.cookies):
            raise ValueError('give `headers = { Authorization = "Bearer ${TOKEN}" }` or `cookies = "cookies.txt"`')
        if not all(re.fullmatch(r"[\w-]+", name, re.A) for name in self.headers):
            raise ValueError("a header's name has only letters, digits and hyphens")
        return self


class CrawlSettings(Section):
    hops: int = Field(2, ge=0, le=100)
    """How many links to follow from a seed. 0: the seeds alone."""
    strategy: Literal["breadth", "focused"] = "breadth"
    """With "focused", max_pages is spent on the links most likely to be on topic, as far as hops allows."""
    discover: Annotated[tuple[Literal["sitemaps", "feeds", "pagination"], ...], BeforeValidator(_as_names)] = ()
    """More ways to pages, at no cost in hops: any of "sitemaps", "feeds" and "pagination"."""
    delay_s: float = Field(1.0, ge=0)
    """Between requests to one host. A longer Crawl-delay wins."""
    contact: str = Field("", max_length=200)
    """Your e-mail address or web page. It goes into the User-Agent, so that a site's owner can reach you."""
    scope: Literal["web", "seed-sites"] = "web"
    """Where links may lead: "web" or "seed-sites"."""
    allow_domains: Strings = ()
    """Empty: anywhere. A domain includes its subdomains."""
    deny_domains: Strings = DENY_DOMAINS
    """Never crawled, unless as a seed. Your list replaces this one."""
    deny_urls: Strings = DENY_URLS
    """Never crawled, unless as a seed: whole path segments, then ?parameters. * is any text, $ the path's end."""
    private_origins: Strings = ()
    """Hosts, with a port if needed, that may have a private address. Those in your own seed list are always allowed."""
    documents: Strings = tuple(formats())
    """The kinds of document to read. "html" must be one of them."""
    ignore_selectors: Strings = ()
    """CSS selectors for parts of pages that count as neither text nor change. Their links are still followed."""
    render: Literal["auto", "never", "always"] = "auto"
    """Which pages a browser runs the scripts of: "auto", "never" or "always". It needs the extra [browser]."""
    max_pages: int = Field(100_000, ge=1)
    """The most pages that a run keeps."""
    max_pages_per_host: int = Field(2_000, ge=1)
    """The most addresses that a run requests from one host."""
    max_hours: float = Field(4, gt=0)
    """No request starts after this long. The next run begins with the pages that have waited longest."""
    max_body_mb: float = Field(16, gt=0, le=1024)
    """The largest page, unpacked."""
    max_redirects: int = Field(10, ge=0, le=30)
    """The longest chain of redirects."""
    max_delay_s: float = Field(120, ge=0)
    """A host whose Crawl-delay or Retry-After asks for more is skipped for the night."""
    timeout_s: float = Field(30, gt=0)
    """The time limit for one whole response."""
    max_failed_hosts_share: float = Field(0.5, ge=0, le=1)
    """If more of the hosts that answered last time are unreachable, the run fails and publishes nothing."""
    logins: dict[str, LoginSettings] = Field(default_factory=dict)
    """For each origin that you may log in to: `headers`, or a `cookies` file. ${NAME} is an environment variable."""
    scrapy: dict[str, Any] = Field(default_factory=dict)
    """Scrapy's own settings, such as DOWNLOADER_MIDDLEWARES."""

    @property
    def max_body_bytes(self) -> int:
        return int(self.max_body_mb * 2**20)

    @property
    def user_agent(self) -> str:
        return user_agent(self.contact)

    @field_validator("contact")
    @classmethod
    def _one_line(cls, typed: str) -> str:
        return " ".join(typed.split())

    @field_validator("allow_domains", "deny_domains")
    @classmethod
    def _domains(cls, typed: tuple[str, ...]) -> tuple[str, ...]:
        if wrong := next((entry for entry in typed if not domain_of(entry)), None):
            raise ValueError(f"{wrong!r} is not a domain such as example.org; paths belong in deny_urls")
        return tuple(filter(None, map(domain_of, typed)))

    @field_validator("private_origins")
    @classmethod
    def _origins(cls, typed: tuple[str, ...]) -> tuple[str, ...]:
        urls = [from_typed(entry if "://" in entry else f"http://{entry}") for entry in typed]
        if None in urls:
            raise ValueError("each entry must be a host such as wiki.internal or 10.0.0.5:8080")
        return tuple(origin_of(url) for url in urls if url)

    @field_validator("documents")
    @classmethod
    def _documents(cls, typed: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(sorted({name.strip(". ").lower() for name in typed}))
        if wrong := [name for name in names if name not in formats()]:
            raise ValueError(f"{wrong[0]!r} cannot be read; the kinds are {', '.join(formats())}")
        if "html" not in names:
            raise ValueError('"html" is needed, since a crawl finds its documents through web pages')
        return names

    @field_validator("logins")
    @classmethod
    def _login_origins(cls, typed: dict[str, LoginSettings]) -> dict[str, LoginSettings]:
        """Without a scheme it is HTTPS, so that no secret goes in the clear unasked."""
        urls = [from_typed(entry if "://" in entry else f"https://{entry}") for entry in typed]
        if not all(url and url == f"{origin_of(url)}/" and "*" not in url for url in urls):
            raise ValueError(
                'each login is for one origin, with no path, as in [crawl.logins."https://wiki.example.org"]'
            )
        return {origin_of(url): login for url, login in zip(urls, typed.values(), strict=True) if url}

    @field_validator("scrapy")
    @classmethod
    def _scrapy(cls, typed: dict[str, Any]) -> dict[str, Any]:
        return checked_settings(typed)

    @field_validator("ignore_selectors")
    @classmethod
    def _selectors(cls, selectors: tuple[str, ...]) -> tuple[str, ...]:
        from selectolax.lexbor import LexborHTMLParser, SelectolaxError

        for selector in selectors:
            try:
                LexborHTMLParser("<p>").css(selector)
            except SelectolaxError:
                raise ValueError(f"{selector!r} is not a CSS selector") from None
        return selectors
