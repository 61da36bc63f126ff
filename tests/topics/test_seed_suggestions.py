"""Which pages and hosts are suggested as seeds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import page, prose
from scipy import sparse

from crawl_classify.models.topics.new_seeds import CrawlEdge, choose_seeds
from crawl_classify.store.errors import UserError

SITE = "http://site.example"
BARRED = (
    *("http://facebook.com/lava", "http://127.0.0.1/", "http://intranet/", "http://other.example:8080/"),
    *("http://spam.example/", "http://erased.example/"),
)


def test_suggestions_lead_to_the_subject_and_heed_the_users_files(project, web, only_stages):
    def article(subject, name, *links):
        web[f"{SITE}/{name}"] = page("Page", *links, text=prose(name, 80, subject))

    def suggested():
        return project.column("SELECT url FROM seed_suggestions")

    only_stages("topics")
    for number in range(12):
        article("bread", f"b{number}", *(f"/loaf{number}-{more}" for more in range(30)))
    article("lava", "rich", *(f"/flow{number}" for number in range(9)))
    article("lava", "twin", *(f"/flow{number}" for number in range(8)))
    article("lava", "poor", "/crater", "/plan.zip", "http://new.example/one", "http://new.example/two", *BARRED)
    for number in range(5):
        article("lava", f"s{number}", "/rich", "/twin", "/poor", *(f"/b{number}" for number in range(12)))
    project.set(crawl={"hops": 1})
    project.write(project.spam_labels, "host,label\nspam.example,spam\n")
    project.write(project.forgotten, "erased.example\n")
    summary = project.run("url,label", *(f"{SITE}/s{number},lava" for number in range(5)))
    assert "to consider in `review`" in summary
    assert suggested()[:3] == [f"{SITE}/rich", f"{SITE}/poor", "http://new.example/one"]
    assert set(project.column("SELECT host FROM seed_suggestions")) == {"site.example", "new.example"}
    [(topic, score, reason)] = project.sql("SELECT topic, score, reason FROM seed_suggestions LIMIT 1")
    assert (topic, score) == ("lava", 1) and "9 pages directly" in reason and "2 pages on lava" in reason

    project.write(project.refused_seeds, f"{SITE}/rich\nnew.example\n")
    project.write(project.seeds, project.seeds.read_text() + f"{SITE}/poor\n")
    project.run(no_crawl=True)
    assert suggested()[0] == f"{SITE}/twin"
    assert not {f"{SITE}/rich", f"{SITE}/poor", "http://new.example/one", "http://new.example/two"} & set(suggested())

    web.log.clear()
    project.write(project.refused_seeds, "not an address\n")
    with pytest.raises(UserError, match=r"refused_seeds.txt, line 1"):
        project.run()
    assert not web.log


@given(st.integers(0, 1000), st.integers(0, 8), st.integers(1, 12))
def test_gains_fall_and_no_address_counts_twice(seed, pages, addresses):
    rng = np.random.default_rng(seed)
    inside, outside = (sparse.csr_array(rng.random((pages, size)) < 0.3, dtype="f") for size in (pages, addresses))
    edge = CrawlEdge(inside, outside, rng.random(addresses), rng.integers(-1, 3, addresses))
    chosen = choose_seeds(edge, np.arange(pages), 50)
    gains = [found.gain for found in chosen]
    assert gains == sorted(gains, reverse=True) and sum(gains) <= 3 * edge.worth.sum() + 1e-6
    assert len({(found.is_page, found.number) for found in chosen}) == len(chosen)
    linked = [address for found in chosen if found.is_page for address in found.linked]
    assert len(set(linked)) == len(linked)
