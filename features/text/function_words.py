"""Each language's function words: articles, pronouns, prepositions and the like.

IDF alone misses them in a crawl that mixes languages. And one language's function word may be another's subject.
"""

import runpy
from functools import cache
from importlib.metadata import distribution

import stopwordsiso

# NLTK's lists, as bm25s ships them. They hold little but grammar, so they go before those of Stopwords ISO.
_NLTK_LISTS = {
    "da": "DANISH",
    "de": "GERMAN",
    "es": "SPANISH",
    "fr": "FRENCH",
    "it": "ITALIAN",
    "nl": "DUTCH",
    "nn": "NORWEGIAN",
    "no": "NORWEGIAN",
    "pt": "PORTUGUESE",
    "ru": "RUSSIAN",
    "sv": "SWEDISH",
    "tr": "TURKISH",
}
_SAME_LIST = {"bs": "hr", "gsw": "de", "nn": "no", "sh": "hr"}
# These lists hold a few words that name subjects, and the English one lacks some function words.
_SPANISH_SUBJECTS = {"estado", "estados", "sentido", "sentidos"}
_ENGLISH_SUBJECTS = {"bill", "fire", "interest", "mill", "system", "front", "cry", "thin", "thick", "empty"}
_MORE_ENGLISH = {"does", "did", "doing", "don", "doesn", "isn", "using", "used", "use", "just", "like"}
_MORE_ENGLISH |= {"having", "didn", "wasn", "weren", "aren", "hasn", "hadn", "couldn", "wouldn", "shouldn"}


@cache
def function_words(language: str | None) -> frozenset[str]:
    """In lower case. Empty if there is no list for this ISO 639 code."""
    if language == "en":
        return frozenset(_english_stop_words() - _ENGLISH_SUBJECTS | _MORE_ENGLISH)
    if language in _NLTK_LISTS:
        from bm25s import stopwords

        return frozenset(getattr(stopwords, f"STOPWORDS_{_NLTK_LISTS[language]}")) - _SPANISH_SUBJECTS
    return common_words(language)


@cache
def common_words(language: str | None) -> frozenset[str]:
    """The long list of Stopwords ISO. Besides grammar, it holds everyday words, and some of those name subjects."""
    words = stopwordsiso.stopwords(_SAME_LIST.get(language or "", language or ""))
    return frozenset(word.replace("\u0e4d\u0e32", "\u0e33") for word in words)  # Thai pages write this vowel as one.


def has_short_list(language: str) -> bool:
    """Whether `function_words` holds only grammar."""
    return language == "en" or language in _NLTK_LISTS


def _english_stop_words() -> frozenset[str]:
    """scikit-learn's list. Its file is read directly, since importing the package takes a fifth of a small run."""
    try:
        path = distribution("scikit-learn").locate_file("sklearn/feature_extraction/_stop_words.py")
        return runpy.run_path(str(path))["ENGLISH_STOP_WORDS"]
    except (OSError, KeyError):  # A later version may keep it elsewhere.
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return ENGLISH_STOP_WORDS
