"""The user's own functions in the pipeline."""

import re
from pathlib import Path

import pytest
from kit import page

from crawl_classify.store.errors import UserError

pytestmark = pytest.mark.usefixtures("backbone_only")
A = "http://a.example/"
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
