"""Real parts for tests: a web on loopback, and a project to run on it."""

from .pages import page, prose, write_warc
from .project import Folder, command
from .web import Reply, Web, redirect

__all__ = ["Folder", "Reply", "Web", "command", "page", "prose", "redirect", "write_warc"]
