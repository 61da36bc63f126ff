"""What ties hosts together: links between them, copied text, and shared scripts and tracking ids."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from ..link_table import LinkTable, PageLinks
from .graph import link_batches, membership
from .layout import Hosts
from .links import Columns

_MAX_CIRCLE = 20  # of a host's linked hosts, so many are enough to estimate how densely they link
_BATCH_HOSTS = 500
_BATCH_PAGES = 50_000


class HostNetwork:
    def __init__(self, links: LinkTable, traits: pa.Table, hosts: Hosts, counted_pages: np.ndarray) -> None:
        """`traits` is from `page_traits`. Only `counted_pages`, a mask, tie their host to others."""
        self._hosts = hosts
        self._link_counts = _links_between_hosts(links.between_pages, hosts, counted_pages)
        self._all_links = np.maximum(np.bincount(hosts.of_page, links.counts.followed * counted_pages), 1)
        self._tracking_ids, self._scripts = (
            _used(traits[name].combine_chunks(), hosts, counted_pages) for name in ("tracking_ids", "scripts")
        )

    @property
    def _links(self) -> sp.csr_matrix:
        return sp.csr_matrix(self._link_counts > 0, dtype=float)

    def circles(self) -> Columns:
        """A host's circle is the hosts that it links to and that lead back to it. A link farm is one dense circle."""
        from scipy.sparse.csgraph import connected_components

        hosts, counts, links = self._hosts, self._link_counts.tocoo(), self._links
        component = connected_components(links, connection="strong")[1]
        inside = component[counts.row] == component[counts.col]
        sources, targets = counts.row[inside], counts.col[inside]
        size = np.bincount(sources, minlength=len(hosts))
        few = np.arange(len(sources)) - np.searchsorted(sources, sources) < _MAX_CIRCLE
        circle, compared = _matrix(sources[few], targets[few], counts.shape), np.minimum(size, _MAX_CIRCLE)
        batches = (circle[start : start + _BATCH_HOSTS] for start in range(0, len(hosts), _BATCH_HOSTS))
        among = np.concatenate([(part @ links).multiply(part) @ np.ones(len(hosts)) for part in batches])
        own_site = np.bincount(sources, hosts.sites[sources] == hosts.sites[targets], len(hosts))
        return {
            "circle_hosts": size.astype(float),
            "circle_density": among / np.maximum(compared * (compared - 1), 1),
            "circle_link_share": np.bincount(sources, counts.data[inside], len(hosts)) / self._all_links,
            "circle_own_site_share": own_site / np.maximum(size, 1),
        }

    def stars(self, thin: np.ndarray) -> Columns:
        """The other shape of a link farm: thin hosts, marked in `thin`, that exist to link to one host of another site.

        The host in the middle is counted only for those that it links back to, since anyone can link to anyone.
        """
        counts, sites = self._link_counts.tocoo(), self._hosts.sites
        is_booster = (
            (2 * counts.data > self._all_links[counts.row])
            & thin[counts.row]
            & (sites[counts.row] != sites[counts.col])
        )
        boosters, targets = counts.row[is_booster], counts.col[is_booster]
        boosted_by = _matrix(targets, boosters, counts.shape)
        size = boosted_by.multiply(self._links) @ np.ones(len(sites))
        size[boosters] = np.maximum(size[boosters], np.bincount(targets)[targets])
        return {"star_hosts": size}

    def sharing(self, original: np.ndarray) -> Columns:
        """`original` has the page that each one repeats, or -1."""
        hosts = self._hosts
        site_of_page = hosts.sites[hosts.of_page]
        copied = (original >= 0) & (site_of_page != site_of_page[original])
        copied[original[copied]] = True  # which of two sites had the text first is not known
        return {
            "copied_page_share": np.bincount(hosts.of_page, copied) / np.bincount(hosts.of_page),
            "sites_sharing_tracking_id": _largest(self._tracking_ids, self._sites_using(self._tracking_ids) - 1),
            "sites_sharing_script": _largest(self._scripts, self._sites_using(self._scripts) - 1),
        }

    def ties_to(self, spam: np.ndarray) -> Columns:
        """Each host's ties to the hosts in the mask `spam`. What is known of its own site never counts."""
        links, sites = self._link_counts.tocoo(), self._hosts.sites
        sources, targets = (ends[sites[links.row] != sites[links.col]] for ends in (links.row, links.col))
        ties = {}
        for name, own, other in (("links_to_spam", sources, targets), ("links_from_spam", targets, sources)):
            ties[name] = np.bincount(own, spam[other], len(spam)).astype(float)
            ties[f"{name}_share"] = ties[name] / np.maximum(np.bincount(own, minlength=len(spam)), 1)
        is_spam_site = np.bincount(sites, spam) > 0
        for name, used in (("tracking_id", self._tracking_ids), ("script", self._scripts)):
            pairs = used.tocoo()
            spam_sites = self._sites_using(used, is_spam_site)[pairs.col] - is_spam_site[sites[pairs.row]]
            # A hosting platform's id, or a common library, is shared with spam and with everyone else.
            mostly_spam = 2 * spam_sites >= self._sites_using(used)[pairs.col] - 1
            ties[f"spam_sites_sharing_{name}"] = np.zeros(len(spam))
            np.maximum.at(ties[f"spam_sites_sharing_{name}"], pairs.row, spam_sites * mostly_spam)
        return ties

    def _sites_using(self, used: sp.csr_matrix, among: np.ndarray | None = None) -> np.ndarray:
        sites = self._hosts.sites
        by_site = (membership(sites, sites.max() + 1).T @ used).sign()
        return by_site.T @ (np.ones(sites.max() + 1) if among is None else among.astype(float))


