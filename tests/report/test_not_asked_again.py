"""What a person has answered in the review page stays answered after learning."""

from kit import page, prose, write_warc

from crawl_classify.report.review.cards import card_for
from crawl_classify.report.review.labelling import Labeller, LabelPaths
from crawl_classify.report.review.queue import ReviewQueue
from crawl_classify.store.reading import open_results

SIZES = {"lava": 30, "bread": 30, "chess": 60, "tea": 12}


def url(subject, number):
    return f"http://s{number % 4}.example/{list(SIZES).index(subject) * 100 + number}"


def test_a_refused_proposal_and_a_confirmed_label(project, only_stages):
    only_stages("topics")
    pages = {url(s, n): page("Page", text=prose((s, n), 80, s)) for s, size in SIZES.items() for n in range(size)}
    doubtful = url("lava", 29)
    labels = {url(s, n): s for s in ("lava", "bread") for n in range(20)} | {doubtful: "bread"}
    project.write(project.topic_labels, "url,label\n" + "".join(f"{key},{label}\n" for key, label in labels.items()))
    project.run(warc=write_warc(project.folder / "pages.warc", pages))
    labeller = Labeller(project, lambda: LabelPaths(project.topic_labels, project.spam_labels, project.edit_labels))

    def asked():
        with open_results(project) as connection:
            items = ReviewQueue(connection, labeller, []).items()
        return [(item["kind"], item.get("size")) for item in items if item["kind"] != "topic" and not item["answer"]]

    before = asked()
    assert before == [("proposal", 60), ("proposal", 12), ("topic_label", None)]
    with open_results(project) as connection:
        queue = ReviewQueue(connection, labeller, [])
        labeller.give(card_for(queue, "proposal", queue.items()[0]["item"]).topic_choices[-1].action, {})
        confirmed = labeller.give(card_for(queue, "topic_label", doubtful).suggestion.action, {})
    assert asked() == [("proposal", 12)]
    assert "to check" not in project.run(no_crawl=True)
    assert asked() == [("proposal", 12)]
    assert project.column("SELECT DISTINCT size FROM topic_suggestions") == [12]
    labeller.undo(confirmed.number)
    assert "1 label to check" in project.run(no_crawl=True)
