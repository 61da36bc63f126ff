import random

import numpy as np
import pytest
from kit import page, prose, write_warc

from crawl_classify.cli.demo.web import demo_web
from crawl_classify.flows.stages.spam import training as learning
from crawl_classify.models.spam.host_model import base_rate, best_cut
from crawl_classify.store.errors import UserError
from crawl_classify.store.user_files.spam_labels import cell_for_page, read_spam_labels, target_of

STUFFING = "cheap pills online pharmacy best price " * 30
TRACKER = "<script>ga('create', 'UA-1234567-1')</script>"


@pytest.fixture
def analyse(project, tmp_path):
    def run(pages, labels=None, **flags):
        if labels:
            project.write(project.spam_labels, "".join(f"{item},{label}\n" for item, label in labels.items()))
        return project.run(warc=write_warc(tmp_path / "pages.warc", pages), **flags)

    return run


def ring(name, size, **content):
    urls = [f"http://{name}{number}.example/" for number in range(size)]
    return {url: page(url, *(other for other in urls if other != url), **content) for url in urls}


def flagged(project):
    return project.mapping("SELECT host, reasons FROM host_spam WHERE is_spam")


def test_rules_flag_each_kind_of_spam_and_say_why(project, analyse):
    away = "".join(f'<a href="http://partner{n}.example/">partner</a> ' for n in range(20))
    trades = "car insurance,payday loans,online casino,cheap flights,dating,diet pills,web hosting,gifts"
    doorway = prose("doorway", 50) + " cheap payday loans, cash and credit with no debt check in {}"
    pages = ring("farm", 12) | {
        "http://stuffed.example/": page("Pills", text=STUFFING),
        "http://widgets.example/": page("Widgets", text="blue garden widgets " * 60),
        "http://hidden.example/": page("Hidden", extra=f'<div style="display:none">{STUFFING}</div>'),
        "http://white.example/": page("White", extra=f'<p style="color:#fff;background:#fff">{"red kites " * 60}</p>'),
        "http://links.example/": page("Links", extra=f"<div hidden>{away}</div>"),
        "http://list.example/": "".join(f'<a href="/{n}">{text}</a><br>' for n, text in enumerate(trades.split(","))),
        **{f"http://doors.example/{n}": page(f"Loans in town {n}", text=doorway.format(n)) for n in range(12)},
    }
    summary = analyse(pages)
    reasons = flagged(project)
    expected = {
        **{f"farm{number}": "link farm" for number in range(12)},
        **{"stuffed": "stuffed keywords", "widgets": "stuffed keywords", "hidden": "hidden text"},
        **{"white": "colour of the page", "links": "hidden links to 20", "list": "keyword links", "doors": "doorway"},
    }
    assert {name for name, words in expected.items() if words not in reasons.get(f"{name}.example", "")} == set()
    assert project.sql("SELECT DISTINCT keep, drop_reason, basis FROM results JOIN host_spam USING (host)") == [
        (False, "spam", "heuristic")
    ]
    assert "attention: 19 new spam hosts" in summary
    assert "attention" not in analyse(pages)


def test_a_star_of_copied_pages_is_a_farm_and_cannot_frame_its_target(project, analyse):
    pages = {f"http://booster{n}.example/": page("Boost", "http://victim.example/") for n in range(12)}
    pages |= {f"http://fan{n}.example/": page(f"Fan {n}", "http://club.example/") for n in range(12)}
    pages["http://club.example/"] = page("Club", *(url for url in pages if "fan" in url))
    analyse(pages | {"http://victim.example/": page("Victim")})
    assert flagged(project).keys() == {f"booster{n}.example" for n in range(12)}
    stars = project.mapping("SELECT host, star_hosts FROM spam_signals")
    assert (stars["club.example"], stars["victim.example"]) == (12, 0)