def doorway_pages(sketches: np.ndarray, titles: pa.Array, pages: np.ndarray, hosts: Hosts) -> np.ndarray:
    """For each host, those of `pages` that say much the same as the one before or after them, under another title.

    Doorways are one text with a place or a product swapped in, which is often too much change for a near duplicate.
    They come in runs of like addresses, so neighbours are enough to compare.
    """
    host_of_page, is_doorway = hosts.of_page[pages], np.zeros(len(pages), bool)
    pairs = np.flatnonzero(host_of_page[:-1] == host_of_page[1:])
    for batch in np.split(pairs, range(_BATCH_PAGES, len(pairs), _BATCH_PAGES)):
        first, second = sketches[pages[batch]], sketches[pages[batch + 1]]
        same, filled = ((first == second) & (first != 0)).sum(axis=1), ((first | second) != 0).sum(axis=1)
        alike = batch[2 * same >= np.maximum(filled, 1)]
        paired = alike[np.asarray(pc.not_equal(titles.take(pages[alike]), titles.take(pages[alike + 1])), bool)]
        is_doorway[paired] = is_doorway[paired + 1] = True
    return np.bincount(host_of_page, is_doorway, len(hosts)).astype(float)


def _links_between_hosts(links: PageLinks, hosts: Hosts, counted_pages: np.ndarray) -> sp.csr_matrix:
    """Hosts by other hosts: how many links there are without nofollow."""
    degrees, counts = np.diff(links.starts), sp.csr_matrix((len(hosts), len(hosts)))
    for pages in link_batches(degrees):
        own = slice(links.starts[pages.start], links.starts[pages.stop])
        sources, targets = np.repeat(hosts.of_page[pages], degrees[pages]), hosts.of_page[links.targets[own]]
        kept = (sources != targets) & ~links.nofollow[own] & np.repeat(counted_pages[pages], degrees[pages])
        counts += _matrix(sources[kept], targets[kept], counts.shape)
    return counts


def _used(lists: pa.Array, hosts: Hosts, counted_pages: np.ndarray) -> sp.csr_matrix:
    """Hosts by the different values in their pages' lists."""
    pages, values = np.asarray(pc.list_parent_indices(lists)), lists.flatten().dictionary_encode()
    kept = counted_pages[pages]
    return _matrix(hosts.of_page[pages[kept]], values.indices.to_numpy()[kept], (len(hosts), len(values.dictionary)))


def _matrix(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int] | None) -> sp.csr_matrix:
    return sp.csr_matrix((np.ones(len(rows)), (rows, columns)), shape)


def _largest(used: sp.csr_matrix, values: np.ndarray) -> np.ndarray:
    """For each row, the largest value of a column that it uses."""
    pairs, largest = used.tocoo(), np.zeros(len(used.indptr) - 1)
    np.maximum.at(largest, pairs.row, values[pairs.col])
    return largest
