"""Prefect's server, on the listening socket that is this process's standard input."""

import socket

from ...store.garbage import rare_collections
from .parent_watchdog import exit_with_serve


def main() -> None:
    exit_with_serve()
    with rare_collections():  # Only for the start: a server that runs for months does make cycles.
        import uvicorn
        from prefect.server.api.server import create_app

        from ...store.project import ProjectFolder
        from .caller_check import CallerCheck

        app = CallerCheck(create_app(final=True), ProjectFolder("."))
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=3)
    uvicorn.Server(config).run(sockets=[socket.socket(fileno=0)])


if __name__ == "__main__":
    main()
