"""report.html in a real browser."""

import re
import shutil

import duckdb
import pytest
from kit import Reply, page, prose, write_warc
from kit.accessibility import accessibility_faults
from kit.subjects import archive
from playwright.sync_api import expect

from crawl_classify.report import document
from crawl_classify.store.errors import UserError
from crawl_classify.store.reading import open_results

PHONE = {"width": 360, "height": 740}
TITLES = ["Zürich", "“Heroes” — l’album", "Łódź Straße", *(f"Art of the {n}th party" for n in range(80)), "Art"]


def edit_results(project, sql):
    """For what would take long to crawl. Writes the report again."""
    results = shutil.copyfile(project.results, project.folder / "writable")
    with duckdb.connect(results) as connection:
        connection.execute(sql)
    results.replace(project.results)
    with open_results(project) as connection:
        project.report.write_text(document.render_report(project, connection))


def cut_or_hidden_text(tab):
    """The text that its own box, or the screen's width, cuts off. Only the confusion matrix may scroll sideways."""
    return tab.evaluate("""[...document.querySelectorAll("main *, nav a")]
        .filter((part) => part.checkVisibility() && !part.closest(".unseen, .difference, #confusion .scroll"))
        .filter((part) => part.getBoundingClientRect().right > innerWidth || !part.matches("input")
            && getComputedStyle(part).overflowX != "visible" && part.scrollWidth > part.clientWidth + 1)
        .map((part) => part.outerHTML.slice(0, 100))""")


def titles(table):
    return table.locator("td.page b")


@pytest.fixture
def report(tab, crawled):
    tab.goto(crawled.report.as_uri())
    return tab


def test_every_section_shows_what_sql_says(report, crawled):
    headings = ["Changes", "The crawl", "Topics", "Clusters", "Spam", "Vandalism", "Runs"]
    assert report.locator("section > h2").all_inner_texts() == headings
    (new,) = crawled.column("SELECT count(*) FROM page_changes WHERE run_id = 2 AND change = 'new'")
    expect(report.locator(".tiles [data-value=new] b")).to_have_text(str(new))
    expect(report.locator("#attention")).to_contain_text("1 dead seed")
    assert [row.split() for row in report.locator("#seeds-table tbody tr").all_inner_texts()] == [
        ["http://odd.example/dead", "dead", "HTTP", "404"],
        ["http://odd.example/start", "moved", "http://odd.example/"],
    ]
    assert set(report.locator("#typical h3").all_inner_texts()) == set(crawled.column("SELECT topic FROM topics"))
    judged = sum(int(text or 0) for text in report.locator("#confusion td").all_inner_texts())
    assert [judged] == crawled.column("SELECT sum(pages) FROM topic_confusion")
    expect(report.locator("#topics_metrics-table")).to_contain_text("in use")
    for where, query in {
        "#topics": "SELECT name FROM topic_suggestions",
        "#spam_hosts-table": "SELECT reasons FROM host_spam WHERE label IS NULL ORDER BY score DESC, host",
        "#formulas-table": "SELECT formula FROM gp_formulas",
    }.items():
        expect(report.locator(where)).to_contain_text(crawled.column(query)[0])
    change = report.locator(".change", has_text="odd.example/markup")
    expect(change.locator("del")).to_contain_text("tickets are sold")
    expect(change.locator("ins")).to_contain_text("STUPID")
    expect(report.locator("#changes-table tr", has_text="odd.example/markup")).to_contain_text("… LOL YOU")
    for row, alarm in (("plain-sponge-cake", "hidden link to"), ("open-guestbook", "now leads to")):
        expect(report.locator("#changes-table tr", has_text=row)).to_contain_text(alarm)
    drawn = report.evaluate("Object.values(Chart.instances).map(c => [c.canvas.id, c.data.datasets[0].data.length])")
    (clusters,) = crawled.column("SELECT count(*) FROM clusters")
    assert dict(drawn) == {"map-chart": clusters, "sizes-chart": 2}


def test_each_models_quality_comes_first_and_every_figure_is_explained(report, crawled):
    ((right, tested),) = crawled.sql("SELECT sum(pages) FILTER (label = predicted), sum(pages) FROM topic_confusion")
    sentences = report.locator("#quality li").all_inner_texts()
    assert f"got {right} of {tested} pages right" in sentences[0]
    for task, sentence in zip(("topics", "spam", "clusters", "vandalism"), sentences, strict=True):
        expect(report.locator(f"#{task} > h2 + *")).to_have_text(sentence)
        table = report.locator(f"#{task}_metrics-table")
        names = {*table.locator("th, td:first-child").all_inner_texts()} - {"model", "status"}
        assert names == {name.rstrip(":") for name in table.locator("dt").all_inner_texts()}
    assert not re.findall(r"off_topic|http_error|robots_denied|denied_url", report.locator("main").inner_text())


