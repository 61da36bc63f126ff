"""Starts a worker, and lists the code that the later stages need, so that it can be loaded while the crawl waits."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from ....crawler.contract import ParseShard, Response, Shard
from ....models.common.compiled import compile_kernels
from ...context import RunContext

_WITH_KERNELS = (
    "features.duplicates",
    "features.hosts.wording",
    "features.markdown",
    "models.topics.evidence",
    "models.topics.svm",
)
_WITH_SPAM_KERNELS = ("models.gp.kernels", "models.spam.boosting")
_OF_LATER_STAGES = ("flows.stages.alerts", "flows.stages.topics.training")


def start_up(run: RunContext, has_spam_labels: bool, *shards: Shard) -> list[Callable[[], object]]:
    """Returns short steps for moments when there is nothing else to do. A step that is left out does no harm.

    The shards are sent to a worker only to make it load its code.
    """
    for shard in (*shards, ParseShard([Response("http://example.org/", b"<p>", run.started_at)], ())):
        run.workers.submit(shard)
    steps = [partial(_load_kernels, *_WITH_KERNELS, *(_WITH_SPAM_KERNELS if has_spam_labels else ()))]
    later = [*_OF_LATER_STAGES, *(["flows.stages.spam.training"] if has_spam_labels else [])]
    return [*steps, *(partial(_load, module) for module in later)]


def _load_kernels(*modules: str) -> None:
    _load(*modules)
    if compile_kernels(wait=False):  # This is the first run after an install, so the worker is compiling too.
        _load("features.documents.parse")
        compile_kernels(wait=False)


def _load(*modules: str) -> None:
    for name in modules:
        import_module(f"....{name}", __package__)
