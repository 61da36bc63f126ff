import csv
import io
import os
import random
from pathlib import Path

import pytest
from kit import command, page, prose, write_warc
from kit.stored import everything_stored
from kit.wiki import ARTICLE, IMPROVED, VANDALISED, as_csv, export

from crawl_classify.flows.edits import reader
from crawl_classify.flows.edits.detectors import predictor_for, trained_detector
from crawl_classify.flows.edits.scoring import score_file
from crawl_classify.flows.edits.training import train_edits
from crawl_classify.flows.settings import load_settings
from crawl_classify.flows.settings.vandalism import VandalismSettings
from crawl_classify.models.vandalism.detector import shipped
from crawl_classify.store.edits import open_store
from crawl_classify.store.errors import UserError

HISTORY = {"Heron": [("Ann", ARTICLE), ("192.0.2.7", VANDALISED), ("Ann", ARTICLE), ("Cy", IMPROVED), ("Cy", None)]}


def score(project, path):
    return {row.edit_id: row for rows in score_file(project, path, None, print) for row in rows}


def night(project):
    archive = write_warc(project.folder / "web.warc", {"http://a.example/": page("A")})
    return project.run(warc=archive)


def local_habit(count, start=0):
    """Edits of a wiki whose vandals write soberly, and can be told only by one word."""
    draw = random.Random(start)
    return [
        {
            "edit_id": number,
            "old_text": prose(number),
            "new_text": f"{prose(number)} The {'zeppelin' if number % 2 else 'estuary'} of {draw.randint(1900, 2000)}.",
            "label": "vandalism" if number % 2 else "regular",
        }
        for number in range(start, start + count)
    ]


def test_score_needs_no_training_and_no_run_and_sql_sees_it_at_once(project):
    done = command("edits", "score", project.write("dump.xml", export(HISTORY)), "--project", project.folder)
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [row["decision"] for row in rows] == ["ok", "vandalism", "ok", "ok", "ok"]
    assert rows[4]["score"] == ""
    assert "5 edits of birds.example" in done.stderr
    assert project.sql("SELECT wiki, edit_id FROM edit_scores WHERE reverted") == [("birds.example", "2")]
    assert project.sql("SELECT kind, item FROM review_queue") == [("edit", "birds.example 2")]


def test_forget_erases_a_wikis_edits_and_examples_in_a_project_that_never_ran(project):
    edits = project.write("edits.csv", as_csv(local_habit(30)))
    train_edits(project, VandalismSettings(model="svm"), edits, "birds.example", print)
    list(score_file(project, edits, "birds.example", print))
    list(score_file(project, project.write("other.csv", "edit_id,old_text,new_text\n1,a,b\n"), None, print))
    command("forget", "birds.example", "--project", project.folder)
    assert not any(b"zeppelin" in data for data in everything_stored(project.folder / ".state"))
    assert (project.column("SELECT wiki FROM edit_scores"), trained_detector(project)) == (["other"], None)


def test_a_failed_scoring_leaves_the_last_output_alone(project):
    output = project.write("scores.csv", "earlier")
    broken = project.write("dump.xml", export(HISTORY)[:-99])
    done = command("edits", "score", broken, "--output", output, "--project", project.folder, check=False)
    assert (done.returncode, output.read_text()) == (1, "earlier")
    assert "cut short" in done.stderr


def test_a_child_process_reads_what_the_parent_would_and_passes_on_errors(project, monkeypatch):
    talk = export(HISTORY, namespace=1)
    pages = talk[talk.index("<page>") : talk.rindex("</mediawiki>")]
    path = project.write("dump.xml", export(HISTORY).replace("</mediawiki>", f"{pages}</mediawiki>"))

    def scores_and_messages():
        said = []
        return list(score_file(project, path, None, said.append)), said

    expected = scores_and_messages()
    assert "Skipped 5 in other namespaces" in expected[1][1]
    monkeypatch.setattr(reader, "SMALL_FILE_BYTES", 0)
    assert scores_and_messages() == expected
    path.write_text(export(HISTORY)[:-99])
    with pytest.raises(UserError, match=r"cut short .* 'Heron'"):
        scores_and_messages()


def test_a_pipe_can_be_scored(project):
    reading, writing = os.pipe()
    with os.fdopen(reading), os.fdopen(writing, "w") as pipe:
        pipe.write(export(HISTORY))
        pipe.close()
        assert len(score(project, Path(f"/dev/fd/{reading}"))) == 5


def test_the_name_of_a_wiki_need_not_be_utf8(project):
    edits = project.write("new.csv", "edit_id,old_text,new_text\n1,a,b\n")
    list(score_file(project, edits, "caf\udce9 wiki", print))
    assert project.column("SELECT wiki FROM edit_scores") == ["caf?-wiki"]


def test_scores_never_replace_a_label_file(project):
    labels = project.write(project.edit_labels, "edit_id,label\n1,regular\n")
    edits = project.write("new.csv", "edit_id,old_text,new_text\n1,a,b\n")
    done = command("edits", "score", edits, "--output", labels, "--project", project.folder, check=False)
    assert "the project's own files" in done.stderr
    assert labels.read_text() == "edit_id,label\n1,regular\n"