def test_each_count_leads_to_its_own_rows(report):
    links = report.locator(".tiles a, .bars a, #typical a.count, #attention a[data-field]")
    assert links.count() > 15
    for link in links.all():
        number = re.search(
            r"(?:^|\s)(\d+)(?:\s|$)", (link.locator("b") if link.locator("b").count() else link).inner_text()
        )
        link.press("Enter")
        table = report.locator(link.get_attribute("href"))
        expect(table.locator(".range")).to_have_text(re.compile(f" of {number[1]}$"))
        expect(table).to_be_focused()
        expect(table.locator("h3")).to_be_in_viewport()


def test_each_table_shows_the_sql_that_fills_it(report, crawled):
    tables = report.eval_on_selector_all(
        ".listing", "cards => cards.map(card => [card.querySelector('pre').textContent, +card.dataset.total])"
    )
    with duckdb.connect(crawled.results, read_only=True) as connection:
        assert len(tables) > 10 and all(len(connection.sql(query).fetchall()) == rows for query, rows in tables)


def test_rows_made_by_the_script_equal_those_in_the_html(report):
    same = """async () => {
        const look = (listing) => [...listing.body.querySelectorAll("[data-text], [data-link]")]
            .map((cell) => [cell.textContent, cell.href, JSON.stringify(cell.dataset)].join());
        const before = [...listings.values()].flatMap(look);
        for (const listing of listings.values()) {
            await listing.search("no such row");
            await listing.search("");
        }
        return [before, [...listings.values()].flatMap(look)];
    }"""
    before, after = report.evaluate(same)
    assert before == after


def test_tables_search_sort_and_turn_by_keyboard_and_keep_their_state(report, crawled):
    table, keys = report.locator("#pages-table"), report.keyboard
    table.get_by_role("searchbox").focus()
    for key in ("Tab", "Tab", "Enter"):
        keys.press(key)
    expect(table.locator(".range")).to_contain_text("11–20")
    table.get_by_role("searchbox").fill("ODD.example hop")
    expect(titles(table)).to_have_text(["One hop", "Two hops"])
    table.get_by_role("button", name="hop", exact=True).press("Enter")
    expect(titles(table)).to_have_text(["Two hops", "One hop"])

    def is_as_left():
        expect(table.get_by_role("searchbox")).to_have_value("ODD.example hop")
        expect(titles(table)).to_have_text(["Two hops", "One hop"])

    report.get_by_role("navigation").get_by_role("link", name="Topics").press("Enter")
    report.locator("#verdicts-bars a").first.press("Enter")
    expect(table.get_by_role("searchbox")).to_have_value("verdict=kept")
    report.go_back()
    is_as_left()
    report.goto(crawled.seeds.parent.as_uri())
    report.go_back()
    is_as_left()
    report.reload()
    is_as_left()
    table.get_by_role("searchbox").fill("odd.example hop=2")
    expect(titles(table)).to_have_text(["Two hops"])


def test_page_buttons_stay_in_place_and_keep_the_focus(report):
    table = report.locator("#changes-table")
    later = table.get_by_role("button", name="Later rows")
    later.focus()
    place, total = later.bounding_box(), int(table.get_attribute("data-total"))
    for first in range(6, total + 1, 5):
        report.keyboard.press("Enter")
        expect(table.locator(".range")).to_contain_text(f"{first}–")
        assert later.bounding_box() == place
    expect(later).to_be_focused()
    expect(later).to_be_disabled()


def test_a_cluster_is_chosen_on_the_map_by_keyboard_or_from_its_row(report, crawled):
    clusters, table = crawled.sql("SELECT name, size FROM clusters ORDER BY size DESC, cluster_id"), "#pages-table"

    def lists(name, size):
        expect(report.locator(f"{table} input")).to_have_value(f'cluster="{name}"')
        expect(report.locator(f"{table} .range")).to_have_text(re.compile(f" of {size}$"))

    x, y = report.evaluate("(({x, y}) => [x, y])(Chart.getChart('map-chart').getDatasetMeta(0).data[0])")
    report.locator("#map-chart").click(position={"x": x, "y": y})
    lists(*clusters[0])
    report.mouse.move(0, 0)
    for key in ("Home", "ArrowRight"):
        report.locator("#map-chart").press(key)
    expect(report.locator("#map").get_by_role("status")).to_contain_text(clusters[1][0])
    report.keyboard.press("Enter")
    lists(*clusters[1])
    report.locator("#clusters-table").get_by_role("link", name=clusters[2][0]).press("Enter")
    lists(*clusters[2])


