"""The user's own functions in the pipeline."""

import re
from pathlib import Path

import pytest
from kit import command, page
from kit.stored import everything_stored

from crawl_classify.store.errors import UserError

pytestmark = pytest.mark.usefixtures("backbone_only")
A, B = "http://a.example/", "http://b.example/"
MANUAL = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
STAGES = """
def derived(connection):
    connection.execute("CREATE SCHEMA IF NOT EXISTS custom; CREATE VIEW custom.titles AS SELECT title FROM results")
    connection.execute("CREATE TABLE seen AS SELECT count(*), (SELECT max(run_id) FROM runs) FROM custom.word_counts")
    connection.execute('CREATE SCHEMA "my own"; CREATE TABLE "my own".one AS SELECT 1')
    connection.close()

def broken(connection):
    connection.execute("CREATE TABLE custom.half AS SELECT 1")
    raise KeyError("no such thing")

def quoting(connection):
    connection.execute("SELECT title::INTEGER FROM pages WHERE url LIKE '%b.example/'").fetchall()

def unstorable(connection):
    connection.execute("CREATE SCHEMA scratch.internal; CREATE TABLE scratch.internal.pages AS SELECT 1")

def harmful(connection):
    connection.execute("DELETE FROM tonight.internal.pages")
"""


@pytest.fixture(autouse=True)
def _stages(web, project):
    web[A] = page("first", text="three short words")
    project.write("my_stages.py", re.search(r"```python\n(.*?)```", MANUAL, re.S)[1] + STAGES)
    project.write(project.seeds, A)


def test_tables_of_extra_stages_are_published_and_made_again_each_night(web, project):
    project.set(pipeline={"extra_stages": ["my_stages:word_counts", "my_stages.py:derived"]})
    project.run()
    web[A] = page("second", text="now four short words")
    project.run()
    assert project.sql("FROM custom.word_counts") == [(A, 4)]
    assert (project.sql("FROM custom.seen"), project.sql("FROM custom.titles")) == ([(1, 2)], [("second",)])


@pytest.mark.parametrize(
    ("name", "cause"), [("broken", r"KeyError.*my_stages.py, line \d+"), ("harmful", "read-only"), ("absent", "has no")]
)
def test_a_failure_is_named_and_publishes_nothing(web, project, name, cause):
    project.run()
    web[A] = page("second")
    project.set(pipeline={"extra_stages": [f"my_stages:{name}"]})
    web.log.clear()
    with pytest.raises(UserError, match=f'(?s)"my_stages:{name}".*{cause}'):
        project.run()
    assert project.column("SELECT title FROM pages") == ["first"]
    assert bool(web.log) == (name != "absent")


@pytest.mark.parametrize("name", ["broken", "unstorable", "absent"])
def test_forget_erases_although_an_extra_stage_fails_and_says_what_is_missing(web, project, name):
    web[B] = page("Quokka", text="quokka wombat")
    project.set(
        pipeline={"extra_stages": ["my_stages:word_counts"]}, exports={'queries."n.csv"': "FROM custom.word_counts"}
    )
    project.run(A, B)
    project.set(pipeline={"extra_stages": ["my_stages:quoting"]})
    with pytest.raises(UserError, match="Quokka"):
        project.run()
    project.set(pipeline={"extra_stages": ["my_stages:word_counts", f"my_stages:{name}"]})
    said = command("forget", "b.example", "--project", project.folder).stderr
    assert re.search(f"(?s)no tables of extra stages.*my_stages:{name}.*n.csv.*Delete it.*Erased 1 page", said)
    assert not any(b"quokka" in data.lower() for data in everything_stored(project.folder))
    assert project.column("SELECT url FROM pages") == [A]
    assert project.sql("FROM duckdb_tables() WHERE schema_name = 'custom'") == []
    project.set(pipeline={"extra_stages": ["my_stages:word_counts"]})
    project.run(no_crawl=True)
    assert project.sql("FROM custom.word_counts") == [(A, 3)]
    assert project.sql("FROM internal.notes WHERE stage = 'extra' AND kind = 'attention'") == []


def test_forget_says_that_nothing_was_erased_if_its_run_fails(project):
    project.run()
    project.set(topics={"model": "my_stages:Absent"})
    done = command("forget", "a.example", "--project", project.folder, check=False)
    assert done.returncode == 1
    assert "not erased yet. Fix that and run `forget` again" in done.stderr
