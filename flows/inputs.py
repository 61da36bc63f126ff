"""What a run reads: its flags, the folder's files, and what the folder remembers."""

import json
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from ..crawler.sources.seeds import is_remote
from ..store.errors import UserError
from ..store.files import expand_home, read_json, write_private
from ..store.project import ProjectFolder
from ..store.queries import SQL
from ..store.reading import open_results
from ..store.urls import without_secrets
from .settings import load_settings


@dataclass(frozen=True)
class RunRequest:
    """The flags of `run`, or the parameters of a flow."""

    seeds: tuple[str, ...] = ()
    warc: tuple[str, ...] = ()
    labels: str | None = None
    spam_labels: str | None = None
    hops: int | None = None
    no_crawl: bool = False
    recluster: bool = False
    accept_loss: bool = False
    end_trial: bool = False
    """With `no_crawl`: the pages and files are those of the last night, whatever ran since."""
    erase: bool = False
    """Leaves no trace of what forgotten.txt names, in any file."""
    due_at: datetime | None = None
    """When a schedule wanted it. Such a run waits for the project, and is dropped if its like has begun since."""

    def __post_init__(self) -> None:
        if self.hops is not None and self.hops < 0:
            raise UserError(f"--hops is {self.hops}, and must be 0 or more.")
        if self.no_crawl and (self.warc or self.hops is not None):
            raise UserError("--no-crawl analyses the stored pages, so it takes neither --warc nor --hops.")
        if self.warc and self.hops is not None:
            raise UserError("--warc takes all of an archive's pages, so it takes no --hops.")
        if self.accept_loss and self.no_crawl:
            raise UserError("--accept-loss publishes a crawl that was refused, so it takes no --no-crawl.")
        if self.end_trial and (self.seeds or self.labels or self.spam_labels):
            raise UserError("--end-trial goes back to the project's own files, so it takes no other file.")


@dataclass(frozen=True)
class Inputs:
    """Files are named as the project names its own, or by an absolute path, so that a project can move."""

    seeds: tuple[str, ...] = ()
    hops: int | None = None
    """None for an archive."""
    labels: str | None = None
    spam_labels: str | None = None
    trial: bool = False
    """Its pages are not those of the project's nights."""
    tries_labels: bool = False
    """Its label files are not the project's. Such a trial ends with the run."""


