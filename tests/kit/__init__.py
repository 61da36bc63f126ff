"""Real parts for tests: a web on loopback, and a project to run on it."""

from .pages import page, prose, write_warc
from .project import Folder, command
from .web import Link, Reply, Web, rate_limited, raw, redirect

__all__ = [
    "Folder",
    "Link",
    "Reply",
    "Web",
    "command",
    "page",
    "prose",
    "rate_limited",
    "raw",
    "redirect",
    "write_warc",
]
