"""Remembers each origin's robots.txt and tdmrep.json, as far as they hold opt-outs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import timedelta

import pyarrow as pa

from ....crawler.contract import HostState
from ....crawler.opt_outs import OriginFiles, robots_txt_to_keep, tdmrep_to_keep
from ....store.queries import SQL
from ....store.urls import origin_of
from ...context import RunContext

_ABSENCE_LASTS = timedelta(days=7)


def _last_origins(run: RunContext) -> dict[str, OriginFiles]:
    return {row.pop("origin"): OriginFiles(**row) for row in run.db.rows(SQL["last_origins"])}


def origins_to_ask(run: RunContext, urls: Iterable[str]) -> set[str]:
    """The origins of these pages whose tdmrep.json is to be fetched tonight."""
    today = run.started_at.date()
    settled = {
        origin
        for origin, files in _last_origins(run).items()
        if files.tdmrep_asked_on
        and (run.request.accept_loss or (not files.tdmrep and today - files.tdmrep_asked_on < _ABSENCE_LASTS))
    }
    return set(map(origin_of, urls)) - settled


def robots_txts_of(hosts: Mapping[str, HostState]) -> dict[str, str]:
    return {origin: text for host in hosts.values() for origin, text in host.robots.items() if isinstance(text, str)}


def update_origins(run: RunContext, robots_txts: Mapping[str, str], tdmreps: Mapping[str, bytes]) -> None:
    """Takes tonight's files by their origin, empty where there is none. A file that was not read stays as it was."""
    known, origins = _last_origins(run), {}
    for origin in run.db.column(SQL["tracked_origins"]):
        files = known.get(origin, OriginFiles())
        if origin in robots_txts:
            files = replace(files, robots_txt=robots_txt_to_keep(robots_txts[origin]))
        if origin in tdmreps:
            files = replace(files, tdmrep=tdmrep_to_keep(tdmreps[origin]), tdmrep_asked_on=run.started_at.date())
        if files != OriginFiles():
            origins[origin] = files
    kept = origins.values()
    run.db.write(
        "origins",
        {
            "origin": pa.array(origins, pa.string()),
            "robots_txt": pa.array([files.robots_txt for files in kept], pa.string()),
            "tdmrep": pa.array([files.tdmrep for files in kept], pa.string()),
            "tdmrep_asked_on": pa.array([files.tdmrep_asked_on for files in kept], pa.date32()),
        },
    )
