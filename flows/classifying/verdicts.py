"""Each page's verdict with its reasons: the published one for a page of the results, and otherwise the models'."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import pyarrow as pa

from ...features.documents.quality import OK
from ...features.page_entry import NO_ADDRESS
from ...report.explain.sentences import cluster_sentences, topic_sentences
from ...report.wording import DROP_REASONS
from ...store.errors import UserError
from ...store.queries import SQL
from ...store.urls import host_of
from ...store.user_files.topic_labels import read_labels
from ..context import RunContext
from ..labels import match_labels
from ..results import Classification
from ..stages.topics.supervision import LABEL_COLUMNS, with_labels
from .context import HOW_TO_GET_TOPICS
from .pages import ParsedPage
from .predictor import Predictor
from .sources import Unreadable

Row = dict[str, Any]


class Classifier:
    def __init__(self, run: RunContext) -> None:
        self._run, self._predictor = run, Predictor(run)
        if not (self._predictor.has_topics or self._predictor.has_clusters):
            advice = f"If it has only a few pages, add seeds first. {HOW_TO_GET_TOPICS}"
            raise UserError(f"{run.project.folder} has no topics or clusters. {advice}")
        self._clusters = {row["cluster_id"]: row for row in run.db.rows(SQL["cluster_names"])}
        self._spam_hosts = set(run.db.column(SQL["published_spam_hosts"]))
        self._descriptions = run.db.mapping(SQL["descriptions_used"])

    def classify(self, batch: list[ParsedPage | Unreadable]) -> list[Classification]:
        pages = [page for page in batch if isinstance(page, ParsedPage)]
        found = iter(self._classified(pages) if pages else ())
        return [
            Classification(page.source, problem=page.problem) if isinstance(page, Unreadable) else next(found)
            for page in batch
        ]

    def _classified(self, pages: list[ParsedPage]) -> list[Classification]:
        same, entries = self._same_pages(pages), [page.entry for page in pages]
        new = [position for position in range(len(pages)) if position not in same]
        rows = dict(zip(new, self._predictor.predict([entries[place] for place in new]) if new else (), strict=True))
        published = self._published([*same.values(), *(entry.url for entry in entries)])
        rows |= {position: published[url] for position, url in same.items()}
        if self._predictor.has_topics:
            rows = self._with_labels(rows, [entries[position].url for position in rows], published)
        neighbours = self._published(url for row in rows.values() for url in row.get("neighbours") or ())
        titles = self._run.page_store.records.take([entry.record_id for entry in entries], ["title"])["title"]
        return [
            self._classification(page, title, rows[position], same.get(position), neighbours)
            for position, (page, title) in enumerate(zip(pages, titles.to_pylist(), strict=True))
        ]

    def _with_labels(self, rows: dict[int, Row], urls: list[str], published: dict[str, Row]) -> dict[int, Row]:
        """An address keeps its label, also when the page has changed since."""
        labels = [
            rows[position].get("label")
            if url == NO_ADDRESS
            else self._labels.get(url) or published.get(url, {}).get("label")
            for position, url in zip(rows, urls, strict=True)
        ]
        verdicts = with_labels(pa.Table.from_pylist(list(rows.values()), LABEL_COLUMNS), pa.array(labels, pa.string()))
        return {
            position: rows[position] | verdict for position, verdict in zip(rows, verdicts.to_pylist(), strict=True)
        }

    @cached_property
    def _labels(self) -> dict[str, str]:
        """By address, from the file as it is now."""
        path = self._run.project.topic_labels
        return match_labels((), read_labels(path).rows if path.is_file() else (), lambda url: url).topics

    def _same_pages(self, pages: list[ParsedPage]) -> dict[int, str]:
        """By position: the address of the published page that has the same body, if there is one."""
        urls = pa.array([None if page.entry.url == NO_ADDRESS else page.entry.url for page in pages], pa.string())
        given = {"position": list(range(len(pages))), "url": urls, "body_id": [page.body_id for page in pages]}
        return self._run.db.mapping(SQL["same_pages"], given=given)

    def _published(self, urls: Iterable[str]) -> dict[str, Row]:
        wanted = {"url": pa.array(set(urls), pa.string())}
        return {row["url"]: row for row in self._run.db.rows(SQL["published_verdicts"], wanted=wanted)}

    def _classification(
        self, page: ParsedPage, title: str, row: Row, same_url: str | None, neighbours: dict[str, Row]
    ) -> Classification:
        cluster, quality = self._clusters.get(row.get("cluster_id")), page.entry.quality
        reasons = [f"It is the page {same_url} of the results."] if same_url else []
        flaw = quality if quality != OK else "spam" if host_of(page.entry.url) in self._spam_hosts else None
        if (flaw := row["drop_reason"] if same_url else flaw) not in (None, "off_topic"):
            reasons.append(f"A run would not keep it: {DROP_REASONS.get(flaw, flaw)}.")
        if self._predictor.has_topics:
            near = [
                neighbours[url] | {"similarity": similarity, "labelled": neighbours[url]["label"] is not None}
                for url, similarity in zip(row["neighbours"] or (), row["similarities"] or (), strict=True)
                if url in neighbours
            ]
            description = self._descriptions.get(row["best_topic"])
            reasons += topic_sentences(row | {"neighbours": near, "description": description})
        else:
            reasons.append(f"The project has no topics yet. {HOW_TO_GET_TOPICS}")
        first, *rest = cluster_sentences(cluster and row | cluster)
        return Classification(
            page.source,
            row.get("topic"),
            row.get("best_topic"),
            row.get("confidence"),
            cluster["name"] if cluster else None,
            cluster["cluster_id"] if cluster else None,
            row.get("novelty"),
            title,
            quality,
            (*reasons, " ".join([f"Cluster: {first}." if cluster else first, *rest])),
        )
