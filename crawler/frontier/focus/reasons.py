"""Why a focused crawl took a link or passed it over, in the words of `link_choices.reason`."""

from enum import StrEnum

import numpy as np

from ....models.focus.link_scorer import KINDS

_NOTABLE = 0.1


class Reason(StrEnum):
    SEED = "it is a seed"
    LABELLED = "you gave it a topic"
    WAS_ON_TOPIC = "it was on topic in the last crawl"
    LEADS_TO_TOPIC = "it leads to a page that was on topic in the last crawl"
    LIST = "it is a sitemap or a feed of a page that is on topic"
    BEST = "it was among the best links of its round"
    BY_LOT = "it was drawn by lot, to explore"
    TO_CROSS = "it was off topic before, but it links to promising addresses"
    SPARE = "it was off topic before, but no new link was left"

    OUTSCORED = "other links scored higher, and [crawl] max_pages is spent"
    NO_TIME = "the crawl ran out of time, [crawl] max_hours"
    HOST_CAP = "its host had reached its cap, [crawl] max_pages_per_host"
    SPAM = "it or its host is spam; a nonspam label in labels/spam.csv lets it in"
    BAD_LINKS = "only spam pages or hidden links lead to it"
    OFF_TOPIC = "it was off topic when it was last fetched, or you labelled it so"
    OFF_TOPIC_LIST = "it is a sitemap or a feed of a page that is off topic"


def with_evidence(reason: Reason, contributions: np.ndarray) -> np.ndarray:
    """For each row, the reason with the kinds of evidence that spoke most for and against the link."""
    names = [*KINDS, ""]
    texts = np.array(
        [
            [reason + f"; for it: {best}" * bool(best) + f"; against it: {worst}" * bool(worst) for worst in names]
            for best in names
        ],
        object,
    )
    nothing = np.full((len(contributions), 1), _NOTABLE)
    best, worst = (np.hstack([sign * contributions, nothing]).argmax(axis=1) for sign in (1, -1))
    return texts[best, worst]
