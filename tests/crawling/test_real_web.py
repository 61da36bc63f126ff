"""What browsers put up with: odd answers, cookies in redirects, and TLS."""

import base64
import shutil
import ssl
from contextlib import closing
from datetime import UTC, datetime

import pytest
import trustme
from kit import Reply, Web, page, raw, redirect
from kit.names import resolve_names, server_tls, tls_without_issuer, trusted_authority
from kit.odd_answers import ODD_ANSWERS, REFUSED_BY_LIBCURL, TEXT
from playwright.sync_api import sync_playwright

from crawl_classify.crawler.proxies import Proxies
from crawl_classify.store.errors import UserError

pytestmark = pytest.mark.usefixtures("backbone_only")


def cookies_sent(web, url):
    return [entry.headers.get("Cookie") for entry in web.log if entry.url == url]


def test_odd_answers_that_chromium_reads(project):
    with closing(Web()) as server, sync_playwright() as playwright:
        server.update({f"/{name}": raw(answer) for name, answer in ODD_ANSWERS.items()})
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name in ODD_ANSWERS:
            tab.goto(f"{server.origin}/{name}", wait_until="commit")
            tab.get_by_text(TEXT).wait_for(timeout=20_000)
    with closing(Web()) as server:
        server.update({f"/{name}": raw(answer) for name, answer in ODD_ANSWERS.items()})
        server["/cut"] = raw(ODD_ANSWERS["plain"][:-20])
        project.run(*(f"{server.origin}{path}" for path in server))
    texts = project.mapping(
        "SELECT split_part(f.url, '/', 4), coalesce(p.text, f.outcome) "
        "FROM fetches f LEFT JOIN pages p ON p.url = final_url"
    )
    expected = dict.fromkeys(ODD_ANSWERS, TEXT) | dict.fromkeys(REFUSED_BY_LIBCURL, "bad_response")
    assert texts == expected | {"cut": "connection_error"}
    assert not any("Content-Length" in entry.headers for entry in server.log)


def test_a_refresh_is_followed_and_a_version_in_robots_txt_is_ours(web, project):
    web["http://a.example/robots.txt"] = "User-agent: crawl-classify/0.1.0\nDisallow: /no\n\nUser-agent: *\nAllow: /"
    web["http://a.example/"] = page("a", "/no", "/meta", "/header", "/later")
    web["http://a.example/meta"] = '<meta http-equiv=refresh content="0; url=/o\'brien">'
    web["http://a.example/header"] = Reply("", headers={"Refresh": "1;URL='/moved'"})
    web["http://a.example/later"] = Reply(page("later"), headers={"Refresh": "900; url=/timed-out"})
    web["http://a.example/o'brien"], web["http://a.example/moved"] = page("O'Brien"), page("moved")
    project.run("http://a.example/")
    assert set(project.column("SELECT title FROM pages WHERE quality = 'ok'")) == {"a", "later", "O'Brien", "moved"}
    assert "http://a.example/no" not in web.asked


def test_a_cookie_lives_for_its_chain_of_redirects(web, project):
    def home(request):
        if "session=1" not in request.headers.get("Cookie", ""):
            return redirect("http://sso.site.example/start", Set_Cookie=["own=1", "old=1; Domain=site.example"])
        return page("home", "/setlang", "/about", "/other")

    def in_language(request):
        return page("Deutsch" if "lang=de" in request.headers.get("Cookie", "") else "English", "/about")

    given = [
        "session=1; Domain=site.example",
        "old=; Domain=site.example; Max-Age=0",
        "safe=1; Domain=site.example; Secure",
    ]
    web["http://www.site.example/"] = home
    web["http://sso.site.example/start"] = redirect(
        "http://www.site.example/", Set_Cookie=[*given, "x=1; Domain=example"]
    )
    web["http://www.site.example/setlang"] = redirect("/about", Set_Cookie="lang=de")
    web["http://www.site.example/about"] = web["http://www.site.example/other"] = in_language
    project.run("http://www.site.example/")
    assert sorted(project.column("SELECT title FROM pages")) == ["English", "English", "home"]
    assert cookies_sent(web, "http://sso.site.example/start") == ["old=1"]
    first, second = cookies_sent(web, "http://www.site.example/")
    assert (first, sorted(second.split("; "))) == (None, ["own=1", "session=1"])
    assert cookies_sent(web, "http://www.site.example/other") == [None]


def test_every_page_and_robots_txt_pass_a_cookie_gate_at_one_address(web, project):
    def site(request):
        cookies = dict(pair.split("=") for pair in request.headers.get("Cookie", "").split("; ") if pair)
        path = request.path.removeprefix("http://a.example")
        if path == "/gate":
            return redirect(cookies.get("back", "/"), Set_Cookie="passed=1")
        if "passed" not in cookies:
            return redirect("/gate", Set_Cookie=f"back={path}; Path=/")
        return "User-agent: *\rDisallow: /no\r" if path == "/robots.txt" else page(path, "/1", "/2", "/no")

    web.otherwise = site
    project.run("http://a.example/")
    assert project.column("SELECT title FROM pages ORDER BY url") == ["/", "/1", "/2"]
    assert "http://a.example/no" not in web.asked


