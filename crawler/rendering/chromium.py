"""Starts Chromium with no network, and keeps its processes within their limits."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress

import psutil
from playwright.async_api import Browser, Error, Playwright, async_playwright

from .errors import NoBrowserError

MAX_CPU_S = 10
MAX_MEMORY_BYTES = 10**9
_WATCH_EVERY_S = 0.2
# Those of the system come first, since it keeps them up to date.
_PROGRAMS = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_ARGUMENTS = (
    # No name and no address resolves, so whatever is not intercepted goes nowhere.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    # WebRTC sends UDP without the resolver. Chrome reads the first of these, and the headless shell the second.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-gpu",
    "--disable-3d-apis",
)
_UNSAFE_DEFAULTS = ("--disable-popup-blocking", "--disable-ipc-flooding-protection", "--enable-unsafe-swiftshader")
# The other variables may hold the user's secrets.
_VARIABLES = ("PATH", "HOME", "LD_LIBRARY_PATH", "FONTCONFIG_PATH", "CHROME_DEVEL_SANDBOX")


class Chromium:
    """Starts on first use, and again after a crash. It exits when its pipe closes, so it ends with this process."""

    def __init__(self) -> None:
        self.has_sandbox = True
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._failure: NoBrowserError | None = None
        self._starting = asyncio.Lock()

    async def browser(self) -> Browser:
        async with self._starting:
            if self._failure:
                raise self._failure
            if not (self._browser and self._browser.is_connected()):
                self._browser = await self._launch()
                # The event loop keeps only a weak reference to a task.
                self._watching = asyncio.create_task(_enforce_limits(self._browser))
            return self._browser

    async def close(self) -> None:
        if self._playwright:
            await self._playwright.stop()
            self._cleaner.communicate()

    async def _launch(self) -> Browser:
        playwright = self._playwright = self._playwright or await self._start_playwright()
        programs, reasons = [*filter(None, map(shutil.which, _PROGRAMS)), None], []
        environment = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
        for self.has_sandbox in (True, False) if os.geteuid() else (False,):  # Chromium refuses root a sandbox.
            for program in programs:
                try:
                    return await playwright.chromium.launch(
                        executable_path=program,
                        chromium_sandbox=self.has_sandbox,
                        args=_ARGUMENTS,
                        ignore_default_args=_UNSAFE_DEFAULTS,
                        env={**environment, "TMPDIR": self._folder, "XDG_CONFIG_HOME": self._folder},
                    )
                except Error as error:
                    reasons.append(error.message.splitlines()[0])
        is_missing = programs == [None] and "doesn't exist" in reasons[0]
        self._failure = NoBrowserError(
            "no Chromium was found" if is_missing else f"Chromium does not start ({reasons[0]})"
        )
        raise self._failure

    async def _start_playwright(self) -> Playwright:
        """Workers end by SIGKILL, so a process outside their group removes the browser's temporary files."""
        self._folder = tempfile.mkdtemp(prefix="browser-")
        command = ["/bin/sh", "-c", 'read _; rm -rf "$0"; sleep 1; rm -rf "$0"', self._folder]
        self._cleaner = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            start_new_session=True,
        )
        os.environ["TMPDIR"] = self._folder  # Playwright has no option for where its profile goes.
        try:
            return await async_playwright().start()
        finally:
            os.environ["TMPDIR"] = tempfile.gettempdir()


async def _enforce_limits(browser: Browser) -> None:
    """Each page has a renderer process of its own, so killing one costs that page alone."""
    with suppress(Error):  # The browser has ended.
        session = await browser.new_browser_cdp_session()
        while True:
            await asyncio.sleep(_WATCH_EVERY_S)
            for member in (await session.send("SystemInfo.getProcessInfo"))["processInfo"] if browser.contexts else ():
                with suppress(psutil.Error):
                    process = psutil.Process(member["id"])
                    is_too_slow = member["type"] == "renderer" and member["cpuTime"] > MAX_CPU_S
                    if is_too_slow or process.memory_info().rss > MAX_MEMORY_BYTES:
                        process.kill()