class InputHistory:
    """The inputs of the last run, and of the last that was no trial. Kept apart: an address may hold a token."""

    def __init__(self, project: ProjectFolder) -> None:
        self._project, self._path = project, project.state / "inputs.json"
        stored = read_json(self._path, None) or _stored_with_results(project)
        self.last, self.nightly = (_inputs(stored[role]) if role in stored else None for role in ("last", "nightly"))

    def remember(self, inputs: Inputs) -> None:
        write_private(self._path, self.as_json(inputs, with_secrets=True))

    def as_json(self, inputs: Inputs, with_secrets: bool) -> str:
        """What is to be remembered after a run with these inputs."""
        nightly = self.nightly if inputs.trial or inputs.tries_labels else inputs
        roles = {"last": inputs if inputs.trial else nightly, "nightly": nightly}
        stored = {role: asdict(value) for role, value in roles.items() if value}
        for value in stored.values() if not with_secrets else ():
            value["seeds"] = [without_secrets(source) if "://" in source else source for source in value["seeds"]]
        return json.dumps(stored)

    def inputs_for(self, request: RunRequest, hops_setting: int) -> Inputs:
        project = self._project
        goes_on = request.no_crawl and not request.due_at and not request.end_trial
        remembered = (self.last if goes_on else self.nightly) or Inputs()

        def chosen(flag: str | None, own: Path, earlier: str | None) -> str | None:
            if flag:
                path = expand_home(flag).absolute()
                return str(path.relative_to(project.folder) if path.is_relative_to(project.folder) else path)
            own_name = str(own.relative_to(project.folder))
            earlier = None if earlier == own_name else earlier
            has_own = _has_rows(own)
            return earlier if earlier and (request.no_crawl or not has_own) else own_name if has_own else None

        def source(flag: str) -> str | None:
            if is_remote(flag):
                return flag if "://" in flag else f"http://{flag}"
            return chosen(flag, project.seeds, None)

        if request.seeds:
            found = map(source, request.seeds)
        elif len(remembered.seeds) > 1 and (request.no_crawl or not _has_rows(project.seeds)):
            found = remembered.seeds
        else:
            found = [chosen(None, project.seeds, next(iter(remembered.seeds), None))]
        seeds = tuple(dict.fromkeys(filter(None, found)))
        hops = hops_setting if request.hops is None else request.hops
        if not (seeds or request.warc or request.no_crawl):
            raise UserError(
                f"There is nothing to crawl: {project.seeds} is missing or empty. Write one URL on each of its lines, "
                "or give --seeds or --warc."
            )
        nightly = self.nightly or Inputs()

        def is_tried(flag: str | None, own: Path, usual: str | None) -> bool:
            """A folder with no files of its own takes the flags of a crawl for its own."""
            differs = bool(flag) and chosen(flag, own, None) not in (str(own.relative_to(project.folder)), usual)
            return differs and bool(self.nightly) and (request.no_crawl or _has_rows(own) or _has_rows(project.seeds))

        return Inputs(
            seeds,
            remembered.hops if request.no_crawl else None if request.warc else hops,
            chosen(request.labels, project.topic_labels, remembered.labels),
            chosen(request.spam_labels, project.spam_labels, remembered.spam_labels),
            trial=request.no_crawl and remembered.trial,
            tries_labels=is_tried(request.labels, project.topic_labels, nightly.labels)
            or is_tried(request.spam_labels, project.spam_labels, nightly.spam_labels),
        )

    def marked_if_trial(self, inputs: Inputs, hops_setting: int, has_grown: bool = False) -> Inputs:
        """Marks a crawl or an archive as a trial if flags narrow or redirect what the project does at night.

        `has_grown`: its seeds include all of the last night's.
        """
        if self.nightly is None:
            return inputs
        if inputs.hops is None:
            return replace(inputs, trial=self.nightly.hops is not None)
        own = self._project.seeds
        usual_seeds = inputs.seeds in ((own.name,), self.nightly.seeds) or (has_grown and not _has_rows(own))
        return replace(inputs, trial=not usual_seeds or inputs.hops not in (hops_setting, self.nightly.hops))

    def goes_on_with_trial(self, inputs: Inputs, hops_setting: int) -> bool:
        last = self.last
        repeats = last is not None and last.trial and (inputs.seeds, inputs.hops) == (last.seeds, last.hops)
        return inputs.trial or (repeats and self.marked_if_trial(inputs, hops_setting).trial)


def _inputs(stored: dict[str, Any]) -> Inputs:
    """Version 0.1.0 stored one source of seeds, as a string."""
    seeds = stored.get("seeds") or ()
    return replace(Inputs(**stored), seeds=(seeds,) if isinstance(seeds, str) else tuple(seeds))


def _stored_with_results(project: ProjectFolder) -> dict[str, dict[str, Any]]:
    """For a folder that lacks inputs.json. Results of format 1 tell only what kind of run made them."""
    project.restore_link()
    if not project.results.exists():
        return {}
    with open_results(project) as results:
        if results.execute(SQL["format_version"]).fetchall() != [(1,)]:
            ((stored,),) = results.execute(SQL["remembered"], {"name": "inputs"}).fetchall()
            return json.loads(stored)
        ((source, trial),) = results.execute(SQL["last_night_source_and_trial"]).fetchall()
    nightly = {"hops": load_settings(project).crawl.hops if source == "crawl" else None}
    return {"nightly": nightly, "last": nightly | {"trial": trial}}


def _has_rows(path: Path) -> bool:
    """`init` leaves files that hold only a header."""
    return path.is_file() and (
        path.stat().st_size > 64 or path.read_bytes().strip() not in (b"", b"url,label", b"host,label")
    )
