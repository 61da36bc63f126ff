"""Loads the code of the workers and that of the later stages at the same time."""

from importlib import import_module

from ....crawler.contract import ParseShard, Response, Shard
from ....models.common.compiled import compile_kernels
from ...context import RunContext

_WITH_KERNELS = (
    "....features.duplicates",
    "....features.hosts.wording",
    "....features.markdown",
    "....models.topics.evidence",
    "....models.topics.svm",
)


def start_up(run: RunContext, *shards: Shard) -> None:
    """The shards are sent to a worker only to make it load its code."""
    for shard in (*shards, ParseShard([Response("http://example.org/", b"<p>", run.started_at)], ())):
        run.workers.submit(shard)
    for module in (*_WITH_KERNELS, "....features.corpus", "....models.common.lsa", "sklearn.base"):
        import_module(module, __package__)
    if compile_kernels(wait=False):  # This is the first run after an install, so the worker is compiling too.
        import_module("....features.documents.parse", __package__)
        compile_kernels(wait=False)
