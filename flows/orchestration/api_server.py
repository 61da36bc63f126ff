"""Prefect's server, on the listening socket that is this process's standard input."""

import socket

from .lifeline import exit_with_serve


def main() -> None:
    exit_with_serve()
    import uvicorn
    from prefect.server.api.server import create_app

    config = uvicorn.Config(create_app(final=True), log_level="warning", timeout_graceful_shutdown=3)
    uvicorn.Server(config).run(sockets=[socket.socket(fileno=0)])


if __name__ == "__main__":
    main()
