"""One page in the browser: what is read, what it may request, and its limits."""

import asyncio
import socket
from contextlib import closing

import pytest
from scrapy.http import Response

from crawl_classify.crawler.access import Access, Login
from crawl_classify.crawler.contract import FetchPolicy
from crawl_classify.crawler.rendering import chromium as limits
from crawl_classify.crawler.rendering import resources
from crawl_classify.crawler.rendering.errors import RenderError
from crawl_classify.crawler.rendering.resources import PageResources, Resource, ResourceCache, ResourceRequest
from crawl_classify.crawler.rendering.tab import render_page
from crawl_classify.features.documents.parse import parse

A = "http://a.example/"
POLICY = FetchPolicy("tester", 0, 120, 30, 1 << 20, 10)
SAY = "const say = (text) => document.body.insertAdjacentHTML('beforeend', `<p>${text}`);"


class Files(dict):
    """Stands for the downloader. A value is a body, or a body, a status and headers."""

    def __init__(self, files=()):
        super().__init__(files)
        self.asked = []

    async def __call__(self, request):
        self.asked.append(request)
        found = self.get(request.url, ("", 404, {}))
        body, status, headers = (found, 200, {"Content-Type": "text/javascript"}) if isinstance(found, str) else found
        return Response(request.url, status, headers, body.encode())


@pytest.fixture(scope="module")
def render(chromium):
    browser = limits.Chromium()

    async def rendered(html, files):
        page = PageResources(A, files, Access(), ResourceCache(), POLICY.max_body_bytes)
        document = Resource(200, [("content-type", "text/html"), ("set-cookie", "seen=1")], html.encode())
        return parse(await render_page(await browser.browser(), A, document, html, page, POLICY))

    with asyncio.Runner() as runner:
        yield lambda html, files=None: runner.run(rendered(html, Files() if files is None else files))
        runner.run(browser.close())


def test_text_that_comes_in_any_way_is_read(render):
    files = Files(
        {
            f"{A}app.js": ("", 302, {"Location": "http://cdn.example/v2/app.js"}),
            "http://cdn.example/v2/app.js": (
                "import './part.js'",
                200,
                {"Content-Type": "text/javascript", "Access-Control-Allow-Origin": "*"},
            ),
            "http://cdn.example/v2/part.js": (
                "say('module')",
                200,
                {"Content-Type": "text/javascript", "Access-Control-Allow-Origin": "*"},
            ),
            f"{A}data": "posted",
        }
    )
    record = render(
        f"""<body><noscript>Turn on scripts</noscript><div id=host>slotted</div><script>{SAY}
        alert('hello');
        setTimeout(() => say('late'), 4000);
        let frames = 0;
        (function draw() {{ ++frames < 60 ? requestAnimationFrame(draw) : say('drawn'); }})();
        host.attachShadow({{mode: 'closed'}}).innerHTML = '<p>shadow <slot></slot>';
        fetch('/data', {{method: 'POST', body: 'query'}}).then((answer) => answer.text()).then(say);
        document.body.append(Object.assign(document.createElement('script'), {{src: '/advert.js'}}));
        </script><script type=module src=/app.js></script>""",
        files,
    )
    assert sorted(record.text.split("\n")) == ["drawn", "late", "module", "posted", "shadow slotted"]
    assert record.scripts == ["/app.js"]
    assert [(r.body, r.headers["Cookie"]) for r in files.asked if r.method == "POST"] == [(b"query", b"seen=1")]


