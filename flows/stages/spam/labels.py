"""The user's spam labels, matched to tonight's hosts and pages, and their list of query terms."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from ....features.hosts.extractor import COLUMN_NAMES
from ....features.hosts.layout import Hosts
from ....features.text.tokens import tokenise
from ....store.database import Database
from ....store.errors import UserError
from ....store.queries import SQL
from ....store.urls import site_of
from ....store.user_files.query_terms import read_query_terms
from ....store.user_files.spam_labels import NONSPAM, SPAM, UNLABELLED, SpamLabel
from ....store.wording import counted, listed
from ...context import RunContext
from ..crawl import CrawlResult

MIN_SITES = 5
"""Of each label. Validation holds out whole sites, and fewer could not tell a model from luck."""


@dataclass(frozen=True)
class HostLabels:
    hosts: np.ndarray
    """`SPAM`, `NONSPAM` or `UNLABELLED` for each of tonight's hosts."""
    pages: dict[str, bool]
    """Whether each stored page that has a label of its own is spam."""
    examples: dict[str, int]
    """The label of each host that has features: tonight's hosts in order, then those that have left the crawl."""
    absent_features: np.ndarray
    absent_spam: list[str]
    """The hosts labelled spam that have no page tonight, whether or not they ever had one."""

    @property
    def rows(self) -> np.ndarray:
        """Tonight's labelled hosts."""
        return np.flatnonzero(self.hosts != UNLABELLED)

    @property
    def are_enough(self) -> bool:
        return min(self._sites(SPAM), self._sites(NONSPAM)) >= MIN_SITES

    @property
    def shortfall(self) -> str:
        return (
            f"a model needs labelled hosts of {MIN_SITES} spam and {MIN_SITES} nonspam sites in labels/spam.csv, "
            f"and has {self._sites(SPAM)} and {self._sites(NONSPAM)}"
        )

    def remember_examples(self, db: Database, present_features: np.ndarray) -> None:
        rows = np.vstack([present_features, self.absent_features])
        features = pa.FixedSizeListArray.from_arrays(pa.array(rows.ravel()), rows.shape[1])
        latest = {"host": pa.array(self.examples, pa.string()), "features": features}
        db.execute(SQL["replace_spam_examples"], latest=latest)

    def _sites(self, label: int) -> int:
        return len({site_of(host) for host, given in self.examples.items() if given == label})


def match_labels(run: RunContext, crawled: CrawlResult, hosts: Hosts) -> HostLabels:
    rows, state = crawled.spam_labels, crawled.state
    if undecided := [row.given for row in rows if row.label == UNLABELLED]:
        run.remind(f"{counted(len(undecided), 'row')} of the spam labels with no label: {listed(undecided)}")
    by_target: dict[str, list[SpamLabel]] = {}
    for row in rows:
        if row.label != UNLABELLED:
            by_target.setdefault((row.is_page and state.page_of(row.target)) or row.target, []).append(row)
    if conflicts := [same for same in by_target.values() if len({row.label for row in same}) > 1]:
        places = (f"{same[-1].given} (lines {' and '.join(str(row.line) for row in same)})" for same in conflicts)
        run.remind(f"spam labels that disagree, of which the last counts: {listed(places)}")

    def target_for(host: str) -> str | None:
        """People leave out, or add, the www."""
        return next((name for name in (host, host.removeprefix("www."), f"www.{host}") if name in by_target), None)

    stored = run.db.rows(SQL["last_spam_examples"]) if by_target else []
    earlier = {row["host"]: _with_all_columns(row["features"]) for row in stored}
    targets = {host: target for host in chain(hosts.names, earlier) if (target := target_for(host))}
    examples = {host: by_target[target][-1].label for host, target in targets.items()}
    pages = {url: same[-1].label == SPAM for url, same in by_target.items() if url in state.tracked}
    matched = {*targets.values(), *pages}
    if unmatched := [same[-1].given for target, same in by_target.items() if target not in matched]:
        run.remind(f"{counted(len(unmatched), 'spam label')} for nothing that was fetched: {listed(unmatched)}")
    present = set(hosts.names)
    # A host keeps the name under which it was crawled, which may differ from its label's by the www.
    known = {*targets, *run.db.column(SQL["last_scored_hosts"])}
    known |= {target for target, same in by_target.items() if target not in matched and not same[-1].is_page}
    absent_spam = [
        host for host in known - present if (target := target_for(host)) and by_target[target][-1].label == SPAM
    ]
    return HostLabels(
        np.array([examples.get(host, UNLABELLED) for host in hosts.names], int),
        pages,
        examples,
        np.array([earlier[host] for host in examples if host not in present], float).reshape(-1, len(COLUMN_NAMES) + 1),
        sorted(absent_spam),
    )


def _with_all_columns(features: list[float]) -> list[float]:
    """Signals that were added since are unknown. The rules' score stays last."""
    return [*features[:-1], *[np.nan] * (len(COLUMN_NAMES) + 1 - len(features)), features[-1]]


def query_words(run: RunContext) -> list[str]:
    """The words of the user's terms, each at the place of the first term that has it."""
    if not run.settings.spam.query_terms:
        return []
    path = run.project.folder / run.settings.spam.query_terms
    words = tokenise(read_query_terms(path)).words.to_pylist()
    if not words:
        raise UserError(f"{path} holds no term. Write one on each line, or remove query_terms from [spam].")
    return words
