"""`serve`: a private Prefect server for one project. Prefect reads its settings on import, so that comes last."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import httpx

from ...store.errors import UserError
from ...store.files import write_private
from ...store.project import ProjectFolder
from ..alerts import check_addresses
from ..settings import Settings, load_settings
from .parent_watchdog import SERVE_PID

_MARK = "# Written by `crawl-classify serve`, so that Prefect's commands work from this folder. It holds a password.\n"
_START_WITHIN_S = 180


def serve(project: ProjectFolder, port: int, announce: Callable[[str], None]) -> None:
    if not project.folder.is_dir():
        raise UserError(f"{project.folder} is no folder. Make a project with `crawl-classify init`.")
    settings = load_settings(project)
    check_addresses(settings.alerts.urls)
    with project.locked("serve"), _listening(port) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        _configure(project, settings, address)
        with _api_server(listener) as server:
            from .deployments import deployments_for, run_deployments

            deployments = deployments_for(project, settings.schedule)
            _await_health(server, address)
            run_deployments(deployments, server, lambda: announce(f"http://{address}"))


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on port {port} ({error}). Name another with --port.") from error


def _configure(project: ProjectFolder, settings: Settings, address: str) -> None:
    path = project.prefect_settings
    earlier = path.read_text() if path.exists() else _MARK
    if not earlier.startswith(_MARK):
        raise UserError(
            f"{path} is not crawl-classify's. Move it away, or use deploy/prefect.yaml with your own server."
        )
    login = tomllib.loads(earlier).get("api", {}).get("auth_string") or f"admin:{secrets.token_urlsafe(24)}"
    for_clients = {
        "home": str(project.prefect_home),
        "api.url": f"http://{address}/api",
        "api.auth_string": login,
        "server.analytics_enabled": False,
        "cloud.enable_orchestration_telemetry": False,
    }
    retention = f"PT{settings.retention.prefect_days * 86400:.0f}S"
    database = project.prefect_home / "prefect.db"
    for_serving = {
        "server.api.auth_string": login,
        "server.api.cors_allowed_origins": f"http://{address}",
        # Relative, since a ? or % in the project's path would be read as part of the URL.
        "server.database.connection_url": f"sqlite+aiosqlite:///{database.relative_to(project.folder)}",
        "server.ui.api_url": "/api",
        "server.ui.static_directory": str(project.prefect_home / "ui"),
        "server.ui.show_promotional_content": False,
        "server.services.db_vacuum.enabled": "events,flow_runs",
        "server.services.db_vacuum.retention_period": retention,
        "server.events.retention_period": retention,
        "runner.poll_frequency": 1,
    }
    project.keep_out_of_git()
    project.prefect_home.mkdir(0o700, parents=True, exist_ok=True)
    write_private(
        path,
        _MARK + "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in for_clients.items()),
    )
    # The user's own Prefect settings are meant for another server.
    for name in [name for name in os.environ if name.startswith("PREFECT_") and "LOGGING" not in name]:
        del os.environ[name]
    for key, value in (for_clients | for_serving).items():
        os.environ[f"PREFECT_{key.replace('.', '_').upper()}"] = str(value)
    # The password must not pass through a proxy, and nobody's `secrets.py` in the folder may be imported.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    direct = direct if direct == "*" else f"{direct},{address}".lstrip(",")
    os.environ.update({"no_proxy": direct, "DO_NOT_TRACK": "1", "PYTHONSAFEPATH": "1", SERVE_PID: str(os.getpid())})
    os.chdir(project.folder)


@contextmanager
def _api_server(listener: socket.socket) -> Iterator[subprocess.Popen[bytes]]:
    # In a session of its own, so that Ctrl-C leaves it to record how the running flow ended.
    command = [sys.executable, "-m", f"{__package__}.api_server"]
    server = subprocess.Popen(command, stdin=listener.fileno(), stdout=sys.stderr, start_new_session=True)
    try:
        yield server
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(10)
        server.kill()


def _await_health(server: subprocess.Popen[bytes], address: str) -> None:
    for _ in range(_START_WITHIN_S):
        if server.poll() is not None:
            break
        with suppress(httpx.TransportError):
            httpx.get(f"http://{address}/api/health", timeout=1, trust_env=False)
            return
    raise UserError("Prefect's server did not start. Its messages are above.")
