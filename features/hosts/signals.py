"""Signals of today's spam, which the standard features lack."""

import numpy as np

from ...models.common.groups import places_within
from ...models.spam.rules import PAGE_RULES, score
from ..corpus import Corpus
from .layout import Hosts, first_of_each
from .links import Columns
from .network import HostNetwork, doorway_pages
from .page_measures import TEXT_SIGNALS

_MIN_DOORWAY_WORDS = 20
_THIN_WORDS = 150
DESCRIPTIONS = {
    "visible_words": "Words of visible text",
    "hidden_words": "Words of hidden text, without the site's menus and with a repeated element counted once",
    **{
        f"{part}_{name}": f"The share of the {part} text that is {meaning}"
        for part in ("visible", "hidden")
        for name, (_, meaning) in TEXT_SIGNALS.items()
    },
    "cloaked_words": "Hidden words that are off the screen, tiny or in the colour of the page, except short notes",
    "visible_trades": "How many of spam's usual trades the text names",
    "link_word_share": "The share of the text that is in links",
    "title_keyword_repeats": "How often the title has its commonest keyword",
    "description_keyword_repeats": "How often the meta description and keywords have their commonest keyword",
    "hidden_link_sites": "Other sites that hidden links lead to. One name under several endings is one site",
    "redirects_off_site": "1 if a script or a refresh leads to another site",
    "words_per_outward_link": "Words outside links, for each link to another host",
    "doorway_pages": "Sampled pages that say nearly the same as another, under a different title",
    "doorway_share": "The share of the sampled pages that are such doorways",
    "circle_hosts": "Hosts that it links to and that lead back to it",
    "circle_density": "The share of possible links that exist among the hosts it links to and that lead back to it",
    "circle_link_share": "The share of its links that go to hosts that lead back to it",
    "circle_own_site_share": "The share of the hosts that lead back to it that are of its own site",
    "star_hosts": "Thin hosts that link mostly to the same host as this one, or to this one and are linked back",
    "copied_page_share": "The share of its pages whose text also appears on another site",
    "sites_sharing_tracking_id": "Other sites that have its most shared analytics or advertising id",
    "sites_sharing_script": "Other sites that load its most shared script",
    "links_to_spam": "Spam hosts that it links to",
    "links_to_spam_share": "The share of spam among the stored hosts that it links to",
    "links_from_spam": "Spam hosts that link to it",
    "links_from_spam_share": "The share of spam among the hosts that link to it",
    "spam_sites_sharing_tracking_id": "Spam sites that share a tracking id with it, which few other sites have",
    "spam_sites_sharing_script": "Spam sites that share a script with it, which few other sites load",
    # New signals go last, so that the stored features of hosts that have left the crawl keep their places.
    "can_open": "1 if the page has code, an external style sheet or a control that could show hidden elements",
    "hidden_other_trade_words": "Hidden words that sell a trade which the visible text does not name",
    "repeated_block_share": "The share of the visible text that repeats an earlier block exactly",
}


def host_signals(
    corpus: Corpus, hosts: Hosts, pages: np.ndarray, of_pages: Columns, network: HostNetwork, counted: np.ndarray
) -> tuple[Columns, np.ndarray]:
    """All signals but the ties to spam, and each host's example page. `of_pages` describes the sample, `pages`.

    The signals of a page are those of the example: the page that a third of the sample looks at least as bad as. So
    one odd or hacked page does not flag a host, and a clean home page does not clear it.
    """
    host_of_page, counted = hosts.of_page[pages], counted[pages]
    sizes = np.bincount(host_of_page)
    places = places_within(host_of_page, -score(of_pages, PAGE_RULES))
    examples = first_of_each(host_of_page, places != (sizes[host_of_page] - 1) // 3)

    prose = of_pages["visible_words"] * np.maximum(1 - of_pages["link_word_share"], 0)
    outward = np.bincount(host_of_page, corpus.links.counts.to_other_hosts[pages] * counted)
    wordy = pages[counted & (corpus.different_words[pages] >= _MIN_DOORWAY_WORDS)]
    doorways = doorway_pages(corpus.sketches, corpus.title, wordy, hosts)
    signals = {name: values[examples] for name, values in of_pages.items()} | {
        "words_per_outward_link": np.bincount(host_of_page, prose) / np.maximum(outward, 1),
        "doorway_pages": doorways,
        "doorway_share": doorways / sizes,
    }
    stars = network.stars(thin=np.bincount(host_of_page, prose) / sizes < _THIN_WORDS)
    return signals | network.circles() | stars | network.sharing(corpus.duplicate_of), pages[examples]
