"""Writes features/search/endings.txt.gz: asks each Snowball stemmer what it does to made-up words.

The package snowballstemmer only suggests endings to try. Run this again when PyStemmer gains a language.
"""

import gzip
import unicodedata
from collections import Counter, defaultdict
from functools import cache
from importlib import import_module
from itertools import product

import duckdb
from snowballstemmer.among import Among

from crawl_classify.features.search.endings import ENDINGS_FILE
from crawl_classify.features.text.stemming import stem_words
from crawl_classify.store.database import Database

LANGUAGES = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek", "en": "english",
    "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian", "fi": "finnish",
    "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian",
    "it": "italian", "lt": "lithuanian", "ne": "nepali", "nl": "dutch", "no": "norwegian",
    "pl": "polish", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish",
    "ta": "tamil", "tr": "turkish",
}  # fmt: skip
# A stemmer removes more from a longer word.
BASES = {
    "LATIN": ["li", "lap", "lep", "larp", "lapod", "lapot", "larpandop"],
    "CYRILLIC": ["до", "дап", "дарп", "дапа", "дапод", "дарпандоп"],
    "GREEK": ["λο", "λοπ", "λορπ", "λοποδ", "λορπανδοπ"],
    "ARMENIAN": ["լո", "լապ", "լարպ", "լապոդ", "լարպանդոպ"],
    "ARABIC": ["صد", "صدج", "صدجر", "صدجرد"],
    "DEVANAGARI": ["घप", "घपड", "घपडब"],
    "TAMIL": ["சப", "சபர", "சபரச", "சபரசப"],
}
# Here the vowels before an ending matter.
OWN_BASES = {
    "fi": ["lapo", "larp", "lapor", "larpandor"],
    "nl": ["l", "lap", "larp", "larpandop"],
    "tr": ["al", "el", "ul", "ül", "ala", "ele"],
}
MAX_RULES = 2500
ROUNDS = 2


def script_of(letter):
    return unicodedata.name(letter, "?").split()[0]


def suggestions(name):
    """The strings in a stemmer's tables, in its main script."""
    stemmer = getattr(import_module(f"snowballstemmer.{name}_stemmer"), f"{name.title()}Stemmer")
    tables = [table for table in vars(stemmer).values() if isinstance(table, list)]
    strings = {entry.s for table in tables for entry in table if isinstance(entry, Among) and entry.s}
    ((script, _),) = Counter(script_of(letter) for string in strings for letter in string).most_common(1)
    strings = {string.lower() for string in strings if all(script_of(letter) == script for letter in string)}
    if name == "english":  # Its tables have i for a final y.
        strings |= {string[:-1] + "y" for string in strings if string.endswith("i")}
    return script, sorted(strings)


@cache
def folding():
    letters = [letter for letter in map(chr, range(0x2000)) if unicodedata.category(letter)[0] in "LM"]
    with duckdb.connect() as connection:
        database = Database(connection)
        database.create_schema()
        query = "SELECT letter, internal.search_unaccented(internal.search_letters(letter)) FROM letters"
        return str.maketrans(database.mapping(query, letters={"letter": letters}))


def rules_of(language):
    """Each rule gives a stem that no earlier one does. The simplest endings come first."""
    script, strings = suggestions(LANGUAGES[language])
    bases = OWN_BASES.get(language, BASES[script])
    letters = sorted({*"".join(strings + bases), *("abcdefghijklmnopqrstuvwxyz" if script == "LATIN" else "")})
    table, rules, found = folding(), defaultdict(list), []

    def is_known(word, stem):
        cuts = range(1, len(word) + 1)
        return word == stem or any(
            cut >= shortest and word[:cut] + replacement == stem
            for cut in cuts
            for replacement, shortest in rules.get(word[cut:], ())
        )

    def learn(endings):
        if len(found) >= MAX_RULES:
            return []
        endings, useful = sorted(set(endings), key=lambda ending: (len(ending), ending)), []
        stems = [stem_words([base + ending for ending in endings], language) for base in bases]
        for ending, own in zip(endings, zip(*stems, strict=True), strict=True):
            folded = ending.translate(table)
            for spelled, stem in zip(bases, own, strict=True):
                base, stem = spelled.translate(table), stem.translate(table)
                if len(found) < MAX_RULES and folded and stem.startswith(base) and not is_known(base + folded, stem):
                    rules[folded].append((stem[len(base) :], len(base)))
                    found.append(f"{folded},{stem[len(base) :]},{len(base)}")
                    useful.append(ending)
        return useful

    def chains(*parts):
        return learn(map("".join, product(*parts)))

    single = learn([*strings, *letters])
    short = [ending for ending in single if len(ending) <= 3][:30]
    # What comes before an ending may decide: a doubled letter, or a vowel that changes.
    chains([letter * 2 for letter in letters], ["", *short])
    if language == "nl":
        chains("aeou", letters, ["en", "e", "er", "ing", "t"])
    outer = single + chains([string for string in strings if len(string) > 1], single[:100])
    chains(letters, short)
    for _ in range(ROUNDS):
        outer = chains(strings, outer[:300])
    chains(letters, strings)
    chains(letters, strings, short)
    return found


if __name__ == "__main__":
    lines = []
    for language in LANGUAGES:
        rules = rules_of(language)
        print(language, len(rules), flush=True)
        lines.append(" ".join([language, *rules]))
    ENDINGS_FILE.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))
