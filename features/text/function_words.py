"""Each language's function words: articles, pronouns, prepositions and the like."""

from functools import cache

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
# scikit-learn's English list holds a few words that name subjects, and lacks some others.
_ENGLISH_SUBJECTS = {"bill", "fire", "interest", "mill", "system", "front", "cry", "thin", "thick", "empty"}
_MORE_ENGLISH = {"does", "did", "doing", "don", "doesn", "isn", "using", "used", "use", "just", "like"}


@cache
def function_words(language: str | None) -> frozenset[str]:
    """In lower case. Empty if there is no list for this ISO 639 code."""
    if language == "en":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return frozenset(ENGLISH_STOP_WORDS - _ENGLISH_SUBJECTS | _MORE_ENGLISH)
    if language in _NLTK_LISTS:
        from bm25s import stopwords

        return frozenset(getattr(stopwords, f"STOPWORDS_{_NLTK_LISTS[language]}"))
    return frozenset(stopwordsiso.stopwords(language or ""))
