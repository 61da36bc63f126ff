"""Runs one page's scripts in a fresh browser context, and reads the result.

Requests are intercepted with the DevTools protocol. Playwright's own routing would miss the hops of a redirect, and
would let a page read the answers of other origins.
"""

import asyncio
import base64
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, CDPSession, Error

from ..contract import FetchPolicy
from .errors import RenderError
from .resources import PageResources, Resource, ResourceRequest

MAX_WAIT_S = 120
_MAX_IDLE_S = 20
_STEP_S = 30
# The page's clock runs ahead when it has nothing to do, and stands still while it waits for an answer.
_FIRST_BUDGET_MS, _NEXT_BUDGET_MS = 5000, 1000
_MAX_ROUNDS = 8
_POLICY = (
    "sandbox allow-scripts allow-same-origin; connect-src http: https: data: blob:; "
    "img-src data: blob:; media-src 'none'; font-src 'none'; object-src 'none'; frame-src 'none'; manifest-src 'none'"
)
_BEFORE_PAGE, _SERIALISE = (Path(__file__).with_name(name).read_text() for name in ("before_page.js", "serialise.js"))
_SIZE = "() => [document.getElementsByTagName('*').length, document.body?.innerText.length ?? 0]"
_BLANK_CHARACTERS = 20
_PAUSE_S, _BLANK_PAUSE_S = 0.05, 0.25


async def render_page(
    browser: Browser, url: str, document: Resource, html: str, resources: PageResources, policy: FetchPolicy
) -> str:
    """`document` is the answer for `url`, and `html` is its text."""
    try:
        async with asyncio.timeout(_STEP_S):
            context = await browser.new_context(
                user_agent=policy.user_agent,
                viewport={"width": 1280, "height": 2000},
                locale="en-US",
                timezone_id="UTC",
                accept_downloads=False,
            )
        try:
            async with asyncio.timeout(_STEP_S):
                await context.add_init_script(f"{{{_BEFORE_PAGE}}}")
                page = await context.new_page()
                tab = _Tab(await context.new_cdp_session(page), url, document, resources)
            page.on("pageerror", lambda _: resources.record_script_error())
            page.on("crash", lambda _: tab.fail("its scripts took too much time or memory"))
            page.on("close", lambda _: tab.fail("the browser failed"))
            return await tab.read(html, policy.max_body_bytes)
        finally:
            await asyncio.wait_for(context.close(), _STEP_S)
    except TimeoutError:
        raise RenderError("the browser stopped answering") from None
    except Error as error:
        raise RenderError("the browser failed") from error


