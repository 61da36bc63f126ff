"""What a run prints when it ends."""

import re

from kit import page

from crawl_classify.cli.run import print_summary


def printed(project, capsys):
    print_summary(project.summary)
    return capsys.readouterr().err.partition("Results:")[0]


def test_it_has_plain_words_and_the_same_counts_as_the_results(crawled, capsys):
    text = printed(crawled, capsys)
    assert not re.findall(r"(?i)blend|likeness|features|boosting|heuristic|roc-auc|f-measure", text)
    assert set(re.findall(r"\w+_\w+", text)) == {"deny_urls", "deny_domains"}  # Settings, and no codes.
    counts = crawled.mapping("SELECT drop_reason, count(*) FROM results GROUP BY ALL")
    assert re.findall(r"(\d+) (?:pages )?off-topic", text) == [str(counts["off_topic"])]
    assert f"{counts[None]} of {sum(counts.values())} pages kept" in text


def test_a_reminder_is_given_once_and_again_when_it_changes(project, web, only_stages, capsys):
    def night(**flags):
        project.run(**flags)
        return printed(project, capsys)

    only_stages("topics")
    web["http://a.example/"] = page("A")
    project.write(project.seeds, "http://a.example/")
    project.write(project.topic_labels, "url,label\nhttp://a.example/absent,Art")
    project.set(crawl={"scrapy.ROBOTSTXT_OBEY": False})
    reminders = {"never fetched", "it takes 4", "has no effect"}
    first = night()
    assert all(reminder in first for reminder in reminders)
    for later in (night(no_crawl=True), night()):
        assert "1 of 1 page kept" in later and not any(reminder in later for reminder in reminders)
    assert all(reminder in str(project.sql("FROM run_notes")) for reminder in reminders)
    project.write(project.topic_labels, "url,label\nhttp://a.example/other,Art")
    assert "never fetched: http://a.example/other" in night()
