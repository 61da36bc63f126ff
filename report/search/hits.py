"""What a search returns. It imports little, since the Python interface names it too."""

from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class SearchHit:
    """One page that a search found."""

    url: str
    title: str | None
    score: float
    snippet: str
    """One line of its main text: where most of the query's words are, or else its opening."""
    topic: str | None
    cluster_name: str | None
    drop_reason: str | None
    """As in the view `results`. None for a page that is kept."""
    highlights: tuple[tuple[int, int], ...]
    """The query's words in the snippet, each as `snippet[start:end]`."""

    def pieces(self) -> list[tuple[str, bool]]:
        """The whole snippet in pieces, each with whether it is one of the query's words."""
        cuts = [0, *(cut for span in self.highlights for cut in span), len(self.snippet)]
        spans = enumerate(pairwise(cuts))
        return [(self.snippet[start:end], bool(place % 2)) for place, (start, end) in spans if start < end]
