"""Whether a page, or its site, refuses use for AI or for text and data mining (TDM).

The TDM Reservation Protocol is a report of a W3C community group. Content signals are lines of robots.txt.
"""

import json
import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from urllib.parse import unquote

from ..features.page_entry import PageEntry
from ..store.urls import origin_of
from .headers import PRODUCT_TOKEN
from .origin_files import file_text

_MAX_RULES = 1000
_AI_USES = ("ai-train", "ai-input")


@dataclass(frozen=True)
class OriginFiles:
    """What is remembered of one origin. A file is None if it is absent or says nothing about such use."""

    robots_txt: str | None = None
    tdmrep: str | None = None
    tdmrep_asked_on: date | None = None

    def reserves(self, url: str) -> bool:
        """By tdmrep.json, where the first rule that matches counts."""
        return next((is_reserved for pattern, is_reserved in self._tdm_rules if _matches(pattern, url)), False)

    def signals_no(self, url: str) -> bool:
        """By robots.txt. For each use the longest path counts, and between equal ones a "no"."""
        longest: dict[str, tuple[int, bool]] = {}
        for pattern, use, is_refused in self._signals:
            if _matches(pattern, url):
                longest[use] = max(longest.get(use, (0, False)), (len(pattern), is_refused))
        return any(is_refused for _, is_refused in longest.values())

    @cached_property
    def _tdm_rules(self) -> list[tuple[str, bool]]:
        return _tdm_rules(self.tdmrep or "")

    @cached_property
    def _signals(self) -> list[tuple[str, str, bool]]:
        return _content_signals(self.robots_txt or "")


def robots_txt_to_keep(text: str) -> str | None:
    return text if "content-signal" in text.lower() and _content_signals(text) else None


def tdmrep_to_keep(body: bytes) -> str | None:
    text = file_text(body)
    return text if _tdm_rules(text) else None


def opt_out_of(page: PageEntry, noai_tag: bool, tdm_tag: bool | None, files: OriginFiles | None) -> str | None:
    """The value of `pages.ai_opt_out_by`. For TDM a tag overrides the header, and the header overrides the file."""
    if noai_tag or page.noai_by_header:
        return "noai tag" if noai_tag else "noai header"
    if tdm_tag or (tdm_tag is None and page.tdm_by_header):
        return "TDM tag" if tdm_tag else "TDM header"
    if files and tdm_tag is None and page.tdm_by_header is None and files.reserves(page.url):
        return "tdmrep.json"
    return "robots.txt" if files and files.signals_no(page.url) else None


def _tdm_rules(text: str) -> list[tuple[str, bool]]:
    try:
        rules = json.loads(text)
    except (ValueError, RecursionError):
        return []
    return [
        (_as_path(rule["location"]), rule["tdm-reservation"] in (1, "1"))
        for rule in (rules if isinstance(rules, list) else [rules])[:_MAX_RULES]
        if isinstance(rule, dict)
        and isinstance(rule.get("location"), str)
        and rule.get("tdm-reservation") in (0, 1, "0", "1")
    ]


def _content_signals(robots_txt: str) -> list[tuple[str, str, bool]]:
    """A path pattern, a use and whether it is refused: of the groups for this crawler, or else of those for all."""
    signals: dict[str, list[tuple[str, str, bool]]] = {"*": [], PRODUCT_TOKEN: []}
    agents, is_naming_agents = {"*"}, False
    for line in robots_txt.splitlines():
        key, _, value = (part.strip() for part in line.partition("#")[0].partition(":"))
        if (key := key.lower()) == "user-agent":
            agents = (agents if is_naming_agents else set()) | {value.lower().partition("/")[0]}
        elif key == "content-signal":
            pattern = _as_path(value.split()[0]) if value.startswith(("/", "*")) else "/"
            for use, answer in re.findall(r"(?<![\w-])([\w-]+)\s*=\s*(yes|no)\b", value.lower()):
                for agent in agents & signals.keys() if use in _AI_USES else ():
                    signals[agent].append((pattern, use, answer == "no"))
        if key in ("user-agent", "content-signal", "allow", "disallow", "crawl-delay"):
            is_naming_agents = key == "user-agent"
    return (signals[PRODUCT_TOKEN] or signals["*"])[:_MAX_RULES]


def _as_path(pattern: str) -> str:
    return pattern if pattern.startswith(("/", "*")) else f"/{pattern}"


def _matches(pattern: str, url: str) -> bool:
    """As in robots.txt: a prefix, with * for any text and $ for the end. No backtracking, since sites write these."""
    path = unquote(url[len(origin_of(url)) :]) + "\0"
    first, *others = map(unquote, (pattern[:-1] + "\0" if pattern.endswith("$") else pattern).split("*"))
    position = len(first) if path.startswith(first) else -1
    for part in others:
        if position < 0 or (position := path.find(part, position)) < 0:
            return False
        position += len(part)
    return position >= 0
