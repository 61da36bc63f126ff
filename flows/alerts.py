"""Alerts through Apprise. An address is a secret, so messages name it by its position."""

import json
import logging
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..store.errors import UserError
from ..store.files import read_json, write_private

if TYPE_CHECKING:
    from .run import Run

_MAX_UNSENT_RUNS = 30
_UNSET = re.compile(r"\$\{?[A-Z_]{3}")
# A page's title must not call everyone in a chat room.
_MENTIONS = {
    "@everyone": "@\u200beveryone",
    "@here": "@\u200bhere",
    "@channel": "@\u200bchannel",
    "<!": "<\u200b!",
    "<@": "<\u200b@",
}


def check_addresses(urls: Sequence[str]) -> None:
    _services(urls)


def send_alert(urls: Sequence[str], title: str, body: str, failure: bool = False) -> list[str]:
    """Sends plain text to each address, and says which ones did not take it."""
    if not urls:
        return []
    from apprise import NotifyFormat, NotifyType

    for mention, harmless in _MENTIONS.items():
        title, body = title.replace(mention, harmless), body.replace(mention, harmless)
    kind = NotifyType.FAILURE if failure else NotifyType.WARNING
    return [
        f"the alert did not reach address {number} of [alerts] urls"
        for number, service in enumerate(_services(urls), 1)
        if not service.notify(body, title, kind, body_format=NotifyFormat.TEXT)
    ]


def keep_for_digest(run: "Run") -> None:
    """Before publishing, so that neither a crash nor a receiver's outage loses what deserves attention."""
    if run.trial:
        return
    unsent = {key: lines for key, lines in read_json(run.project.unsent, {}).items() if int(key) < run.run_id}
    if lines := [f"{note.stage}: {note.text}" for note in run.notes if note.kind == "attention"]:
        unsent[str(run.run_id)] = lines
    if unsent and run.settings.alerts.urls:
        write_private(run.project.unsent, json.dumps(dict(list(unsent.items())[-_MAX_UNSENT_RUNS:])))
    else:
        run.project.unsent.unlink(missing_ok=True)


def send_digest(run: "Run") -> None:
    if run.trial or not (unsent := read_json(run.project.unsent, {})):
        return
    lines = [line if int(key) == run.run_id else f"{line} (run {key})" for key, said in unsent.items() for line in said]
    title = f"crawl-classify: {run.project.folder.name}, run {run.run_id}, needs attention"
    problems = send_alert(run.settings.alerts.urls, title, "\n".join([*lines, f"See {run.project.report}"]))
    for problem in problems:
        run.note(problem)
    if len(problems) < len(run.settings.alerts.urls):
        run.project.unsent.unlink()


def _services(urls: Sequence[str]) -> list[Any]:
    if not urls:
        return []
    from apprise import Apprise

    for name in ("apprise", "urllib3"):  # Their messages quote addresses.
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    services = []
    for number, url in enumerate(urls, 1):
        services.append(service := Apprise())
        if _UNSET.search(url := os.path.expandvars(url)) or not service.add(url):
            raise UserError(
                f"Address {number} of [alerts] urls is not one that Apprise knows, or names a variable that is not "
                "set. A webhook is written jsons://host/path."
            )
    return services
