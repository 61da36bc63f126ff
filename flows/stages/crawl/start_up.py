"""Loads the code of the later stages while the workers start and fetch."""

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
_FOR_SPAM_LABELS = ("models.gp.kernels", "models.spam.boosting")
_OF_LATER_STAGES = (
    "flows.stages.features",
    "flows.stages.history",
    "flows.stages.alerts",
    "flows.stages.topics.prediction",
)


def start_up(run: RunContext, has_spam_labels: bool, *shards: Shard) -> list[Callable[[], object]]:
    """Returns short steps that load more, for moments when there is nothing else to do. None of them is necessary.

    The shards are sent to a worker only to make it load its code.
    """
    for shard in (*shards, ParseShard([Response("http://example.org/", b"<p>", run.started_at)], ())):
        run.workers.submit(shard)
    import_module("sklearn.base")  # It takes as long as the worker's start.
    return [
        partial(import_module, "numba"),
        partial(_load_kernels, *_WITH_KERNELS, *(_FOR_SPAM_LABELS if has_spam_labels else ())),
        *(partial(_load, name) for name in _OF_LATER_STAGES),
    ]


def _load_kernels(*modules: str) -> None:
    _load(*modules)
    if compile_kernels(wait=False):  # This is the first run after an install, so the worker is compiling too.
        _load("features.documents.parse")
        compile_kernels(wait=False)


def _load(*modules: str) -> None:
    for name in modules:
        import_module(f"....{name}", __package__)
