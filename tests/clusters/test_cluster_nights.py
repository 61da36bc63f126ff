import pytest
from kit import page, prose, write_warc

from crawl_classify.store import model_store

SUBJECTS = {
    "bees": "honey hive queen nectar swarm pollen",
    "sails": "mast keel rudder harbour tacking regatta",
    "bread": "dough yeast flour crust kneading oven",
    "stars": "nebula telescope orbit comet galaxy eclipse",
}
IDS = "SELECT url, cluster_id FROM page_clusters"


@pytest.fixture(autouse=True)
def _clusters_only(only_stages):
    only_stages("clusters")


def article(subject, number, *links, **options):
    text = f"{SUBJECTS[subject]} {SUBJECTS[subject]} {prose(f'{subject}{number}', subject=subject)}"
    return page(f"{subject} {number}", *links, text=text, **options)


def articles(*subjects, numbers=range(12)):
    return {f"http://a.example/{subject}/{n}": article(subject, n) for subject in subjects for n in numbers}


def night(project, pages, **flags):
    return project.run(warc=write_warc(project.folder / "pages.warc", pages), **flags)


def ids_by_subject(project):
    return project.mapping("SELECT split_part(url, '/', 4), list(DISTINCT cluster_id) FROM page_clusters GROUP BY 1")


def latest_events(project):
    return project.sql("SELECT event, cluster_id FROM cluster_events WHERE run_id = (SELECT max(run_id) FROM runs)")


def reclustered(project):
    return project.column("SELECT value FROM model_metrics WHERE metric = 'reclustered' ORDER BY run_id")


def test_clusters_follow_the_content_and_not_the_template(project):
    pages = {}
    for host in ("a.example", "b.example"):
        menu = [f"/{subject}/0" for subject in SUBJECTS]
        frame = f"<h2>About {host}</h2><p>{prose(host, 200)}</p>"
        for subject in SUBJECTS:
            for n in range(7):
                html = article(subject, f"{host}{n}", *menu, extra=frame)
                pages[f"http://{host}/{subject}/{n}"] = html.replace("</title>", f" | {prose(host, 4)}</title>")
    summary = night(project, pages)
    assert sorted(ids_by_subject(project).values()) == [[1], [2], [3], [4]]
    assert "attention" not in summary
    for name, size, terms, typical in project.sql("SELECT name, size, terms, typical_pages FROM clusters"):
        (subject,) = {url.split("/")[3] for url in typical}
        assert size == 14
        assert set(name.split(", ")) <= {subject, *SUBJECTS[subject].split()} & set(terms)


def test_duplicates_and_walls_have_rows_but_form_no_cluster(project):
    pages = articles("bees", "sails")
    pages |= {f"http://copy.example/bees/copy-number-{n}": pages["http://a.example/bees/0"] for n in range(8)}
    wall = page("Just a moment...", text="Checking your browser before accessing the site.")
    night(project, pages | {f"http://wall.example/wall/{n}": wall for n in range(8)})
    roles = project.mapping("SELECT host, list(DISTINCT role) FROM page_clusters JOIN pages USING (url) GROUP BY 1")
    assert roles == {"a.example": ["centre"], "copy.example": ["attached"], "wall.example": ["unclassified"]}
    assert project.column("SELECT size FROM clusters ORDER BY size") == [12, 20]


def test_new_and_changed_pages_join_and_no_other_moves(project):
    pages = articles("bees", "sails", "bread")
    night(project, pages)
    before, names = project.mapping(IDS), project.mapping("SELECT cluster_id, name FROM clusters")
    pages |= articles("bees", numbers=[20]) | {"http://a.example/bread/0": article("sails", 30)}
    night(project, pages)
    bees, sails = before["http://a.example/bees/0"], before["http://a.example/sails/0"]
    after = before | {"http://a.example/bees/20": bees, "http://a.example/bread/0": sails}
    assert project.mapping(IDS) == after
    assert project.column("SELECT count(*) FROM page_clusters WHERE role = 'attached'") == [2]

    project.run(no_crawl=True, recluster=True)
    assert reclustered(project) == [1, 0, 1]
    assert project.mapping(IDS) == after
    assert project.mapping("SELECT cluster_id, name FROM clusters") == names
    assert project.column("SELECT size FROM cluster_sizes WHERE cluster_id = ? ORDER BY run_id", bees) == [12, 13, 13]
    assert latest_events(project) == []


def test_a_birth_and_a_death_are_reported_and_no_id_returns(project):
    night(project, articles("bees", "sails", "bread"))
    (bread,) = ids_by_subject(project)["bread"]
    summary = night(project, articles("bees", "sails", "stars"))
    assert sorted(latest_events(project)) == [("born", 4), ("died", bread)]
    assert "clusters attention: 1 new cluster" in summary
    assert project.column("SELECT size FROM cluster_sizes WHERE cluster_id = ? ORDER BY run_id", bread) == [12, 0]
    night(project, articles("bees", "sails", "stars", "bread"))
    assert latest_events(project) == [("born", 5)]