@pytest.mark.parametrize(
    ("no_proxy", "exempt"),
    [("a.example", "ab"), (".example, 10.0.0.0/8", "abc"), ("www.a.example:8080,10.1.2.3:80", "bc"), ("fd00::/8", "d")],
)
def test_no_proxy_takes_domains_ports_and_networks(monkeypatch, no_proxy, exempt):
    origins = {
        "a": "http://a.example",
        "b": "http://www.a.example:8080",
        "c": "http://10.1.2.3",
        "d": "http://[fd00::1]",
    }
    monkeypatch.setenv("no_proxy", no_proxy)
    assert "".join(name for name, origin in origins.items() if not Proxies().of(origin)) == exempt


def test_a_bare_seed_tries_https_first_and_certificates_are_verified(web, project, monkeypatch, tmp_path):
    authority = trusted_authority(monkeypatch, tmp_path)
    for name in ("secure", "both", "downgrading"):
        web.tls[f"{name}.example"] = server_tls(authority, f"{name}.example")
        web[f"https://{name}.example/"] = page(name)
    web["https://downgrading.example/"] = redirect("http://downgrading.example/")
    web.tls["misnamed.example"] = web.tls["secure.example"]
    web.tls["unknown.example"] = server_tls(trustme.CA(), "unknown.example")
    web.tls["expired.example"] = server_tls(authority, "expired.example", not_after=datetime(2020, 1, 1, tzinfo=UTC))
    web.update({f"http://{name}.example/": page(name) for name in ("both", "plain", "downgrading")})
    web["https://secure.example/sitemap.xml"] = "<urlset><url><loc>https://secure.example/1</loc></url></urlset>"
    web["https://secure.example/1"] = page("listed")
    bad = [f"https://{name}.example/" for name in ("misnamed", "unknown", "expired")]
    project.set(compute={"processes": 1})
    project.run(
        "secure.example", "secure.example/sitemap.xml", "both.example", "plain.example", "downgrading.example", *bad
    )
    assert project.column("SELECT url FROM pages ORDER BY url") == [
        *("http://downgrading.example/", "http://plain.example/", "https://both.example/", "https://secure.example/"),
        "https://secure.example/1",
    ]
    failed = project.mapping("SELECT url, detail FROM fetches WHERE outcome = 'tls_error'")
    assert failed.keys() == set(bad)
    assert "expired" in failed["https://expired.example/"]


def test_a_bare_seeds_pages_keep_their_history_when_https_starts_to_work(web, project, monkeypatch, tmp_path):
    authority = trusted_authority(monkeypatch, tmp_path)
    for scheme in ("http", "https"):
        web.update({f"{scheme}://a.example/": page("a", "/1"), f"{scheme}://a.example/1": page("1")})
    project.set(compute={"processes": 1})
    project.run("a.example")
    web.tls["a.example"] = server_tls(authority, "a.example")
    assert project.night() == {}
    assert project.column("SELECT url FROM pages ORDER BY url") == ["https://a.example/", "https://a.example/1"]
    web["https://a.example/"] = Reply("", 500)
    assert project.night("a.example", "http://a.example/1") == {}


def test_a_missing_intermediate_is_fetched_and_trusted_only_under_a_trusted_root(web, project, monkeypatch, tmp_path):
    good, forged = trusted_authority(monkeypatch, tmp_path).create_child_ca(), trustme.CA()
    web["http://ca.example/robots.txt"] = "User-agent: *\nDisallow: /"
    for name, issuer in (("a", good), ("b", good), ("forged", forged)):
        issuer_url = f"http://ca.example/{issuer is good}.der"
        web[issuer_url] = Reply(ssl.PEM_cert_to_DER_cert(issuer.cert_pem.bytes().decode()))
        web.tls[f"{name}.example"] = tls_without_issuer(issuer, f"{name}.example", issuer_url, tmp_path)
        web[f"https://{name}.example/"] = page(name)
    project.set(compute={"processes": 1})
    project.run(*(f"https://{name}/" for name in web.tls))
    assert project.column("SELECT outcome FROM fetches ORDER BY url") == ["ok", "ok", "tls_error"]
    assert web.asked.count("http://ca.example/True.der") == 1
    assert not any("forged" in entry.url for entry in web.log)


def test_tls_without_a_proxy(project, monkeypatch, tmp_path):
    resolve_names(monkeypatch, {"secure.example": ["127.0.0.1"]})
    project.set(compute={"processes": 1})
    with closing(Web(server_tls(trusted_authority(monkeypatch, tmp_path), "secure.example"))) as server:
        server["/"] = page("secure")
        project.run(f"secure.example:{server.port}")
    assert project.column("SELECT url FROM pages") == [f"https://secure.example:{server.port}/"]


def test_a_proxys_password_may_hold_any_character_and_goes_to_no_site(web, project, monkeypatch, tmp_path):
    monkeypatch.setenv("http_proxy", web.origin.replace("//", "//me:a%2Fb@%C3%A9@"))
    monkeypatch.setenv("https_proxy", web.origin.replace("//", "//me:secret@"))
    web.tls["b.example"] = server_tls(trusted_authority(monkeypatch, tmp_path), "b.example")
    web["http://a.example/"], web["https://b.example/"] = page("a", "https://b.example/"), page("b")
    project.set(compute={"processes": 1})
    project.run("http://a.example/")
    sent = {entry.url: entry.headers.get("Proxy-Authorization") for entry in web.log}
    assert sent["http://a.example/"] == "Basic " + base64.b64encode("me:a/b@é".encode()).decode()
    assert sent["https://b.example/"] is None
    web.otherwise = Reply("", 407)
    with pytest.raises(UserError, match=r"proxy_error \(the proxy answered 407"):
        project.run("http://c.example/")