def test_a_run_publishes_edits_and_later_ones_join_them_each_once(project, vandalism_only):
    dump = project.write("dump.xml", export(HISTORY))
    score(project, dump)
    night(project)
    score(project, dump)
    with open_store(project) as store:
        assert len(store.verdicts(after=project.column("SELECT max(position) FROM internal.edits")[0])) == 0
    longer = {"Heron": [*HISTORY["Heron"], ("Ann", ARTICLE)]}
    score(project, project.write("dump.xml", export(longer)))
    expected = {"1": False, "2": True, "3": False, "4": True, "5": True, "6": False}
    assert sorted(project.sql("SELECT edit_id, reverted FROM edit_scores")) == list(expected.items())
    night(project)
    assert sorted(project.sql("SELECT edit_id, reverted FROM internal.edits")) == list(expected.items())


def test_a_label_wins_and_can_be_taken_back(project, vandalism_only):
    dump = project.write("dump.xml", export(HISTORY))
    project.write(project.edit_labels, "edit_id,label,wiki\n2,regular,Birds.example\n4,vandalism,\n1,vandalism,other\n")
    assert [row.decision for row in score(project, dump).values()] == ["ok", "ok", "ok", "vandalism", "ok"]
    assert "the project doesn't hold: 1 (1)" in night(project)
    assert project.column("SELECT edit_id FROM edit_scores WHERE decision = 'vandalism'") == ["4"]
    assert project.sql("FROM review_queue") == []
    project.edit_labels.unlink()
    night(project)
    assert project.column("SELECT edit_id FROM edit_scores WHERE decision = 'vandalism'") == ["2"]


def test_a_model_that_wins_on_held_out_edits_takes_over(project):
    done = command("edits", "train", project.write("old.csv", as_csv(local_habit(60))), "--project", project.folder)
    assert "In use: shipped" not in done.stderr
    scores = score(project, project.write("new.csv", as_csv(local_habit(6, start=100))))
    assert [row.decision != "ok" for row in scores.values()] == [False, True] * 3


def test_the_shipped_model_stays_unless_it_is_beaten(project):
    histories = {f"Heron {n}": [("Ann", ARTICLE), (f"192.0.2.{n}", VANDALISED), ("Ann", ARTICLE)] for n in range(6)}
    said = []
    detector = train_edits(
        project, load_settings(project).vandalism, project.write("d.xml", export(histories)), None, said.append
    )
    assert (detector.about["chosen"], detector.about["vandal_edits"]) == ("shipped", 6)
    assert "reverts" in said[0]


def test_labels_alone_train_in_the_nightly_run_and_set_no_base_rate(project, vandalism_only):
    rows = local_habit(50)
    score(project, project.write("seen.csv", as_csv(rows)))
    project.write(project.edit_labels, as_csv([{"edit_id": row["edit_id"], "label": row["label"]} for row in rows]))
    assert "trained on 50 edits; in use: the built-in model and your own together" in night(project)
    assert trained_detector(project).calibration.base_rate < 0.1
    assert "trained" not in night(project)
    assert project.column("SELECT DISTINCT model FROM model_metrics WHERE chosen AND run_id = 2") == ["edits-blend"]


@pytest.mark.parametrize("model", ["tree", "logitboost", "forest", "svm"])
def test_each_of_the_papers_classifiers_can_be_selected(project, model):
    project.set(vandalism={"model": model, "vandalism_weight": 10})
    rows = [
        {"edit_id": n, "old_text": ARTICLE, "new_text": (IMPROVED, VANDALISED)[n % 2] + prose(n, 2), "label": n % 2}
        for n in range(40)
    ]
    path = project.write("edits.csv", as_csv(rows))
    with pytest.raises(UserError, match="edits train"):
        score(project, path)
    assert len(train_edits(project, load_settings(project).vandalism, path, None, print).stacks[0].names) == 28
    scores = score(project, path)
    assert scores["1"].score > 0.5 > scores["0"].score
    project.set(vandalism={"model": "auto"})
    assert predictor_for(project, load_settings(project).vandalism).detector is shipped("edits")


def test_too_few_labels_are_counted_in_the_message(project):
    with pytest.raises(UserError, match="2 vandal and 2 regular"):
        train_edits(
            project, load_settings(project).vandalism, project.write("few.csv", as_csv(local_habit(4))), None, print
        )


def test_words_from_the_settings_count(project):
    path = project.write("e.csv", as_csv([{"edit_id": 1, "old_text": "A bird", "new_text": "A bird is merdique"}]))
    before = score(project, path)["1"]
    project.write("words.txt", "# French\nmerd*\n")
    project.write(project.settings, '[vandalism]\nadd_words = { vulgarisms = "words.txt" }')
    after = score(project, path)["1"]
    assert after.score > before.score
    assert "vulgar words (merdique)" in after.reasons