def test_markup_stays_text_and_nothing_loads(report, crawled, markup):
    expect(report.locator(".change h3", has_text="bold")).to_have_text(markup)
    report.locator("#pages-table").get_by_role("searchbox").fill("odd.example/markup")
    expect(titles(report.locator("#pages-table"))).to_have_text([markup])
    assert report.evaluate("[window.hacked, document.images.length]") == [None, 0]
    assert report.requested == [crawled.report.as_uri()]


def test_it_is_accessible_on_a_desk_and_on_a_phone_in_the_dark(report):
    assert accessibility_faults(report) == cut_or_hidden_text(report) == []
    light = report.evaluate("Chart.defaults.color")
    report.set_viewport_size(PHONE)
    report.emulate_media(color_scheme="dark")
    expect(report.locator("body")).to_have_css("background-color", "rgb(15, 18, 24)")
    expect(report.locator("#map-chart")).to_have_attribute("style", re.compile(r"width: 30\dpx"))
    assert report.evaluate("document.documentElement.scrollWidth") == 360
    assert report.evaluate("Chart.defaults.color") != light
    assert accessibility_faults(report) == cut_or_hidden_text(report) == []
    report.set_viewport_size({"width": 700, "height": 740})
    first_cell = report.locator("#changes-table td").first
    left = first_cell.bounding_box()["x"]
    assert report.locator("#changes-table .scroll").evaluate("frame => (frame.scrollLeft = 300, frame.scrollLeft)")
    assert first_cell.bounding_box()["x"] == left


def test_skipped_stages_say_what_turns_them_on(project, tmp_path, tab):
    project.run(warc=write_warc(tmp_path / "one.warc", {"http://a.example/": page("The only page")}))
    assert ">The only page</b>" in project.report.read_text()
    tab.goto(project.report.as_uri())
    skipped = project.mapping("SELECT stage, text FROM run_notes WHERE kind = 'skipped'")
    assert {"topics", "clusters"} <= skipped.keys()
    for stage, reason in skipped.items():
        expect(tab.locator(f"#{stage}")).to_contain_text(reason.replace("`", ""))


def test_descriptions_alone_show_no_accuracy(project, only_stages, tmp_path, tab):
    only_stages("topics", "report")
    rows = (f"{subject},{prose(1, 4, subject)}\n" for subject in ("lava", "bread", "absent"))
    project.write(project.descriptions, "topic,description\n" + "".join(rows))
    project.run(warc=write_warc(tmp_path / "pages.warc", archive()))
    tab.goto(project.report.as_uri())
    expect(tab.locator("#quality li").first).to_contain_text("descriptions alone, so there is no accuracy to show")
    assert not re.findall(r"%|precision|recall|held.out", tab.locator("#topics").inner_text())
    assert tab.locator("#descriptions-table tbody tr").first.inner_text().split()[:2] == ["absent", "0"]


def test_failed_and_trial_runs_and_a_focused_crawl_that_is_slowed(project, web, only_stages, tab):
    def opened(selector):
        tab.goto(project.report.as_uri())
        return tab.locator(selector)

    only_stages("report")
    project.set(crawl={"strategy": "focused", "max_pages": 14, "hops": 9})
    for n in range(40):
        links = (f"/{2 * n + 1}", f"/{2 * n + 2}") * (n < 19)
        web[f"http://a.example/{n}"] = page(f"Page {n}", *links, text=prose(n, subject="one"))
    answers = iter([Reply("slow down", 429, {"Retry-After": "0"})])
    web["http://slow.example/"] = lambda _: next(answers, Reply(page("Slow")))
    web["http://closed.example/"] = Reply("no", 403)
    project.run("http://a.example/0", "http://slow.example/", "http://closed.example/")
    assert [row.split()[:2] for row in opened("#host_limits-table tbody tr").all_inner_texts()] == [
        ["closed.example", "blocked"],
        ["slow.example", "throttled"],
    ]
    ((pages, on_topic),) = project.sql("SELECT sum(pages), sum(on_topic) FROM crawl_rounds WHERE round > 0")
    expect(tab.locator("#yield")).to_contain_text(f"Of the {pages} pages that it chose, {on_topic / pages:.0%}")
    tab.locator("#yield-chart").press("End")
    expect(tab.locator("#yield").get_by_role("status")).to_contain_text(f"after {pages} pages")

    with pytest.raises(UserError):
        project.run(seeds="http://dead.example/missing")
    web["http://a.example/0"] = page("Page 0", "/1", "/2", text=prose("another", subject="one"))
    project.run()
    expect(opened("#attention")).to_contain_text("1 run before this one failed")
    expect(tab.locator("#attention")).to_contain_text("1 host blocked the crawler")
    night = tab.locator(".tiles").inner_text()
    assert "1\nchanged" in night
    project.run(hops=0)
    expect(opened("h1")).to_have_text("A trial run")
    project.run(end_trial=True, no_crawl=True)
    assert opened(".tiles").inner_text() == night


