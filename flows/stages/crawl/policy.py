"""Turns the settings into what the workers need to make requests."""

import os
import re
from pathlib import Path
from typing import Any

from ....crawler.access import Access, Login
from ....crawler.contract import FetchPolicy
from ....crawler.scrapy_settings import COMPONENT_LISTS
from ....store.errors import UserError, user_errors
from ....store.urls import host_of
from ....store.user_files.cookies import read_cookies
from ...settings.crawl import CrawlSettings, LoginSettings
from ...user_code import load_object

_VARIABLE = re.compile(r"\$\{(\w+)\}")


def fetch_policy(settings: CrawlSettings, project_folder: Path) -> FetchPolicy:
    access = Access(logins={origin: _login(origin, login, project_folder) for origin, login in settings.logins.items()})
    for origin in settings.private_origins:
        access.allow_private(origin)
    return FetchPolicy(
        settings.user_agent,
        settings.delay_s,
        settings.max_delay_s,
        settings.timeout_s,
        settings.max_body_bytes,
        settings.max_redirects,
        settings.documents,
        access,
        _pickled(settings.scrapy, project_folder) if settings.scrapy else b"",
    )


def _login(origin: str, login: LoginSettings, project_folder: Path) -> Login:
    place = f'[crawl.logins."{origin}"]'
    headers = {name: _expanded(value, place) for name, value in login.headers.items()}
    for name, value in headers.items():
        if not value.isprintable():
            raise UserError(f"{place}: the header {name} holds a line break or a control character.")
    file = login.cookies and project_folder / Path(_expanded(login.cookies, place)).expanduser()
    return Login(headers, read_cookies(file, host_of(f"{origin}/")) if file else ())


def _expanded(text: str, place: str) -> str:
    def value(variable: re.Match[str]) -> str:
        if not (found := os.environ.get(variable[1], "").strip()):
            raise UserError(f"{place} needs the environment variable {variable[1]}, which is not set.")
        return found

    return _VARIABLE.sub(value, text)


def _pickled(scrapy: dict[str, Any], project_folder: Path) -> bytes:
    """Classes from the project's folder are pickled with their code, so a Dask worker needs no copy of the file."""
    import cloudpickle

    def expanded(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: expanded(part) for name, part in value.items()}
        if isinstance(value, list):
            return list(map(expanded, value))
        return _expanded(value, "[crawl.scrapy]") if isinstance(value, str) else value

    def loaded(path: str) -> Any:
        return load_object(project_folder, path if ":" in path else ":".join(path.rsplit(".", 1)))

    values = expanded(scrapy)
    for name in COMPONENT_LISTS & scrapy.keys():
        values[name] = {loaded(path): priority for path, priority in scrapy[name].items()}
    with user_errors("A class in [crawl.scrapy] cannot be sent to the workers"):
        return cloudpickle.dumps(values)