class _Tab:
    def __init__(self, session: CDPSession, url: str, document: Resource, resources: PageResources) -> None:
        self._session, self._url, self._resources = session, url, resources
        self._document: Resource | None = document._replace(
            headers=[*document.headers, ("content-security-policy", _POLICY)]
        )
        self._destination: str | None = None
        """Where the page tried to send its visitor."""
        self._answering: set[asyncio.Task[None]] = set()
        self._requests = 0
        self._budget_is_spent = asyncio.Event()
        self._failure: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        session.on("Fetch.requestPaused", self._on_request)
        session.on("Emulation.virtualTimeBudgetExpired", lambda _: self._budget_is_spent.set())

    async def read(self, source: str, max_size: int) -> str:
        reading = asyncio.create_task(self._read(source, max_size))
        await asyncio.wait([reading, self._failure], return_when=asyncio.FIRST_COMPLETED)
        for task in (reading, *self._answering):
            task.cancel()
        if self._failure.done():
            raise RenderError(self._failure.result())
        return reading.result()

    def fail(self, reason: str) -> None:
        if not self._failure.done():
            self._failure.set_result(reason)

    async def _read(self, source: str, max_size: int) -> str:
        async with asyncio.timeout(_STEP_S):
            await self._session.send("Fetch.enable")
            await self._session.send("Emulation.setVirtualTimePolicy", {"policy": "pause"})
            navigation = await self._session.send("Page.navigate", {"url": self._url})
        if "errorText" in navigation:
            raise RenderError("the browser does not open it")
        with suppress(TimeoutError):  # What is there by then is kept.
            async with asyncio.timeout(MAX_WAIT_S):
                await self._settle(navigation["frameId"])
        async with asyncio.timeout(_STEP_S):
            html = await self._call(navigation["frameId"], _SERIALISE, source, self._destination, max_size)
        if html is None:
            raise RenderError("it grew larger than max_body_mb")
        return html

    async def _settle(self, frame: str) -> None:
        """Lets the page run until a round brings no request and no new content. A blank page gets all rounds."""
        state = None
        for number in range(_MAX_ROUNDS):
            await self._run_for(_NEXT_BUDGET_MS if number else _FIRST_BUDGET_MS)
            elements, characters = await self._call(frame, _SIZE)
            before, state = state, (self._requests, elements, characters)
            is_blank = characters < _BLANK_CHARACTERS and not self._destination
            if state == before and not (self._answering or is_blank):
                return
            await asyncio.sleep(_BLANK_PAUSE_S if is_blank else _PAUSE_S)  # Web workers and layout keep to real time.

    async def _run_for(self, budget_ms: int) -> None:
        self._budget_is_spent.clear()
        policy = {"policy": "pauseIfNetworkFetchesPending", "budget": budget_ms}
        await self._session.send("Emulation.setVirtualTimePolicy", policy | {"maxVirtualTimeTaskStarvationCount": 1000})
        while not self._budget_is_spent.is_set():
            requests = self._requests
            with suppress(TimeoutError):
                await asyncio.wait_for(self._budget_is_spent.wait(), _MAX_IDLE_S)
            if requests == self._requests and not self._answering:
                return

    async def _call(self, frame: str, function: str, *arguments: object) -> Any:
        world = await self._session.send("Page.createIsolatedWorld", {"frameId": frame, "worldName": "reader"})
        reply = await self._session.send(
            "Runtime.callFunctionOn",
            {
                "functionDeclaration": function,
                "executionContextId": world["executionContextId"],
                "arguments": [{"value": value} for value in arguments],
                "returnByValue": True,
            },
        )
        if "exceptionDetails" in reply:
            raise RenderError("its document cannot be read")
        return reply["result"].get("value")

    def _on_request(self, event: dict[str, Any]) -> None:
        self._requests += 1
        self._answering.add(task := asyncio.create_task(self._answer(event)))
        task.add_done_callback(self._on_answered)

    def _on_answered(self, task: asyncio.Task[None]) -> None:
        """A page chooses its requests, so an error in one of them must not end the run."""
        self._answering.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.fail(f"one of its requests raised {type(error).__name__}")

    async def _answer(self, event: dict[str, Any]) -> None:
        request, answer = event["request"], {"requestId": event["requestId"]}
        if event["resourceType"] == "Document":
            resource = self._navigate(request["url"])
        else:
            body = b"".join(base64.b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
            resource = await self._resources.get(
                ResourceRequest(request["url"], request["method"], request["headers"], body, event["resourceType"])
            )
        with suppress(Error):  # The page has ended, or Chromium does not accept the answer.
            if resource:
                fulfilled = {
                    "responseCode": resource.status,
                    "responsePhrase": "-",
                    "responseHeaders": [{"name": name, "value": value} for name, value in resource.headers],
                    "body": base64.b64encode(resource.body).decode(),
                }
                await self._session.send("Fetch.fulfillRequest", answer | fulfilled)
                return
        with suppress(Error):
            await self._session.send("Fetch.failRequest", answer | {"errorReason": "BlockedByClient"})

    def _navigate(self, url: str) -> Resource:
        """The page itself, once. After that, 204 keeps the browser where it is."""
        document, self._document = self._document, None
        if document is None and url != self._url:
            self._destination = self._destination or url
        return document or Resource(204, [], b"")
