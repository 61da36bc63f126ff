"""The manual's commands, queries, links and reference, against the product."""

import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import duckdb
import pytest
from kit import Folder, command, page, prose

from crawl_classify.cli import COMMANDS, app, main
from crawl_classify.crawler.outcomes import Outcome

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
MANUAL = "\n".join(PAGES.values())
QUERIES = re.findall(r"```sql\n(.*?)```", MANUAL, re.S)
COMMAND_LINES = [
    shlex.split(re.split(r" [|<>] ", line)[0], comments=True)[1:]
    for block in re.findall(r"```sh\n(.*?)```", MANUAL, re.S)
    for line in block.replace("\\\n", "").splitlines()
    if line.startswith("crawl-classify ")
]


@pytest.fixture(scope="module")
def demo_run(tmp_path_factory, _proxy):
    """The demo's folder, and its last screen."""
    folder = tmp_path_factory.mktemp("demo")
    return folder, command("demo", folder).stdout


@pytest.fixture(scope="module")
def demo_folder(demo_run):
    return demo_run[0]


@pytest.fixture(scope="module")
def demo(demo_folder):
    with duckdb.connect(demo_folder / "results.duckdb", read_only=True) as results:
        yield results


def blocks(name):
    """A page's code blocks: the language, the file that `title="…"` names, and the code, with plain HTTP addresses."""
    text = PAGES.get(ROOT / "docs" / name, "").replace("https://", "http://")
    return re.findall(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```', text, re.S | re.M)


def run_python_examples(name, folder=Path()):
    """A block with a title is a file, to be saved in `folder`."""
    variables = {"__name__": "__main__"}
    for language, title, code in blocks(name):
        if title:
            save(folder / title, code)
        elif language == "python":
            exec(compile(code, name, "exec"), variables)
    return variables


def save(path, text):
    path.write_text(text.replace("[crawl]\n", "[crawl]\ndelay_s = 0\n"))


def test_the_demo_finds_what_its_web_holds(demo):
    def values(query):
        return {row[0] for row in demo.sql(query).fetchall()}

    assert values("SELECT topic FROM results WHERE keep") >= {"Astronomy", "Baking", "Gardening"}
    assert values("SELECT drop_reason FROM results") >= {"duplicate", "login", "off_topic", "spam"}
    assert values("SELECT change FROM page_changes") >= {"new", "changed", "gone"}
    assert (
        values("SELECT count(*) > 0 FROM gp_features") == values("SELECT count(*) > 0 FROM suspect_changes") == {True}
    )


def test_the_demo_ends_on_one_screen_that_shows_each_finding(demo_run):
    _, screen = demo_run
    # The last two lines hold the folder's path, which may be of any length.
    *lines, _, suggested = screen.splitlines()
    assert len(lines) <= 41 and all(len(line) <= 80 and line == line.rstrip() for line in lines), screen
    for finding in (
        r"Baking +\d+ pages +from 9 labels",
        r'Cycling +1\d pages +from "bicycle',
        r"kayak.* new on night 2",
        r"link farm",
        r'starter.pdf +"Keeping a sourdough starter" by Ada Miller, in the topic Baking',
        r"Double stars +adds insults",
        r"Tomatoes under glass +redirects to prize-desk.example",
        r"search for .*\n.*/feeding-a-starter",
    ):
        assert re.search(finding, screen), screen
    assert "http://" in subprocess.run(shlex.split(suggested), capture_output=True, text=True, check=True).stdout


def test_every_query_runs(demo):
    assert len(QUERIES) >= 20
    answered = [bool(demo.sql(query).fetchall()) for query in QUERIES]
    assert sum(answered) >= 0.75 * len(QUERIES)


def test_every_view_and_column_has_a_comment_and_no_score_is_nan(demo):
    own = "WHERE schema_name = 'main' AND NOT internal"
    assert not demo.sql(f"SELECT view_name FROM duckdb_views() {own} AND comment IS NULL").fetchall()
    assert not demo.sql(f"SELECT table_name, column_name FROM duckdb_columns() {own} AND comment IS NULL").fetchall()
    for view, column in demo.sql(
        f"SELECT table_name, column_name FROM duckdb_columns() {own} AND data_type IN ('DOUBLE', 'FLOAT')"
    ).fetchall():
        assert not demo.sql(f'FROM {view} WHERE NOT isfinite("{column}")').fetchall(), (view, column)


def test_the_file_is_in_the_format_of_duckdb_1(demo):
    (tags,) = demo.sql("SELECT tags FROM duckdb_databases() WHERE NOT internal").fetchall()[0]
    assert tags["storage_version"].startswith("v1.0.0")


def test_every_command_is_documented_with_flags_that_exist():
    assert {line[0] for line in COMMAND_LINES} | {"demo"} == set(COMMANDS)
    for line in COMMAND_LINES:
        app.parse_args(line, exit_on_error=False)


def test_the_first_crawl_works_as_the_readme_has_it(web, tmp_path):
    web["http://example.org/"] = page("Example")
    script = re.search(r"## A first real crawl.*?```sh\n(.*?)crawl-classify review", MANUAL, re.S)[1]
    script = script.replace("https://", "http://").replace("crawl-classify ", f"{command('--version').args[0]} ")
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert Folder(tmp_path / "my-project").sql("SELECT title, topic FROM results") == [("Example", "Examples")]


def test_the_tutorial_and_the_python_pages_work(web, project, demo_folder, tmp_path, monkeypatch, capsys):
    wiki = "http://en.wikipedia.org/wiki/"
    subjects = {"Baking": ["Bread", "Sourdough", "Baguette"], "Astronomy": ["Moon", "Comet", "Galaxy"]}
    for subject, seeds in subjects.items():
        titles = [*seeds, *(f"{subject}_{number}" for number in range(5))]
        web.update({wiki + title: page(title, *titles, text=prose(title, 150, subject)) for title in titles})
    monkeypatch.chdir(tmp_path)
    printed = {}
    for language, title, code in blocks("tutorial.md"):
        if title:
            save(Path(title), code)
        for line in code.splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line)
            if program == "cd":
                monkeypatch.chdir(*arguments)
            elif arguments == ["demo"]:
                shutil.copytree(demo_folder, "demo-project", symlinks=True)
            elif arguments == ["review"]:  # It waits for a person. Meanwhile, a page changes.
                web[wiki + "Moon"] = web[wiki + "Moon"].replace("</p>", "</p><p>It has no air.</p>")
            else:
                assert (program, main(arguments)) == ("crawl-classify", 0), capsys.readouterr().err
                printed[line] = capsys.readouterr().out
    output = "".join(printed.values())
    assert "stuffed keywords" in output and "robots.txt" in output and re.search(r"wiki/Moon +changed", output)
    assert "wiki/Baking_" in Path("baking.jsonl").read_text() and "Astronomy" not in Path("baking.jsonl").read_text()

    monkeypatch.chdir(tmp_path)
    found = run_python_examples("python.md")
    assert (found["summary"].pages, found["facts"]["kind"], len(found["rows"])) == (16, "page", 80)
    assert found["scores"]["decision"].to_pylist() != ["ok"] and found["trained"].path.exists()
    run_python_examples("extending.md", Path("my-project"))


@pytest.mark.parametrize("name", ["clusters.md", "genetic-programming.md", "propagation.md", "sae-lbp.md"])
def test_the_estimators_examples_run(name):
    assert "X" in run_python_examples(name)


def test_the_reference_is_up_to_date():
    for name, write in runpy.run_path(str(ROOT / "docs" / "reference.py"))["PAGES"].items():
        assert PAGES[ROOT / "docs" / name] == write(), "run `make reference`"
    assert all(f"`{outcome}`" in PAGES[ROOT / "docs" / "crawling.md"] for outcome in Outcome)


def test_links_lead_somewhere_and_every_page_is_linked():
    targets = {
        (path.parent / target).resolve()
        for path, text in PAGES.items()
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    }
    assert [target for target in targets if not target.exists()] == []
    assert PAGES.keys() - targets == set()
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", text):
            headings = re.findall(r"^#+ (.*)", (path.parent / (target or path.name)).read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", line).replace(" ", "-") for line in headings], (path, anchor)
