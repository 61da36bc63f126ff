"""The files of a project folder, and the lock that keeps two runs apart."""

import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from .errors import UserError
from .files import expand_home

_MAX_LINK_BYTES = 4096  # A zip file may hold a link as a file with its target's name.


class ProjectFolder:
    def __init__(self, folder: str | Path) -> None:
        self.folder = expand_home(folder).resolve()
        self.settings = self.folder / "crawl-classify.toml"
        self.seeds = self.folder / "seeds.csv"
        self.topic_labels = self.folder / "labels" / "topics.csv"
        self.descriptions = self.folder / "labels" / "descriptions.csv"
        self.spam_labels = self.folder / "labels" / "spam.csv"
        self.edit_labels = self.folder / "labels" / "edits.csv"
        self.forgotten = self.folder / "forgotten.txt"
        self.refused_seeds = self.folder / "refused_seeds.txt"
        self.results = self.folder / "results.duckdb"
        self.report = self.folder / "report.html"
        self.state = self.folder / ".state"
        self.generations = self.state / "results"
        self.page_store = self.state / "pages"
        self.staged = self.state / "staged"
        self.journal = self.state / "journal.json"
        self.unsent = self.state / "unsent.json"
        self.models = self.state / "models"
        self.edits = self.state / "edits"
        self.prefect_settings = self.folder / "prefect.toml"
        self.prefect_home = self.state / "prefect"

    def keep_out_of_git(self) -> None:
        """Adds what runs write, Prefect's password among it, to the folder's .gitignore."""
        path, names = self.folder / ".gitignore", (b".state/", b"results.duckdb", b"report.html", b"prefect.toml")
        lines = path.read_bytes().splitlines() if path.exists() else []
        if missing := [name for name in names if name not in lines]:
            path.write_bytes(b"\n".join([*lines, *missing, b""]))

    def restore_link(self) -> None:
        """Some ways of copying a folder drop the link to the results, or leave it empty or broken."""
        if self.results.is_file() and self.results.stat().st_size > _MAX_LINK_BYTES:
            return
        if newest := max(self.generations.glob("[0-9]*.duckdb"), default=None):
            scratch = self.state / f"link.{os.getpid()}"
            try:
                scratch.symlink_to(newest.relative_to(self.folder))
                scratch.replace(self.results)
            except OSError:  # The folder may be read-only.
                self.results = newest

    @contextmanager
    def locked(self, name: str = "run", wait: bool = False) -> Iterator[None]:
        """The kernel frees the lock when its holder dies, however that happens."""
        self.state.mkdir(parents=True, exist_ok=True)
        with (self.state / f"{name}.lock").open("a+") as file:
            file.seek(0)
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError:
                holder = file.read() or "another process"
                raise UserError(f"Another `{name}` holds {self.folder}: {holder}. Wait for it, or stop it.") from None
            file.truncate(0)
            file.write(f"process {os.getpid()} on {socket.gethostname()}, since {datetime.now():%Y-%m-%d %H:%M:%S}")
            file.flush()
            yield
