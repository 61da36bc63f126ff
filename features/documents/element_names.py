"""Sorts elements into groups by the words of their tag, class, id and role. Those are English on most of the web."""

import numpy as np

from ...models.common.compiled import Matrix, Vector, kernel

GROUPS = {
    "comments": "comment comments commentlist commentaires comentario* kommentar* disqus",
    "replies": "respond replies discussion responses",
    "post": "post posts message* reply answer* topic* thread* bbwrapper cooked postbody",
    "forum": "forum* phpbb vbulletin discourse xenforo question* community ipstype bbp mybb",
    "body": "body text prose rte richtext rich wysiwyg markdown description desc copy editor paragraph",
    "article": "article* entry story blog hentry news single",
    "content": "content* main primary",
    "menu": "nav navi navbar navigation* menu* submenu megamenu dropdown toolbar topbar skip tabs",
    "path": "breadcrumb* crumb* pagination pager paging prev previous next toc tableofcontents",
    "header": "header masthead head banner logo",
    "footer": "footer* foot copyright contentinfo colophon legal disclaimer disclosure bottom",
    "side": "sidebar* side aside rail complementary secondary widget*",
    "related": "related* recommend* popular trending similar more also latest recent teaser* upsell* outbrain taboola",
    "share": "share* sharing social* facebook twitter follow print addthis like likes vote* reaction* actions",
    "offer": "newsletter* subscri* signup cta promo* donate paywall optin login register callout",
    "advert": "ad ads advert* sponsor* adsbygoogle dfp affiliate",
    "dialog": "cookie* consent* gdpr privacy modal* popup* dialog* overlay onetrust cmp drawer notice alert tooltip",
    "byline": "author* byline* bio meta* date* time* published posted updated dateline info user* avatar profile",
    "tags": "tag tags categor* cat label badge topics keywords taxonomy eyebrow kicker",
    "caption": "caption* figcaption credit* image img photo* gallery media video figure",
    "title": "title* headline* heading subtitle",
    "lead": "lead intro* summary excerpt standfirst dek abstract hero subhead*",
    "card": "card* item* tile grid listing* result* list collection",
    "product": "product* price* spec specs specification* feature* detail*",
    "review": "review* rating* testimonial* stars",
    "control": "btn button* form search* filter* facet* sort cart input select option* toggle",
    "hidden": "hidden hide sr visually screen invisible mobile noprint nocontent",
    "panel": "faq* accordion* collapse panel tab tabpanel",
    "slider": "carousel* slide* swiper slick",
    "quote": "quote* signature* sig tweet embed* instagram",
    "manual": "doc docs document* highlight code footnote* reference* rst",
}
"""A word that ends in * stands for every word that starts so."""

_SLOTS = 1 << 12
_WHOLE = 1 << 62


def _word_table() -> np.ndarray:
    """An open hash table of a word's hash, and the bits of its groups."""
    table = np.zeros((_SLOTS, 2), np.int64)
    for group, words in enumerate(GROUPS.values()):
        for word in words.split():
            key = 0
            for byte in word.rstrip("*").encode():
                key = (key * 131 + byte) & 0xFFFFFFFFFFFF
            key, slot = key if word.endswith("*") else key | _WHOLE, key % _SLOTS
            while table[slot, 0] not in (0, key):
                slot = (slot + 1) % _SLOTS
            table[slot] = key, table[slot, 1] | 1 << group
    return table


WORDS = _word_table()


@kernel
def groups_of(signatures: Vector[np.uint8], count: int, words: Matrix[np.int64]) -> np.ndarray:
    """For each of the signatures of `html_scan.find_tags`, a bit for each of its groups."""
    groups = np.zeros(count, np.int64)
    number = key = 0
    is_read, in_value, previous = True, False, 0
    for position in range(len(signatures)):
        byte = np.int64(signatures[position])
        is_letter = is_read and 97 <= byte | 32 <= 122
        if key:
            ends = not is_letter or byte < 97 <= previous  # A capital starts a word.
            slot = key % _SLOTS
            while words[slot, 0]:
                if words[slot, 0] == key or (ends and words[slot, 0] == key | _WHOLE):
                    groups[number] |= words[slot, 1]
                slot = (slot + 1) % _SLOTS
            key = 0 if ends else key
        if is_letter:
            key = (key * 131 + (byte | 32)) & 0xFFFFFFFFFFFF
        elif byte == 34:
            in_value = not in_value
            is_read = in_value and not (signatures[position - 3] == 108 and signatures[position - 4] == 121)  # style
        elif byte == 0:
            number, is_read, in_value = number + 1, True, False
        elif byte == 32 and not in_value:
            is_read = False
        previous = byte
    return groups
