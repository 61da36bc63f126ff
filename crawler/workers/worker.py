"""A worker process. Shards arrive on the socket that is its standard input, and it exits when that closes.
None in place of a shard makes it close its spider first.

It leads a process group, which also holds the processes that parse its pages.
"""

import asyncio
import contextlib
import os
import resource
import signal
import threading
import traceback
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

from ...store.errors import UserError
from ...store.garbage import rare_collections
from ..contract import ParseShard, Shard, ShardResult
from .result_builder import parse_shard
from .sandbox import Sandbox

if TYPE_CHECKING:
    from ..spider import ShardSpider

_NAME_LOOKUPS_AT_ONCE = 64
_OPEN_FILES = 8192
_HEARTBEAT_S = 2


class _Worker:
    def __init__(self) -> None:
        self._parser = Sandbox(f"{__package__}.page_parser")
        self._parent = Connection(0)
        self._sender = ThreadPoolExecutor(1)  # A busy parent must not stall the downloads.
        self._spiders: dict[str, asyncio.Task[ShardSpider]] = {}

    async def serve(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(_NAME_LOOKUPS_AT_ONCE))
        threading.Thread(target=self._listen, args=(loop,), daemon=True).start()
        while True:
            self._sender.submit(self._parent.send, None)
            await asyncio.sleep(_HEARTBEAT_S)

    def _listen(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            while job := self._parent.recv():
                asyncio.run_coroutine_threadsafe(self._answer(*job), loop)
            asyncio.run_coroutine_threadsafe(self._close_spiders(list(self._spiders)), loop).result()
        finally:
            os.killpg(os.getpid(), signal.SIGKILL)

    async def _answer(self, number: int, shard: Shard) -> None:
        try:
            reply = await self._run(shard)
        except UserError as error:
            reply = UserError(str(error))
        except Exception:  # noqa: BLE001 - a bug, which the parent raises
            reply = traceback.format_exc()
        self._sender.submit(self._parent.send, (number, reply))

    async def _run(self, shard: Shard) -> ShardResult:
        if isinstance(shard, ParseShard):
            return await parse_shard(shard, self._parser)
        # Scrapy takes long to import, and archives need none of it.
        from ..spider import ShardSpider

        if (crawl_id := shard.policy.crawl_id) not in self._spiders:
            self._spiders[crawl_id] = asyncio.create_task(ShardSpider.open(shard.policy, self._parser))
            await self._close_spiders(self._spiders.keys() - {crawl_id})
        return await (await self._spiders[crawl_id]).crawl(shard)

    async def _close_spiders(self, crawl_ids: Iterable[str]) -> None:
        for opening in [self._spiders.pop(crawl_id) for crawl_id in crawl_ids]:
            with contextlib.suppress(UserError):  # Its shards have reported that.
                await (await opening).finish()


async def main() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError):
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    with rare_collections():
        await _Worker().serve()


if __name__ == "__main__":
    asyncio.run(main())