def test_a_page_reaches_nothing_but_through_the_downloader(render, tmp_path):
    (secret := tmp_path / "secret.js").write_text("say('local file')")
    with closing(socket.create_server(("127.0.0.1", 0))) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        here, stun = f"127.0.0.1:{tcp.getsockname()[1]}", f"127.0.0.1:{udp.getsockname()[1]}"
        files = Files({"http://b.example/private": "another origin's answer"})
        record = render(
            f"""<link rel=preconnect href=http://{here}><link rel=prefetch href=http://{here}/prefetch>
            <script type=speculationrules>
            {{"prefetch": [{{"urls": ["/a"]}}], "prerender": [{{"urls": ["/b"]}}]}}</script>
            <style>@font-face {{ font-family: f; src: url(/font) }} p {{ font-family: f; background: url(/i) }}</style>
            <p>The only text that stays on this page<img src=/image><video src=/video autoplay></video>
            <iframe src=http://{here}/frame></iframe><object data=/object></object><a id=file href=/file download></a>
            <script src="{secret.as_uri()}"></script><script>{SAY}
            const inner = document.body.appendChild(document.createElement('iframe')).contentWindow;
            const attempts = [
              () => new WebSocket('ws://{here}/'),
              () => new Worker(URL.createObjectURL(new Blob(["new WebSocket('ws://{here}/')"]))),
              () => new EventSource('/events'),
              () => navigator.sendBeacon('/beacon'),
              () => navigator.serviceWorker.register('/worker.js'),
              () => open('http://{here}/popup'),
              () => file.click(),
              () => fetch('/item', {{method: 'DELETE'}}),
              () => fetch('{secret.as_uri()}').then((answer) => answer.text()).then(say),
              () => fetch('http://b.example/private').then((answer) => answer.text()).then(say),
              ...[window, inner].map((frame) => () => {{
                const peer = new frame.RTCPeerConnection({{iceServers: [{{urls: 'stun:{stun}'}}]}});
                peer.createDataChannel('');
                return peer.setLocalDescription();
              }}),
            ];
            for (const attempt of attempts) Promise.resolve().then(attempt).catch(() => {{}});
            setTimeout(() => location = 'http://{here}/away', 2000);
            </script>""",
            files,
        )
        for listener, receive in ((tcp, tcp.accept), (udp, lambda: udp.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()
    assert [request.url for request in files.asked] == ["http://b.example/private"]
    assert (record.text, record.redirects_to) == ("The only text that stays on this page", f"http://{here}/away")


@pytest.mark.parametrize(
    ("script", "limit", "value"),
    [
        ("while (true);", "MAX_CPU_S", 0.7),
        ("for (const all = []; ; ) all.push(new Uint8Array(1e7).fill(1))", "MAX_MEMORY_BYTES", 500e6),
    ],
)
def test_a_page_over_a_limit_costs_only_itself(render, monkeypatch, script, limit, value):
    with monkeypatch.context() as patch, pytest.raises(RenderError, match="too much time or memory"):
        patch.setattr(limits, limit, value)
        render(f"<script>{script}</script>")
    assert render("<script>document.write('The next page is still rendered')</script>").quality == "ok"


def test_requests_are_limited_cached_and_kept_from_what_the_user_granted(monkeypatch):
    monkeypatch.setattr(resources, "MAX_REQUESTS", 4)
    monkeypatch.setattr(resources, "_CACHE_BYTES", 15_000)
    files, cache = Files({f"{A}{name}": "x" * 4000 for name in "abc"} | {f"{A}busy": ("", 503, {})}), ResourceCache()
    access = Access({("wiki.example", 80)}, {"http://shop.example": Login({"Authorization": "secret"})})

    async def asked_for(url, *targets):
        page, known = PageResources(url, files, access, cache, 10_000), len(files.asked)
        for target in targets:
            await page.get(ResourceRequest(target if "//" in target else A + target, "GET", {}, b"", "Script"))
        return [request.url.removeprefix(A) for request in files.asked[known:]], page.faults

    async def check():
        assert await asked_for(A, "a", "a", "busy", "busy", "b") == (["a", "busy", "busy"], 3)
        assert await asked_for(A, "b", "a", "c", "b") == (["b", "c", "b"], 0)
        for own in ("http://wiki.example/", "http://shop.example/"):
            assert (await asked_for(own, own))[0] == [own]
            assert await asked_for(A, own + "x") == ([], 1)

    asyncio.run(check())
