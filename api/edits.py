"""`Project.edits`: vandalism in wiki edits."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ..flows.results import EditScore, EditTraining
from ..store.errors import UserError
from ..store.project import ProjectFolder
from .arguments import AnyPath, OnText, check_range, discard

if TYPE_CHECKING:
    import pyarrow as pa


class Edits:
    """The `edits` commands. `on_message` gets the lines that they print on standard error.

    `wiki` names the wiki of a file. The default is the host that an export names, or else the file's name.
    """

    def __init__(self, folder: ProjectFolder) -> None:
        self._folder = folder

    def score(self, file: AnyPath, *, wiki: str | None = None, on_message: OnText = discard) -> "pa.Table":
        """Scores the edits of a file, and keeps the scores in the view `edit_scores`. It needs no training.

        `file` is a MediaWiki XML export, or a table with `edit_id`, `old_text` and `new_text`. The result has the
        columns `edit_id`, `score`, `decision` and `reasons`.
        """
        import pyarrow as pa

        schema = pa.schema(zip(EditScore._fields, (pa.string(), pa.float64(), pa.string(), pa.string()), strict=True))
        scores = self.iter_scores(file, wiki=wiki, on_message=on_message)
        return pa.Table.from_pylist([score._asdict() for score in scores], schema)

    def iter_scores(
        self, file: AnyPath, *, wiki: str | None = None, on_message: OnText = discard, on_progress: OnText = discard
    ) -> Iterator[EditScore]:
        """Like `score`, for a file of any size: it reads only as far as you iterate."""
        from ..flows.edits.scoring import score_file

        count = 0
        for scores in score_file(self._folder, Path(file), wiki, on_message):
            yield from scores
            count += len(scores)
            on_progress(f"{count:,} edits")

    def train(
        self, file: AnyPath | None = None, *, wiki: str | None = None, on_message: OnText = discard
    ) -> EditTraining:
        """Trains the project's own model, which is used if it beats the shipped one on held-out edits.

        `file` is a table with a `label` column, or an export, whose reverts give weak labels. The default is the file
        of the last training. labels/edits.csv adds to its labels and overrides them.
        """
        from joblib import parallel_config

        from ..flows.edits import training
        from ..flows.settings import load_settings

        settings, path = load_settings(self._folder).vandalism, Path(file) if file else None
        with parallel_config(n_jobs=-1):
            about = training.train_edits(self._folder, settings, path, wiki, on_message).about
        return EditTraining(about["edits"], about["vandal_edits"], about["chosen"], about["candidates"])

    def watch(
        self,
        api_url: str,
        *,
        user: str | None = None,
        since: str | datetime | None = None,
        interval: float = 5,
        once: bool = False,
        on_vandalism: OnText = discard,
        on_message: OnText = discard,
    ) -> None:
        """Scores a wiki's recent changes every `interval` seconds, and sends an alert for each vandal edit.

        It runs until it is interrupted. With `once`, it returns when it has scored the latest change.

        Parameters
        ----------
        api_url
            The wiki's api.php.
        user
            For a private wiki, a bot password's user. The password is read from CRAWL_CLASSIFY_WIKI_PASSWORD.
        since
            Where to start; in UTC if it has no time zone. Default: where it stopped; at first, the latest 500 changes.
        on_vandalism
            Called with one line for each vandal edit.
        """
        from ..crawler.sources.wikis.api import api_address
        from ..crawler.sources.wikis.source import wiki_name
        from ..flows.edits import live
        from ..flows.settings import load_settings
        from ..flows.settings.vandalism import Wiki

        check_range("interval", interval, 0.1, 86_400)
        settings, name = load_settings(self._folder), wiki_name(str(api_address(api_url)))
        named = (wiki for wiki in settings.vandalism.wikis if wiki_name(str(api_address(wiki.api))) == name)
        wiki = next(named, Wiki(api=api_url)).model_copy(update={"api": api_url} | ({"user": user} if user else {}))
        start = _past_time(str(since)) if since else None
        live.watch(self._folder, settings, wiki, start, None if once else interval, on_vandalism, on_message)


def _past_time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text.strip())
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        time = None
    if time is None or not datetime(2000, 1, 1, tzinfo=UTC) <= time <= datetime.now(UTC):
        raise UserError(f"--since is {text!r}. It must be a past time such as 2026-01-31 or 2026-01-31T09:30Z.")
    return time
