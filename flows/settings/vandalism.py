"""[vandalism]"""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from .section import Section, Strings

Model = Literal["auto", "shipped", "own", "tree", "logitboost", "forest", "svm"]
WordList = Literal["vulgarisms", "pronouns", "bad", "biased", "sex", "good", "insults", "names", "function"]
PASSWORD_VARIABLE = "CRAWL_CLASSIFY_WIKI_PASSWORD"


class Wiki(Section):
    api: str = Field(repr=False)
    user: str = ""
    password_env: str = PASSWORD_VARIABLE


def _as_wikis(value: Any) -> Any:
    wikis = value if isinstance(value, list | tuple) else [value]
    return [{"api": wiki} if isinstance(wiki, str) else wiki for wiki in wikis]


class VandalismSettings(Section):
    model: Model = "auto"
    """For wiki edits. auto: the shipped model, until one from your labels beats it on held-out edits. shipped or own:
    always that one. tree, logitboost, forest or svm: the paper's classifiers on the paper's features."""
    vandalism_weight: float = Field(1, gt=0, le=1000)
    """How many regular edits one vandal edit weighs in training. The paper tries 1 and 10."""
    wikis: Annotated[tuple[Wiki, ...], BeforeValidator(_as_wikis)] = ()
    """Wikis that each nightly run catches up on: the address of an api.php, or for a private wiki
    { api = "...", user = "Name@bot", password_env = "VARIABLE_THAT_HOLDS_THE_PASSWORD" }."""
    namespaces: tuple[Annotated[int, Field(ge=0)], ...] = Field((0,), min_length=1)
    """Which pages of a wiki or an export are read. 0 is the articles; talk pages are written quite differently."""
    add_words: dict[WordList, Strings] = Field(default_factory=dict)
    """Extends word lists, as in { vulgarisms = ["merde", "putain*"], bad = "words/slang.txt" }. A star matches any
    letters, and a name that ends in .txt or .csv is a file in the project's folder."""
    replace_words: dict[WordList, Strings] = Field(default_factory=dict)
    """The same, in place of the shipped English list."""
    keep_texts_days: float = Field(90, ge=0, le=36_500)
    """How long the changed lines of an edit are kept, in case you label it. A labelled edit keeps them permanently."""

    @property
    def reads_whole_revisions(self) -> bool:
        """Only the paper's classifiers do."""
        return self.model not in ("auto", "shipped", "own")
