"""Two nights on the demo's web, and what they found."""

import csv
import shlex
import shutil
import sys
from pathlib import Path

from ...api import Project, UserError
from ..run import print_summary, spinner
from .findings import print_findings
from .server import serving
from .web import DESCRIPTIONS, demo_web

_MARK = "# The demo's project. Its hosts exist only while `crawl-classify demo` runs; --no-crawl works at any time.\n"
_QUERY_TO_TRY = "SELECT url, topic FROM results"


def tour(folder: Path) -> None:
    project = Project(folder)
    _prepare(project)
    paths = project.paths
    _write_table(paths.descriptions, ("topic", "description"), DESCRIPTIONS)
    for night in (1, 2):
        web = demo_web(night)
        _write_table(paths.seeds, ("url", "label"), [*web.seeds, *((url, "") for url in web.pdfs)])
        _write_table(paths.spam_labels, ("host", "label"), web.spam_labels)
        print(f"\nNight {night}", file=sys.stderr)
        with serving(web), spinner() as show:
            summary = project.run(on_progress=show)
        print_summary(summary)
    print_findings(project)
    program = "crawl-classify" if shutil.which("crawl-classify") else sys.argv[0]
    print(f"\nOpen {folder / paths.report.name} in a browser, or try:")
    print(f"  {shlex.join([program, 'sql', _QUERY_TO_TRY, '--project', str(folder)])}")


def _write_table(path: Path, header: tuple[str, str], rows: list[tuple[str, str]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def _prepare(project: Project) -> None:
    """Makes the demo's folder, or clears an earlier demo."""
    paths = project.paths
    is_demo = paths.settings.is_file() and paths.settings.read_bytes().startswith(_MARK.encode())
    if is_demo and paths.seeds.is_file():  # Someone may have made it their own project.
        is_demo = all(b".example" in line for line in paths.seeds.read_bytes().splitlines()[1:])
    if paths.folder.exists() and not is_demo and (paths.folder.is_file() or any(paths.folder.iterdir())):
        raise UserError(f"{paths.folder} is neither empty nor an earlier demo. Name another folder.")
    shutil.rmtree(paths.state, ignore_errors=True)
    for path in (paths.results, paths.topic_labels, paths.edit_labels):
        path.unlink(missing_ok=True)
    paths.spam_labels.parent.mkdir(parents=True, exist_ok=True)
    paths.settings.write_text(f"{_MARK}[crawl]\ndelay_s = 0\n")