def test_a_cluster_that_loses_most_of_its_pages_lives_on(project):
    night(project, articles("bees", "sails") | articles("bread", numbers=range(30)))
    before = ids_by_subject(project)
    night(project, articles("bees", "sails") | articles("bread", numbers=range(12)))
    assert reclustered(project) == [1, 1]
    assert ids_by_subject(project) == before


def test_a_subject_that_trickles_in_is_born(project):
    pages = articles("bees", "sails", "bread")
    for count in (0, 2, 4):
        night(project, pages | articles("stars", numbers=range(count)))
    assert ids_by_subject(project)["stars"] == [4]
    assert reclustered(project) == [1, 0, 1]


def test_ids_outlast_the_stored_model_and_a_change_of_method(project, monkeypatch):
    pages = {
        f"http://a.example/{subject}/{n}": article(subject, n, *(f"/{subject}/{hub}" for hub in range(4)))
        for subject in ("bees", "sails")
        for n in range(10)
    }
    night(project, pages)
    before = project.mapping(IDS)
    monkeypatch.setattr(model_store, "code_version", lambda: "other code")
    assert "out of date" in night(project, pages)
    project.set(clusters={"model": "bipartite"})
    assert "settings changed" in night(project, pages)
    assert project.mapping(IDS) == before
    night(project, pages | articles("bees", numbers=[20]))
    assert project.mapping(IDS) == before | {"http://a.example/bees/20": before["http://a.example/bees/0"]}


def test_trial_runs_kill_nothing_and_leave_no_trace_in_the_next_night(project, web):
    pages = articles("bees", "sails", "bread")
    for url, html in pages.items():
        web[url] = html
    project.run(*pages)
    before = project.sql("FROM page_clusters ORDER BY url")
    night(project, articles("bees", numbers=range(2)))
    assert project.sql("SELECT size, born_run FROM clusters") == [(2, 1)]
    assert "attention" not in night(project, articles("bees", "stars"))
    assert latest_events(project) == [("born", 4)]
    project.run()
    assert project.column("SELECT trial FROM runs ORDER BY run_id") == [False, True, True, False]
    assert project.sql("FROM page_clusters ORDER BY url") == before
    assert latest_events(project) == []
    assert reclustered(project)[-1] == 0


@pytest.mark.parametrize(
    "pages",
    [
        articles("bees", numbers=range(3)),
        {f"http://a.example/{n}": page("Same") for n in range(9)},
        {f"http://a.example/{n}": "<html><body></body></html>" for n in range(9)},
    ],
    ids=["three", "identical", "empty"],
)
def test_too_little_text_skips_the_stage(project, pages):
    assert "clusters skipped: it takes 4 different pages" in night(project, pages)
    assert project.sql("SELECT cluster_id, role FROM page_clusters") == [(None, "unclassified")] * len(pages)


@pytest.mark.parametrize("model", ["auto", "bipartite"])
def test_pages_with_nothing_in_common_stay_unclassified(project, model):
    project.set(clusters={"model": model})
    for count in (6, 7):
        pages = {
            f"http://a.example/{n}": page(f"t{n}", text=" ".join(f"w{n}x{w}" for w in range(40))) for n in range(count)
        }
        assert f"0 clusters, with {count} pages unclassified" in night(project, pages)


def test_chinese_pages_get_clusters_and_names(project):
    phrases = {"tea": "绿茶 红茶 茶叶 冲泡 茶壶 香气 采摘 发酵", "rail": "铁路 列车 车站 轨道 高速 乘客 隧道 时刻"}
    pages = {
        f"http://a.example/{subject}/{n}": page(
            str(n), text="，".join(words[n * w % 8] + words[w % 8] for w in range(n, n + 9))
        )
        for subject, words in ((subject, text.split()) for subject, text in phrases.items())
        for n in range(8)
    }
    night(project, pages)
    assert sorted(ids_by_subject(project).values()) == [[1], [2]]
    assert all(name.split(", ")[0] in str(phrases) for name in project.column("SELECT name FROM clusters"))


def test_clusters_keep_their_ids_when_an_encoder_comes_and_goes(project, encoder_name):
    weights = "SELECT count(value) FROM model_metrics WHERE metric = 'encoder_weight'"
    night(project, articles("bees", "sails", "bread"))
    before = ids_by_subject(project)
    project.set(topics={"encoder": encoder_name})
    night(project, articles("bees", "sails", "bread"))
    night(project, articles("bees", "sails", "bread", numbers=range(13)))
    assert ids_by_subject(project) == before
    project.set(topics={"encoder": ""})
    night(project, articles("bees", "sails", "bread", numbers=range(14)))
    assert ids_by_subject(project) == before
    assert (reclustered(project), project.column(weights)) == ([1, 1, 0, 1], [2])