def test_rules_spare_what_only_looks_like_spam(project, analyse):
    universities = "".join(f'<li><a href="http://u{n}.example/">University of {prose(n, 2)}</a>' for n in range(80))
    menu = "".join(f'<a href="/{n}">{prose(n, 2)}</a> ' for n in range(60))
    publisher = ring("magazine", 12, head=TRACKER, extra=menu) | ring("friend", 5)
    pages = publisher | {
        "http://unknown-words.example/": page("w1", text=" ".join(f"w{n}" for n in range(200))),
        "http://small-vocabulary.example/": page("Terms", text=prose("terms", 2000)),
        "http://empty-links.example/": page("Icons", extra="".join(f'<a href="/{n}"></a>' for n in range(200))),
        "http://hotlist.example/": f"<ul>{universities}</ul>",
        "http://menus.example/": page("Menus", extra=f'<nav style="display:none">{menu}</nav>'),
        "http://numbers.example/": page("Table", text="0 0 0 1 " * 200),
        "http://casino.example/": page("Casino", text=f"Our casino has poker and roulette for you. {prose(1, 40)}"),
        "http://moved.example/": '<meta http-equiv="refresh" content="0; url=http://menus.example/">We have moved.',
        "http://hacked.example/pills": page("Pills", text=STUFFING),
        **{f"http://hacked.example/{n}": page(f"Article {n}") for n in range(5)},
    }
    analyse(pages)
    assert flagged(project) == {}


def test_a_label_wins_and_a_page_label_stays_with_its_page(project, analyse):
    pages = {f"http://shared.example/{n}": page(f"Tenant {n}") for n in range(2)} | {
        "http://shared.example/pills": page("Pills", text=STUFFING),
        "http://www.stuffed.example/": page("Pills", text=STUFFING + "one"),
        "http://plain.example/": page("Plain", head=TRACKER),
        "http://plain.example/good": page("Good"),
        "http://same-owner.example/": page("Same owner", head=TRACKER),
    }
    labels = {"Stuffed.example": "Not spam", "http://plain.example/": "nonspam", "plain.example": "SPAM"}
    labels |= {"shared.example/pills": "spam", "plain.example/good": "nonspam", "nowhere.example": "spam"}
    summary = analyse(pages, labels)
    assert project.column("SELECT url FROM results WHERE drop_reason = 'spam' ORDER BY url") == [
        "http://plain.example/",
        "http://shared.example/pills",
    ]
    assert flagged(project) == {"plain.example": "labelled spam"}
    assert project.sql("SELECT item, reason FROM review_queue WHERE kind = 'spam'") == [
        ("same-owner.example", "may be spam: shares a tracking id with spam")
    ]
    assert "plain.example (lines 2 and 3)" in summary
    assert "1 spam label for nothing that was fetched: nowhere.example" in summary


def test_trust_starts_at_seeds_that_are_not_spam_and_at_nonspam_hosts(project, web, tmp_path):
    web["http://good.example/"] = page("Good", "http://friend.example/")
    web["http://bad.example/"] = page("Bad", "http://stranger.example/", "http://vouched.example/")
    for name in ("friend", "stranger", "vouched"):
        web[f"http://{name}.example/"] = page(name)
    labels = project.write("other.csv", "host;label\r\nbad.example;spam\r\nvouched.example;nonspam\r\n")
    project.run("http://good.example/", "http://bad.example/", spam_labels=labels)
    trust = project.mapping("SELECT split_part(host, '.', 1), trustrank_hp * 2.85 FROM link_features")
    assert trust == pytest.approx({"good": 1, "vouched": 1, "friend": 0.85, "bad": 0, "stranger": 0})


def test_the_demo_trains_a_model_once_and_its_sql_agrees_with_python(project, analyse, monkeypatch):
    web, fitted = demo_web(1), []
    fit = learning.GPFeatures.fit
    monkeypatch.setattr(learning.GPFeatures, "fit", lambda self, X, y: fitted.append(fit(self, X, y)) or self)
    pages = {url: html for url, html in web.pages.items() if not url.endswith(".txt")}
    analyse(pages, dict(web.spam_labels))
    reasons = flagged(project)
    assert reasons["top-ten-lanterns.example"].startswith("resembles the hosts labelled spam: ")
    assert {"loans-near-you.example", "link-tower.example"} <= reasons.keys()
    assert reasons.keys().isdisjoint({"seed-swap.example", "flour-hour.example", "dark-site-club.example"})
    assert project.column("SELECT DISTINCT model FROM model_metrics WHERE chosen AND task = 'spam'") == ["boosting"]

    joined = "FROM content_features JOIN link_features USING (host) ORDER BY host"
    in_python = fitted[0].transform(np.array(project.sql(f"SELECT * EXCLUDE host {joined}"), float))
    np.testing.assert_allclose(
        project.sql("SELECT * EXCLUDE host FROM gp_features ORDER BY host"), in_python, atol=1e-9
    )
    sql = project.mapping("SELECT name, sql FROM gp_formulas")["gp_3"]
    np.testing.assert_allclose(project.column(f"SELECT {sql} {joined}"), in_python[:, 2], atol=1e-9)

    scores = project.sql("FROM host_spam")
    project.run(no_crawl=True)
    assert (len(fitted), project.sql("FROM host_spam")) == (1, scores)

    # Labelled hosts that have left the crawl still teach.
    gone = {host for host, label in web.spam_labels if label == "spam"}
    pages = {url: html for url, html in pages.items() if url.split("/")[2] not in gone}
    summary = analyse(pages, dict(web.spam_labels) | {"seed-swap.example": "nonspam"})
    assert len(fitted) == 2
    assert "of 9 spam hosts and wrongly flagged" in summary
    assert "top-ten-lanterns.example" in flagged(project)


