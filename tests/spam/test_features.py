import math
import random
import shutil
import zlib
from collections import Counter

import igraph
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import page, prose, write_warc

from crawl_classify.features import link_updates
from crawl_classify.features.hosts import graph as page_graph
from crawl_classify.features.hosts import layout, links, network, page_measures
from crawl_classify.features.hosts.graph import PageGraph
from crawl_classify.features.hosts.supporters import count_supporters
from crawl_classify.features.hosts.transformed import formulas, transformed_features
from crawl_classify.features.hosts.wording import Wording

edge_sets = st.sets(st.tuples(st.integers(0, 11), st.integers(0, 11)).filter(lambda e: e[0] != e[1]), max_size=40)


def matrix_of(edges, rows):
    sources, targets = np.array(sorted(edges), int).reshape(-1, 2).T
    return sp.csr_matrix((np.ones(len(sources), bool), (sources, targets)), (rows, rows))


def graph_of(edges, read, unfetched=0):
    matrix = matrix_of(edges, len(read))
    return PageGraph(matrix.indptr, matrix.indices, np.diff(matrix.indptr) + unfetched, read)


@given(edge_sets)
def test_graph_measures_agree_with_igraph(edges):
    reference, graph = igraph.Graph(12, list(edges), directed=True), graph_of(edges, np.ones(12, bool))
    np.testing.assert_allclose(graph.pagerank, reference.pagerank(), atol=1e-8)
    trust = graph.visits(np.arange(12) < 3)
    np.testing.assert_allclose(
        trust / trust.sum(), reference.personalized_pagerank(reset_vertices=[0, 1, 2]), atol=1e-8
    )

    hosts, pages = np.arange(12) // 3, np.arange(12)
    supporters, supporting_hosts = count_supporters(graph.incoming, hosts, pages)
    local, indegree, outdegree = graph.local_measures(pages, np.zeros(12)), reference.indegree(), reference.outdegree()
    assert (local["indegree"].tolist(), local["outdegree"].tolist()) == (indegree, outdegree)
    for node in pages:
        for distance in (1, 2, 3, 4):
            near = reference.neighborhood(node, distance, mode="in", mindist=1)
            assert supporters[node, distance - 1] == len(near)
            assert supporting_hosts[node, distance - 1] == len(set(hosts[near]))
        outgoing, incoming = reference.successors(node), reference.predecessors(node)
        if outgoing:
            assert local["avgin_of_out"][node] == pytest.approx(np.mean([indegree[n] for n in outgoing]))
            assert local["reciprocity"][node] == pytest.approx(len({*outgoing} & {*incoming}) / len(outgoing))
            mean_degree = np.mean(reference.degree(outgoing + incoming))
            assert local["assortativity"][node] == pytest.approx(reference.degree(node) / mean_degree)
        if incoming:
            assert local["avgout_of_in"][node] == pytest.approx(np.mean([outdegree[n] for n in incoming]))
            assert local["prsigma"][node] == pytest.approx(np.log(graph.pagerank[incoming]).std(), abs=1e-5)


@settings(max_examples=10)
@given(edge_sets)
def test_truncated_pagerank_is_the_series_without_its_first_terms(edges):
    adjacency = matrix_of(edges, 12).toarray().astype(float)
    adjacency[adjacency.sum(axis=1) == 0] = 1
    steps = [np.full(12, 1 / 12)]
    for _ in range(200):
        steps.append(steps[-1] @ (adjacency / adjacency.sum(axis=1, keepdims=True)))
    for cut, ranks in enumerate(graph_of(edges, np.ones(12, bool)).truncated_pageranks(), 1):
        series = sum(0.85**length * step for length, step in enumerate(steps) if length > cut)
        np.testing.assert_allclose(ranks, series / series.sum(), atol=1e-7)


def test_a_page_whose_links_were_never_read_is_not_a_page_with_no_links():
    # Page 0 links to 1, which links back; to 2, a login page; and to 3, which was not fetched.
    graph = graph_of({(0, 1), (1, 0), (0, 2)}, np.array([True, True, False]), unfetched=np.array([1, 0, 0]))
    local = graph.local_measures(np.arange(3), np.array([1, 0, 0]))
    np.testing.assert_array_equal(local["outdegree"], [3, 1, np.nan])
    np.testing.assert_array_equal(local["reciprocity"], [1, 1, np.nan])