def test_a_hundred_topics_a_long_history_and_awkward_titles(project, only_stages, tmp_path, tab):
    only_stages("topics", "clusters", "report")
    pages, labels = {}, ["url,label"]
    for n in range(300):  # The topics of a pair share their words, so that there are mistakes.
        url, topic = f"http://h{n % 3}.example/{n}", n // 3
        pages[url] = page(f"Page {n}", text=prose(n, subject=f"pair {topic // 2}"))
        labels.append(f'{url},"Topic {topic}{" with a long name" * 5 * (topic == 0)}"')
    pages |= {f"http://z.example/{n:02}{'x' * 300 * (n == 0)}": page(title) for n, title in enumerate(TITLES)}
    project.write(project.topic_labels, "\n".join(labels))
    project.run(warc=write_warc(tmp_path / "many.warc", pages))
    edit_results(
        project,
        """
        UPDATE internal.runs SET run_id = 400;
        UPDATE internal.model_metrics SET run_id = 400;
        INSERT INTO internal.runs
        SELECT runs.* REPLACE (range AS run_id, started_at - to_days(400 - range::INT) AS started_at)
        FROM internal.runs, range(1, 400);
        INSERT INTO internal.cluster_sizes SELECT range, cluster_id, name, size
        FROM internal.cluster_sizes, range(2, 401);
        UPDATE internal.page_topics SET topic = NULL, off_topic = true WHERE url NOT LIKE 'http://h0%';
        DELETE FROM internal.topic_suggestions;
        INSERT INTO internal.topic_suggestions
        SELECT n // 4, 'proposal ' || n // 4, 'http://h1.example/' || (3 * n + 1), n % 4 + 1, 4 FROM range(80) AS t(n);
        UPDATE internal.tracked SET source_body_id = body_id WHERE url = 'http://z.example/01';
        INSERT INTO internal.fetches (url, outcome, alias)
        SELECT 'http://a.example/' || sha256(n::VARCHAR), if(n, 'timeout', 'denied_url'), false FROM range(20000) t(n);
        """,
    )
    assert project.report.stat().st_size < 1_000_000  # The 20,000 addresses alone would take more.
    tab.set_viewport_size(PHONE)
    tab.goto(project.report.as_uri())
    assert cut_or_hidden_text(tab) == accessibility_faults(tab, "#confusion") == []
    expect(tab.locator("#attention")).to_contain_text("74% of the pages are off-topic")
    expect(tab.locator("#topics-table .range")).to_have_text("1–12 of 100")
    expect(tab.locator("#runs-table .range")).to_have_text("1–7 of 400")
    assert tab.evaluate("Chart.getChart('sizes-chart').data.labels.length") == 90
    expect(tab.locator("#topics h3", has_text="proposal")).to_have_count(20)
    expect(titles(tab.locator("#rendered-table"))).to_have_text([TITLES[1]])
    shown = [sum(int(n or 0) for n in tab.locator(f".matrix .{kind}").all_inner_texts()) for kind in ("wrong", "right")]
    assert shown == project.column(
        "SELECT sum(pages) FROM topic_confusion GROUP BY label = predicted ORDER BY label = predicted"
    )

    expect(tab.locator("#unfetched-table")).to_contain_text("holds the first")
    tab.locator("#causes-bars a", has_text="deny_urls").click()
    expect(tab.locator("#unfetched-table td.prose")).to_have_text(["it matches [crawl] deny_urls"])
    table = tab.locator("#pages-table")
    for query, first in {
        "zurich": "Zürich",
        "lodz STRASSE": "Łódź Straße",
        "“heroes - l'album”": TITLES[1],
        '"Heroes" l’album': TITLES[1],
        "art": "Art",
        "„the 7th“": "Art of the 7th party",
        "http://h1.example/1": "Page 1",
        "title=Art": "Art",
    }.items():
        table.get_by_role("searchbox").fill(query)
        expect(titles(table).first).to_have_text(first)
    expect(titles(table)).to_have_count(1)
