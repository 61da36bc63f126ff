"""From scores to verdicts on hosts and pages, the review queue and the digest. A person's label always wins."""

import numpy as np
import pyarrow as pa

from ....features.corpus import Corpus
from ....features.hosts.extractor import HostFeatureExtractor
from ....models.spam.rules import HostScores
from ....store.queries import SQL
from ....store.user_files.spam_labels import NONSPAM, SPAM, UNLABELLED
from ....store.wording import counted, listed
from ...context import RunContext
from .labels import HostLabels

MAX_QUEUED = 200
_DOUBT_FROM = 0.5  # of the threshold
_LABEL_NAMES = {SPAM: "spam", NONSPAM: "nonspam"}


def record_absent_spam(run: RunContext, labels: HostLabels) -> None:
    """Keeps labelled hosts on the block list while they are not in the crawl."""
    verdict = {"score": 1.0, "is_spam": True, "basis": "label", "label": "spam", "confirmed": True, "pages": 0}
    run.db.write("host_spam", [verdict | {"host": host, "example_url": ""} for host in labels.absent_spam])


def record_verdicts(
    run: RunContext,
    corpus: Corpus,
    extractor: HostFeatureExtractor,
    labels: HostLabels,
    verdicts: HostScores,
    is_only_reparsed: np.ndarray,
) -> np.ndarray:
    """Returns whether each page is spam."""
    hosts = extractor.hosts
    unlabelled = labels.hosts == UNLABELLED
    scores = np.where(unlabelled, verdicts.scores, labels.hosts)
    is_spam = np.where(unlabelled, scores >= verdicts.threshold, labels.hosts == SPAM)
    names = [_LABEL_NAMES.get(label) for label in labels.hosts.tolist()]
    reasons = [
        "; ".join([f"labelled {name}"] * bool(name) + seen * (name != "nonspam")) or None
        for name, seen in zip(names, verdicts.reasons, strict=True)
    ]
    run.db.append(
        "host_spam",
        {
            "host": hosts.names,
            "score": scores,
            "is_spam": is_spam,
            "basis": [verdicts.basis] * len(hosts),
            "reasons": pa.array(reasons, pa.string()),
            "label": pa.array(names, pa.string()),
            "confirmed": is_spam & (verdicts.by_model | ~unlabelled),
            "pages": np.bincount(hosts.of_page),
            "example_url": [corpus.urls[page] for page in extractor.measures.example_pages],
        },
    )

    page_scores, page_is_spam = scores[hosts.of_page], is_spam[hosts.of_page]
    for url, label in labels.pages.items():
        if (page := corpus.index.get(url)) is not None:
            page_scores[page] = page_is_spam[page] = label
    run.db.write("page_spam", {"url": corpus.urls, "score": page_scores, "is_spam": page_is_spam})

    # A flagged host stays in the queue until someone confirms it: its pages are being dropped.
    threshold = verdicts.threshold
    doubt = np.where(is_spam, 1 - 0.7 * (scores - threshold) / max(1 - threshold, 1e-9), scores / threshold)
    doubtful = np.flatnonzero(unlabelled & (scores >= _DOUBT_FROM * threshold))
    queued: list[int] = doubtful[np.argsort(-doubt[doubtful], kind="stable")[:MAX_QUEUED]].tolist()
    status = ["flagged as spam" if flag else "may be spam" for flag in is_spam]
    run.queue_for_review(
        "spam", [(hosts.names[host], f"{status[host]}: {reasons[host]}", doubt[host]) for host in queued]
    )
    _announce(
        run,
        [hosts.names[host] for host in np.argsort(-scores, kind="stable") if is_spam[host] & unlabelled[host]],
        {hosts.names[host] for host in np.unique(hosts.of_page[~is_only_reparsed])},
    )
    run.note(f"{counted(int(is_spam.sum()), 'spam host')} of {len(hosts):,}")
    return page_is_spam


def _announce(run: RunContext, flagged: list[str], with_news: set[str]) -> None:
    """Each host once, though it may leave the crawl or dip under the threshold and return."""
    known = set(run.db.column(SQL["announced_hosts"]))
    if new := [host for host in flagged if host not in known]:
        tell = run.note if with_news.isdisjoint(new) else run.attention
        tell(f"{counted(len(new), 'new spam host')}: {listed(new, 10)}")
        run.db.append("announced_spam", {"host": new})
