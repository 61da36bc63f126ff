"""The class `Project`."""

from collections.abc import Iterable
from contextlib import nullcontext
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack, cast, overload

from ..flows.results import Classification, Erasure, ExportedFile, RunSummary
from ..report.search.hits import SearchHit
from ..store.errors import UserError
from ..store.project import ProjectFolder
from .arguments import AnyPath, OnText, as_tuple, check_choice, discard
from .searching import SearchOptions
from .snapshot import Parameters, Snapshot

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

    from ..flows.classifying.sources import Source
    from .edits import Edits
    from .review import ReviewServer
    from .spam import Spam


class Project:
    """A project's folder, with a method for each command. Keyword arguments have the names of the flags.

    Making one reads and writes nothing, and each call reads the folder's files again. Relative paths start from the
    current directory. Bad input raises `UserError`.
    """

    def __init__(self, folder: AnyPath = ".") -> None:
        self.folder: Path = ProjectFolder(fspath(folder)).folder

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    @property
    def paths(self) -> ProjectFolder:
        """The files: `settings`, `seeds`, `descriptions`, `topic_labels`, `spam_labels`, `results` and so on."""
        return ProjectFolder(self.folder)

    @property
    def edits(self) -> "Edits":
        """The `edits` commands: vandalism in wiki edits."""
        from .edits import Edits

        return Edits(self.paths)

    @property
    def spam(self) -> "Spam":
        """The `spam` commands: spam models on a table of features."""
        from .spam import Spam

        return Spam(self.paths)

    def init(self) -> Self:
        """Makes the folder, with commented settings and empty seed and label files. Existing files are kept."""
        from ..flows.settings import commented_settings

        paths = self.paths
        files = {
            paths.settings: commented_settings(),
            paths.seeds: "url,label\n",
            paths.topic_labels: "url,label\n",
            paths.descriptions: "topic,description\n",
            paths.spam_labels: "host,label\n",
            paths.edit_labels: "edit_id,label\n",
        }
        try:
            for path, text in files.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                if not path.exists():
                    path.write_text(text)
            paths.keep_out_of_git()
        except OSError as error:
            raise UserError(f"Cannot make a project in {self.folder}: {error.strerror}.") from error
        return self

    def run(
        self,
        *,
        seeds: AnyPath | Iterable[AnyPath] | None = None,
        warc: AnyPath | Iterable[AnyPath] | None = None,
        labels: AnyPath | None = None,
        spam_labels: AnyPath | None = None,
        hops: int | None = None,
        no_crawl: bool = False,
        recluster: bool = False,
        accept_loss: bool = False,
        end_trial: bool = False,
        on_progress: OnText = discard,
    ) -> RunSummary:
        """Crawls, analyses and publishes once, with no Prefect server. The files given replace the project's own.

        Parameters
        ----------
        seeds
            One or several files or URLs: a table, a list, a bookmark export, a directory page, a sitemap or a feed.
        warc
            One or several WARC or ARC files, to read instead of crawling.
        labels, spam_labels
            Tables to use instead of labels/topics.csv and labels/spam.csv.
        hops
            How many links to follow from a seed.
        no_crawl
            Analyse the stored pages again, with no request.
        recluster
            Cluster all pages again, instead of only the new and changed ones.
        accept_loss
            Publish a crawl that loses over half of the pages.
        end_trial
            Bring back the last night's results after a trial, with no request.
        on_progress
            Called with lines such as "spam: train boosting". Each line replaces the one before it.
        """
        from ..crawler.workers import launching

        no_crawl = no_crawl or end_trial
        with nullcontext() if no_crawl else launching.early_worker():
            from ..flows.inputs import RunRequest
            from . import running

            request = RunRequest(
                seeds=tuple(filter(None, map(fspath, as_tuple(seeds)))),
                warc=tuple(map(fspath, as_tuple(warc))),
                labels=fspath(labels) if labels else None,
                spam_labels=fspath(spam_labels) if spam_labels else None,
                hops=hops,
                no_crawl=no_crawl,
                recluster=recluster,
                accept_loss=accept_loss,
                end_trial=end_trial,
            )
            return running.run(self.paths, request, on_progress)

    def snapshot(self) -> Snapshot:
        """Opens the latest results, for several queries that must see the same run."""
        return Snapshot(self.paths)

    def sql(self, query: str, parameters: Parameters = None) -> "DuckDBPyRelation":
        """Queries the latest results. `parameters` is a list for `?`, or a dictionary for `$name`.

        The relation is read-only. It works for as long as you hold it, and later runs do not change its rows.
        """
        return self.snapshot().sql(query, parameters)

    def explain(self, url: str) -> dict[str, Any]:
        """All that is known about a page or a host, or why it is missing. `explain --json` prints the same."""
        with self.snapshot() as results:
            return results.explain(url)

    @overload
    def search(self, words: str | None = None, **options: Unpack[SearchOptions]) -> list[SearchHit]: ...  # pyright: ignore[reportOverlappingOverload]
    @overload
    def search(self, words: Iterable[str], **options: Unpack[SearchOptions]) -> list[list[SearchHit]]: ...
    def search(self, words: Any = None, **options: Unpack[SearchOptions]) -> Any:
        """The best pages for the words, each with a snippet. For a list of queries, a list of pages for each.

        The options are `like`, `topic`, `cluster`, `host`, `language`, `kept`, `where` and `limit` (10), as in the
        command.
        """
        from .searching import search

        return search(self.paths, words, **options)

    def classify(self, pages: "Source | Iterable[Source]") -> list[Classification]:
        """The topic and the cluster of each page, by the current models. Nothing in the project changes.

        A page is HTML or plain text as a string, any document as bytes, a path or an open file, or an address to
        fetch. A pair of an address and a document says where that is from. Give many pages in one call, since each
        call loads the models. A page that cannot be read has a `problem`.
        """
        from ..flows.classifying import classify

        is_one = isinstance(pages, str | bytes | PathLike) or hasattr(pages, "read")
        return classify(self.paths, cast("Iterable[Source]", [pages] if is_one else pages))

    def export(
        self,
        kind: Literal["dataset", "warc", "bookmarks", "graph", "blocklist"],
        output: AnyPath | None = None,
        *,
        topic: str | Iterable[str] | None = None,
        cluster: int | Iterable[int] | None = None,
        where: str = "",
        markdown: bool = False,
        include_opt_outs: bool = False,
    ) -> ExportedFile:
        """Writes the results as a file for another program, by default in the project's folder exports/.

        `topic` and `cluster` choose the pages of those topics, with their subtopics, and of those clusters. `where`
        is an SQL condition on the columns of `results` and `pages`. A dataset has Markdown as its `text` if `markdown`
        is set, and leaves out the pages that opt out of AI use unless `include_opt_outs` is.
        """
        from ..flows.budget import reader_gb
        from ..report.exports.kinds import KINDS, export
        from ..report.exports.selection import Selection

        check_choice("kind", kind, KINDS)
        path = Path(output) if output else self.folder / "exports" / KINDS[kind].default_name
        selection = Selection(as_tuple(topic), as_tuple(cluster), where)
        options = {"markdown": markdown, "include_opt_outs": include_opt_outs}
        return ExportedFile(path, export(self.paths, reader_gb(self.paths), kind, path, selection, **options))

    def forget(self, *host_or_url: str, on_progress: OnText = discard) -> Erasure:
        """Erases hosts or pages from the results, the history and the stored pages, and keeps them out of later runs.

        Each is a host, a domain with its subdomains ("*.example.org"), or the address of one page.
        """
        from . import running

        return running.forget(self.paths, host_or_url, on_progress)

    def review(self, *, port: int | None = None) -> "ReviewServer":
        """Starts the review page in the background. The default port is 8750, or any free one if that is taken."""
        from .review import ReviewServer

        return ReviewServer(self.paths, port)

    def serve(self, *, port: int = 4200, on_ready: OnText = discard) -> None:
        """Runs Prefect's server, the deployments and the nightly schedule, until the process is interrupted.

        `on_ready` gets the server's address. Port 0 picks a free one. It changes this process's current directory,
        environment and signal handlers. In a thread, in an event loop, or once Prefect is imported, it uses a child
        process instead.
        """
        from .serving import serve

        serve(self.paths, port, on_ready)
