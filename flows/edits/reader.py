"""Reads a file of edits in a child process, so that reading and scoring do not share the interpreter's lock."""

import os
import pickle
import socket
import stat
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...models.common.parallel import BatchRunner
from ...store.errors import UserError
from ...store.garbage import rare_collections
from ...store.user_files.unpacking import open_file

if TYPE_CHECKING:
    from ...crawler.sources.wikis.files import EditBatch

SMALL_FILE_BYTES = 500_000  # A smaller file is read in less time than a child needs to start.
_SENDER = BatchRunner(1, waiting=3)

Read = Callable[[Collection[int], bool], Iterator["EditBatch"]]


@contextmanager
def batch_reader(path: Path) -> Iterator[Read]:
    """Gives `read_batches` for this file. The child starts at once, and loads its libraries while the caller does."""
    with open_file(path) as file:
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode) and status.st_size < SMALL_FILE_BYTES:
            from ...crawler.sources.wikis.files import read_batches

            yield partial(read_batches, file, path)
            return
        ours, theirs = socket.socketpair()
        with theirs:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                stdin=file,
                pass_fds=[theirs.fileno()],
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl-C is for the parent.
            )
    try:
        yield partial(_request, ours, child, path)
    finally:
        child.kill()
        child.wait()
        ours.close()


def _request(
    channel: socket.socket, child: subprocess.Popen[bytes], path: Path, namespaces: Collection[int], whole: bool
) -> Iterator["EditBatch"]:
    """The child begins to read now, before the first batch is asked for."""
    with suppress(ConnectionError):  # `_receive` reports a child that has ended.
        channel.sendall(pickle.dumps((path, namespaces, whole)))
    return _receive(channel, child, path)


def _receive(channel: socket.socket, child: subprocess.Popen[bytes], path: Path) -> Iterator["EditBatch"]:
    try:
        with channel.makefile("rb") as messages:
            while message := pickle.load(messages):
                if isinstance(message, UserError):
                    raise message
                yield message
    except (EOFError, ConnectionError, pickle.UnpicklingError):
        raise UserError(f"The process that was reading {path} ended with status {child.wait()}.") from None


def _send(channel: socket.socket) -> None:
    """Sends each batch, then None or a UserError. A thread sends, so reading goes on while the parent is busy."""
    from ...crawler.sources.wikis.files import read_batches
    from ...store.memory import reuse_freed_memory

    def send(message: object) -> None:
        channel.sendall(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))

    reuse_freed_memory()
    with suppress(ConnectionError), channel.makefile("rb") as requests, open(0, "rb") as file:
        if not requests.peek(1):  # The parent has gone.
            return
        try:
            for _ in _SENDER.map(send, read_batches(file, *pickle.load(requests))):
                pass
            send(None)
        except UserError as error:
            send(error)


if __name__ == "__main__":
    with rare_collections():
        _send(socket.socket(fileno=int(sys.argv[1])))