def test_labels_that_follow_nothing_leave_the_rules_in_place(project, analyse):
    # Only TrustRank tells these hosts apart, and only if it is allowed to see their own labels.
    hosts = [f"site{number}.example" for number in range(40)]
    labels = dict(zip(hosts, random.Random(0).sample(["spam", "nonspam"] * 15, 30), strict=False))
    analyse({f"http://{host}/": page(host) for host in hosts}, labels)
    assert project.sql("SELECT DISTINCT basis, is_spam FROM host_spam WHERE label IS NULL") == [("heuristic", False)]
    assert project.column("SELECT value FROM model_metrics WHERE model = 'boosting' AND metric = 'roc_auc'")[0] < 0.75
    assert project.column("SELECT count(*) FROM gp_features") == [40]


def short_and_long(n_short, n_long):
    pages = {f"http://short{n}.example/": page(f"S{n}", text=prose(n, 12)) for n in range(n_short)}
    pages |= {f"http://long{n}.example/": page(f"L{n}", text=prose(-n, 300)) for n in range(n_long)}
    return pages, {
        f"{kind}{n}.example": label for kind, label in (("short", "spam"), ("long", "nonspam")) for n in range(8)
    }


@pytest.mark.parametrize("model", ["gp", "gp-ensemble"])
def test_the_papers_methods_can_be_selected(project, analyse, model):
    project.set(spam={"model": model, "evolve_from": "link"})
    analyse(*short_and_long(12, 12))
    assert project.column("SELECT DISTINCT model FROM model_metrics WHERE chosen") == [model]
    assert {host[:4] for host in project.column("SELECT host FROM host_spam WHERE is_spam AND label IS NULL")} == {
        "shor"
    }


def test_a_model_that_would_condemn_most_of_the_crawl_is_not_used(project, analyse):
    assert "the model is not used" in analyse(*short_and_long(60, 12))
    assert len(flagged(project)) == 8


@pytest.mark.parametrize("pages", [{"http://a.example/": ""}, {f"http://{h}.example/": page("Same") for h in "abc"}])
def test_empty_and_identical_pages_get_finite_scores(project, analyse, pages):
    analyse(pages)
    assert project.column("SELECT count(*) FROM host_spam WHERE isfinite(score) AND NOT is_spam") == [len(pages)]


def test_the_base_rate_and_the_threshold_follow_the_crawl_and_not_the_labels():
    rng = np.random.default_rng(0)

    def evidence(spam):  # the exact log-likelihood ratio of two normal classes
        return 3 * (rng.normal(size=len(spam)) + 3 * spam) - 4.5

    assert base_rate(evidence(np.arange(5000) < 100)) == pytest.approx(0.02, abs=0.005)
    labelled = np.arange(4000) < 2000
    assert best_cut(evidence(labelled), labelled, 0.02) > 2 > best_cut(evidence(labelled), labelled, 0.5)


def test_label_files(tmp_path):
    assert [target_of(cell) for cell in ("A.example", "https://a.example:8080/", "a.example/b#c", "intranet")] == [
        "a.example",
        "a.example",
        "http://a.example/b",
        "intranet",
    ]
    assert target_of("bu\u0308cher.example") == "xn--bcher-kva.example"
    assert target_of(cell_for_page("http://a.example/")) == "http://a.example/"
    path = tmp_path / "spam.csv"
    path.write_text("Domain,Verdict\na.example,1.0\nb.example,sapm\n")
    with pytest.raises(UserError, match="line 3: the label is 'sapm'"):
        read_spam_labels(path)
