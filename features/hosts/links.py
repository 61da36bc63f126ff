"""The 41 link features of a host, under the names of the WEBSPAM-UK tables."""

from typing import NamedTuple

import numpy as np

from ..link_table import LinkTable
from .graph import MAX_DISTANCE, PageGraph
from .layout import Hosts, first_of_each
from .supporters import count_supporters

Columns = dict[str, np.ndarray]

PAGES = {"hp": "the home page", "mp": "the page with the highest PageRank"}
_DISTANCES = range(1, MAX_DISTANCE + 1)
MEASURES = {
    "assortativity": "Its degree divided by the mean degree of its neighbours",
    "avgin_of_out": "The mean in-degree of the pages that it links to",
    "avgout_of_in": "The mean out-degree of the pages that link to it",
    "indegree": "Pages that link to it",
    **{f"neighbors_{d}": f"Pages that reach it within {d} links" for d in _DISTANCES[1:]},
    "outdegree": "Addresses that it links to; NULL if its links could not be read",
    "pagerank": "PageRank among the stored pages",
    "prsigma": "The standard deviation of the log PageRank of the pages that link to it",
    "reciprocity": "The share of the pages it links to that link back, among those whose links were read",
    **{f"siteneighbors_{d}": f"Hosts that reach it within {d} link(s)" for d in _DISTANCES},
    **{f"truncatedpagerank_{d}": f"PageRank without paths of up to {d} link(s)" for d in _DISTANCES},
    "trustrank": "PageRank restarted at the seeds that are not spam and the hosts labelled nonspam",
}
DESCRIPTIONS = {"eq_hp_mp": "1 if the home page has the host's highest PageRank"} | {
    f"{measure}_{page}": f"{meaning} ({which})"
    for measure, meaning in MEASURES.items()
    for page, which in PAGES.items()
}


class GraphMeasures(NamedTuple):
    """All link features but TrustRank, which depends on labels."""

    tops: np.ndarray
    """Each host's page with the highest PageRank. The home page wins a tie."""
    columns: Columns

    @classmethod
    def of(cls, graph: PageGraph, links: LinkTable, hosts: Hosts) -> "GraphMeasures":
        is_home = hosts.homes[hosts.of_page] == np.arange(graph.n_pages)
        tops = first_of_each(hosts.of_page, -graph.pagerank.astype(np.float32), ~is_home)
        pages, places = np.unique(np.concatenate([hosts.homes, tops]), return_inverse=True)
        supporters, supporting_hosts = count_supporters(graph.incoming, hosts.of_page, pages)
        measures = graph.local_measures(pages, links.outside_in_degrees(pages, graph.read))
        measures["pagerank"] = graph.pagerank[pages]
        for d, truncated in zip(_DISTANCES, graph.truncated_pageranks(), strict=True):
            measures[f"neighbors_{d}"] = supporters[:, d - 1]
            measures[f"siteneighbors_{d}"] = supporting_hosts[:, d - 1]
            measures[f"truncatedpagerank_{d}"] = truncated[pages]
        columns = {
            f"{measure}_{page}": measures[measure][rows].astype(float)
            for measure in measures
            for page, rows in zip(PAGES, places.reshape(2, -1), strict=True)
        }
        return cls(tops, {"eq_hp_mp": (hosts.homes == tops).astype(float)} | columns)
