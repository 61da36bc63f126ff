"""Starts `serve` in this process, or in a child process where this one is not suitable."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe

from ..flows.orchestration import serving
from ..store.errors import UserError
from ..store.project import ProjectFolder
from .arguments import OnText


def serve(folder: ProjectFolder, port: int, on_ready: OnText) -> None:
    (serving.serve if _can_serve_here() else _serve_in_child)(folder, port, on_ready)


def _serve_in_child(folder: ProjectFolder, port: int, on_ready: OnText) -> None:
    ours, theirs = Pipe()
    with theirs:
        command = [sys.executable, "-P", "-m", __name__, str(folder.folder), str(port), str(theirs.fileno())]
        child = subprocess.Popen(command, pass_fds=[theirs.fileno()], start_new_session=True)
    try:
        with ours, suppress(EOFError):
            while not isinstance(message := ours.recv(), UserError):
                on_ready(message)
            raise message
    finally:
        child.wait()  # It stops when our end of the pipe is closed.
    if child.returncode:
        raise UserError(f"`serve` ended with status {child.returncode}. Its messages are on standard error.")


def _can_serve_here() -> bool:
    """Prefect reads its settings once, on import, and its runner needs the main thread and its own event loop."""
    with suppress(RuntimeError):
        asyncio.get_running_loop()
        return False
    return threading.current_thread() is threading.main_thread() and "prefect" not in sys.modules


def _serve_for_parent(folder: str, port: int, parent: Connection) -> None:
    def stop_with_parent() -> None:
        parent.poll(None)
        os.kill(os.getpid(), signal.SIGINT)

    os.set_inheritable(parent.fileno(), False)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        threading.Thread(target=stop_with_parent, daemon=True).start()
        try:
            serving.serve(ProjectFolder(folder), port, parent.send)
        except UserError as error:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hangs up as soon as it has the error.
            parent.send(error)


if __name__ == "__main__":
    _serve_for_parent(sys.argv[1], int(sys.argv[2]), Connection(int(sys.argv[3])))
