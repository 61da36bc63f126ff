"""A project folder for a test, and the installed command."""

import json
import subprocess
from pathlib import Path

from crawl_classify.flows.inputs import RunRequest
from crawl_classify.flows.pipeline import refresh
from crawl_classify.store.project import ProjectFolder
from crawl_classify.store.reading import open_results

from .processes import program

COMMAND = program("crawl-classify")


def command(*arguments, check=True, **options):
    """The installed command, in a process of its own."""
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


class Folder(ProjectFolder):
    """A project with no delay between requests."""

    def __init__(self, folder):
        super().__init__(folder)
        self._sections = {}
        self.set(crawl={"delay_s": 0})

    def set(self, **sections):
        for name, values in sections.items():
            self._sections.setdefault(name, {}).update(values)
        lines = []
        for name, values in self._sections.items():
            lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in values.items())]
        self.write(self.settings, "\n".join(lines))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def run(self, *seed_rows, **flags):
        """One night, in this process. Returns the summary's lines as one text."""
        if seed_rows:
            self.write(self.seeds, "\n".join(seed_rows) + "\n")
        for name in {"warc", "seeds"} & flags.keys():
            given = flags[name]
            flags[name] = tuple(map(str, given if isinstance(given, list | tuple) else [given]))
        flags = {name: str(value) if isinstance(value, Path) else value for name, value in flags.items()}
        request = RunRequest(**flags)
        self.summary = refresh(self, request)
        return "\n".join(f"{stage} {kind}: {text}" for stage, kind, text in self.summary.notes)

    def night(self, *seed_rows, **flags):
        """One run. Returns what happened to each page in it."""
        self.run(*seed_rows, **flags)
        return self.mapping("SELECT url, change FROM page_changes WHERE run_id = (SELECT max(run_id) FROM runs)")

    def outcomes(self):
        return self.mapping("SELECT url, outcome FROM fetches")

    def sql(self, query, *parameters):
        with open_results(self) as connection:
            return connection.execute(query, parameters).fetchall()

    def column(self, query, *parameters):
        return [row[0] for row in self.sql(query, *parameters)]

    def mapping(self, query, *parameters):
        return dict(self.sql(query, *parameters))
