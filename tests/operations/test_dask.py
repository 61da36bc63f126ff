"""A real scheduler and worker processes, in a folder of their own."""

import threading
from itertools import pairwise

import pytest
from distributed import Client
from kit import Folder, page, prose
from kit.cluster import dask_cluster
from kit.processes import wait_for

from crawl_classify.cli.demo.web import demo_web
from crawl_classify.features import encoder
from crawl_classify.flows import compute
from crawl_classify.flows.stages.topics import training_set
from crawl_classify.store.errors import UserError


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, _proxy):
    with dask_cluster(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


def test_a_cluster_with_no_worker_is_named(cluster, project):
    project.set(compute={"dask_address": cluster.address, "dask_wait_s": 0.5})
    with pytest.raises(UserError, match="had no worker"):
        project.run("a.example")


def test_shards_folds_and_populations_run_there_and_give_one_machines_results(
    cluster, project, web, tmp_path, monkeypatch
):
    monkeypatch.setattr(training_set, "SAMPLE_PAGES", 60)
    demo = demo_web(1)
    web.update(demo.pages)
    cluster.add_worker()
    cluster.add_worker()
    remote = Folder(tmp_path / "remote")
    remote.set(compute={"dask_address": cluster.address})
    for folder in (project, remote):
        folder.write("labels/spam.csv", "\n".join(map(",".join, [("host", "label"), *demo.spam_labels])))
        folder.run(*map(",".join, [("url", "label"), *demo.seeds]))
    rounded = "SELECT url, topic, best_topic, round(confidence, 4), round(novelty, 4), model, terms FROM page_topics"
    views = ("results", "links", "fetches", "host_spam", "gp_formulas", "page_clusters", f"({rounded})")
    for view in views:
        assert remote.sql(f"FROM {view} ORDER BY ALL") == project.sql(f"FROM {view} ORDER BY ALL") != []
    with Client(cluster.address, set_as_default=False) as client:
        kinds = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.task_prefixes))
    assert "shard" in kinds
    assert len(kinds) >= 4, kinds


@pytest.mark.usefixtures("backbone_only")
def test_pages_are_encoded_there(cluster, project, web, encoder_name, monkeypatch):
    web["http://a.example/"] = page("Bread")
    while len(cluster.workers) < 2:  # joblib would not use a cluster of one thread.
        cluster.add_worker()
    with Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
    monkeypatch.setattr(encoder, "_loaded", None)  # This process cannot run the model.
    project.set(compute={"dask_address": cluster.address}, topics={"encoder": encoder_name})
    assert "1 page encoded" in project.run("http://a.example/")


@pytest.mark.usefixtures("backbone_only")
def test_a_focused_crawl_makes_one_machines_choices(cluster, project, web, tmp_path):
    demo, remote = demo_web(1), Folder(tmp_path / "remote")
    web.update(demo.pages)
    remote.set(compute={"dask_address": cluster.address})
    if not cluster.workers:
        cluster.add_worker()
    for folder in (project, remote):
        folder.set(crawl={"strategy": "focused", "hops": 5, "max_pages": len(demo.seeds) + 12})
        folder.run(*map(",".join, [("url", "label"), *demo.seeds]))
    assert remote.sql("FROM link_choices ORDER BY ALL") == project.sql("FROM link_choices ORDER BY ALL")
    assert project.sql("SELECT max(round) > 1, bool_and(taken) FROM link_choices") == [(True, False)]


def test_a_classifier_from_the_projects_folder_trains_on_workers_that_lack_it(cluster, project, web, only_stages):
    only_stages("topics")
    seeds = {f"http://{subject}.example/{number}": subject for subject in ("lava", "bread") for number in range(4)}
    web.update({url: page("Page", text=prose(url, 50, subject)) for url, subject in seeds.items()})
    project.write("mine.py", "from sklearn.naive_bayes import ComplementNB\nclass Bayes(ComplementNB): ...")
    project.set(compute={"dask_address": cluster.address}, topics={"model": "mine:Bayes"})
    if not cluster.workers:
        cluster.add_worker()
    assert "mine:Bayes from 8 labels, 100% right" in project.run("url,label", *map(",".join, seeds.items()))


@pytest.mark.usefixtures("backbone_only")
def test_a_middleware_from_the_projects_folder_runs_on_workers_that_lack_it(cluster, project, web):
    web["http://a.example/"] = page("a")
    project.write("mine.py", "class Mine:\n  def process_request(self, request): request.headers['X-Team'] = 'blue'")
    project.set(compute={"dask_address": cluster.address}, crawl={'scrapy.DOWNLOADER_MIDDLEWARES."mine.Mine"': 1})
    if not cluster.workers:
        cluster.add_worker()
    project.run("a.example")
    assert {entry.headers["X-Team"] for entry in web.log} == {"blue"}


@pytest.mark.usefixtures("backbone_only")
def test_a_killed_worker_loses_nothing_a_new_one_is_used_and_the_rate_holds(cluster, project, web):
    def replace_the_workers():
        wait_for(lambda: len(web.asked) > 8)
        for worker in cluster.workers:
            worker.kill()
        cluster.add_worker()

    web["http://a.example/"] = page("a", *(f"/{number}" for number in range(25)))
    web.otherwise = lambda request: page(request.path)
    project.set(compute={"dask_address": cluster.address}, crawl={"delay_s": 0.15})
    threading.Thread(target=replace_the_workers).start()
    project.run("a.example")
    assert project.column("SELECT count(*) FROM pages") == [26]
    assert min(later.at - earlier.at for earlier, later in pairwise(web.log)) > 0.14


@pytest.mark.usefixtures("backbone_only")
def test_a_page_that_exhausts_the_parser_costs_only_itself(cluster, project, web):
    if all(worker.poll() is not None for worker in cluster.workers):
        cluster.add_worker()
    web["http://a.example/"] = page("a", "/bad")
    web["http://a.example/bad"] = "".join(f"<p><font color=#{number:06}>x</p>" for number in range(4000))
    project.set(compute={"dask_address": cluster.address})
    assert "http://a.example/bad (over 1 GB to parse)" in project.run("a.example")
    assert project.column("SELECT url FROM pages") == ["http://a.example/"]


def test_another_version_on_a_worker_is_named(cluster, project, monkeypatch):
    ours = compute.versions() | {"numpy": "1.0"}
    monkeypatch.setattr(compute, "versions", lambda: ours)
    project.set(compute={"dask_address": cluster.address})
    with pytest.raises(UserError, match=r"has numpy .* \(here 1\.0\)"):
        project.run("a.example")


def test_a_lost_or_absent_scheduler_is_named(cluster, project, web, monkeypatch):
    web["http://a.example/"] = lambda request: cluster.scheduler.kill()
    project.set(compute={"dask_address": cluster.address})
    monkeypatch.setattr(compute, "_CONNECT_WITHIN_S", 2)
    with pytest.raises(UserError, match="stopped answering"):
        project.run("a.example")
    with pytest.raises(UserError, match="No Dask scheduler answers"):
        project.run("a.example")