def test_estimated_supporters_are_near_the_exact_ones():
    rng = np.random.default_rng(0)
    incoming, hosts = matrix_of(set(map(tuple, rng.integers(3000, size=(20_000, 2)))), 3000), np.arange(3000) // 5
    exact, estimated = (count_supporters(incoming, hosts, np.arange(50), limit) for limit in (10**9, 50))
    assert not np.array_equal(exact, estimated)
    assert np.median(np.abs(estimated - exact)[:, :, 1:] / np.maximum(exact[:, :, 1:], 1)) < 0.12


def test_transformed_features_compute_what_their_comments_say():
    rng = np.random.default_rng(0)
    table = {name: rng.choice([0, 0.5, 1, 3, 40], 30) for name in links.DESCRIPTIONS}
    conventions = {
        "log": lambda x: math.log(x) if x > 0 else -50,
        "div": lambda a, b: a / b if b else float(a == 0),
        "avg": lambda *values: sum(values) / len(values),
    }
    computed = transformed_features(table)
    assert (len(table), len(computed)) == (41, 138)
    for formula in formulas():
        rows = ({name: column[row] for name, column in table.items()} for row in range(30))
        np.testing.assert_allclose(computed[formula.name], [eval(formula.text, conventions, row) for row in rows])


@given(st.lists(st.lists(st.sampled_from(["the", "casino", "loans", "tree", "leaf", "7"]), max_size=60), min_size=1))
def test_wording_agrees_with_plain_counting(texts):
    wording = Wording.of([" ".join(words) for words in texts])
    for row, words in enumerate(texts):
        shares = [n / (len(words) - 2) for n in Counter(zip(words, words[1:], words[2:], strict=False)).values()]
        keywords = Counter(word for word in words if word not in ("the", "7"))
        expected = {
            "words": len(words),
            "characters": len("".join(words)),
            "trigram_entropy": -sum(p * math.log(p) for p in shares),
            "trigram_likelihood": -sum(map(math.log, shares)) / max(1, len(words) - 2),
            "function_words": words.count("the"),
            "top_keyword": max(keywords.values(), default=0),
            "top_keywords": keywords.total(),
            "trade_words": keywords["casino"] + keywords["loans"],
            "trades": len({"casino", "loans"} & {*words}),
        }
        assert {name: wording[name][row] for name in expected} == pytest.approx(expected)


def test_the_shallowest_page_replaces_a_missing_home_page():
    paths = {"a": ["/?p=1", "/", "/a"], "b": ["/a/b/c", "/x", "/index.html"], "c": ["/a/b", "/long-name"]}
    urls = [f"http://{host}.example{path}" for host in paths for path in paths[host]]
    homes = layout.Hosts.of(urls, [url.split("/")[2] for url in urls]).homes
    assert [urls[home] for home in homes] == ["http://a.example/", "http://b.example/index.html", urls[-1]]


def test_a_large_host_is_sampled_and_keeps_its_sample():
    urls = [f"http://a.example/{number}" for number in range(1001)]
    before, after = (
        layout.Hosts.of(u, ["a.example"] * len(u)).sample(u, np.ones(len(u), bool)) for u in (urls[:-1], urls)
    )
    assert before.sum() == after.sum() == layout.SAMPLE_PAGES
    assert (before & after[:-1]).sum() >= layout.SAMPLE_PAGES - 1


def random_page(rng, url, urls):
    hidden = f'<div hidden><a href="{rng.choice(urls)}">cheap pills</a> casino {prose(url, 3)}</div>'
    script = f'<script src="//cdn.example/{rng.randrange(3)}.js"></script>'
    return page(url, *rng.sample(urls, 4), text=f"{prose(url, 60)} 0", head=script, extra=hidden)


def host_features(project):
    joined = "content_features JOIN link_features USING (host) JOIN spam_signals USING (host)"
    return project.sql(f"SELECT COLUMNS(lambda c: c NOT LIKE 'corpus%') FROM {joined} ORDER BY host")


def test_a_later_night_measures_only_what_changed(project, tmp_path, only_stages, monkeypatch):
    def night(**flags):
        walks.clear(), measured.clear()
        project.run(**flags or {"warc": write_warc(tmp_path / "pages.warc", pages)})

    only_stages("spam")
    rng, urls, walks, measured = random.Random(0), [f"http://site{n % 6}.example/{n}" for n in range(60)], [], []
    visits, measure = PageGraph.visits, page_measures._plain_measures
    monkeypatch.setattr(PageGraph, "visits", lambda *given: walks.append(1) or visits(*given))
    monkeypatch.setattr(page_measures, "_plain_measures", lambda batch: measured.extend(batch.keys) or measure(batch))
    monkeypatch.setattr(link_updates, "_DELETE_ROWS", 100)
    project.write("terms.txt", "pills")
    project.write(project.spam_labels, "site1.example,nonspam\n")
    project.set(spam={"query_terms": "terms.txt"})
    pages = {url: random_page(rng, url, urls) for url in urls[:50]}
    night()
    pages[urls[0]] = pages[urls[0]].replace(" 0</p>", " and more</p>")
    night()
    assert (len(walks), len(measured)) == (0, 1)
    del pages[urls[1]]
    pages |= {url: random_page(rng, url, urls) for url in (urls[2], urls[55], "http://new.example/")}
    night()
    assert (len(walks), len(measured)) == (2, 3)
    night(no_crawl=True)
    assert (len(walks), len(measured)) == (0, 0)

    updated = host_features(project)
    shutil.rmtree(project.models)
    for module, name, size in (
        *((page_measures, "WORD_SAMPLE_PAGES", 20), (page_measures, "_BATCH_BYTES", 5000)),
        *((page_graph, "_BATCH_LINKS", 16), (network, "_BATCH_PAGES", 7)),
    ):
        monkeypatch.setattr(module, name, size)
    night(no_crawl=True)
    assert (len(measured), host_features(project)) == (51, updated)


def test_the_views_hold_the_standard_features(project, tmp_path):
    home = '<title>Red fox</title><p>the red fox saw the red hen <a href="/den">fox den</a></p>'
    pages = {"http://a.example/": home, "http://a.example/den": "<p>dark warm den</p>"}
    pages["http://b.example/"] = page("B", "http://a.example/den", "http://unfetched.example/")
    project.write("terms.csv", "query,count\nRed hen,9\nwolf,2\n")
    project.set(spam={"query_terms": "terms.csv"})
    project.run(warc=write_warc(tmp_path / "pages.warc", pages))

    described = "SELECT table_name, count(comment) FROM duckdb_columns() WHERE schema_name = 'main' GROUP BY ALL"
    widths = project.mapping(described)
    assert [widths[f"{kind}_features"] - 1 for kind in ("content", "link", "transformed", "gp")] == [96, 41, 138, 10]
    text = b"the red fox saw the red hen fox den"
    expected = {
        **{"words_hp": 9, "words_mp": 3, "words_mean": 6, "words_variance": 9, "title_words_hp": 2},
        **{"word_length_hp": 3, "anchor_fraction_hp": 2 / 9, "visible_fraction_hp": 9 / len(home)},
        "compression_rate_hp": pytest.approx(len(text) / len(zlib.compress(text)), rel=0.3),
        **{"corpus_precision_1000_hp": 1, "corpus_recall_1000_hp": 9 / 1000},
        **{"query_precision_100_hp": 3 / 9, "query_recall_200_hp": 3 / 200, "trigram_entropy_hp": math.log(7)},
        **{"eq_hp_mp": 0, "indegree_mp": 2, "outdegree_hp": 1, "siteneighbors_1_mp": 2},
        "log_indegree_hp": -50,
    }
    joined = "content_features JOIN link_features USING (host) JOIN transformed_features USING (host)"
    (found,) = project.sql(f"SELECT {', '.join(expected)} FROM {joined} WHERE host = 'a.example'")
    assert dict(zip(expected, found, strict=True)) == pytest.approx(expected)
