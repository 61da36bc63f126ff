"""Writes a project with a released command, for test_upgrade.py.

    PYTHONPATH=tests python tests/upgrade/write_project.py OLD_ENVIRONMENT/bin/crawl-classify 0.1.0

NAME.tar.xz gets the project, the web of its last night and two tables to score. NAME.json gets what that release said.
NAME-spam-models.tar.xz gets a model of each evolved method, and its scores.
NAME-markup.tar.xz gets two projects, of a crawl and of an archive, whose pages a later parser reads differently.
"""

import json
import os
import random
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from kit import Reply, Web, page, prose, write_warc
from kit.pdf import PICTURE, lines, pdf
from kit.wiki import as_csv

SUBJECTS = ["Baking", "Gardening", "Sailing"]
UNLABELLED_SUBJECT = "Chess"
SITES = {f"{subject.lower()}-{n}.example": subject for subject in [*SUBJECTS, UNLABELLED_SUBJECT] for n in (1, 2)}
# These break no rule, so only a trained model finds the one without a label.
FLUENT_SPAM = [f"offers-{number}.example" for number in range(11)]
STUFFED = "pills.example"
CHANGED, NEW, GONE = (f"http://{host}/{n}" for host, n in zip(SITES, (3, 6, 5), strict=False))

# Retention is set, so that the test gives the same result in any year.
SETTINGS = """[crawl]
delay_s = 0
[retention]
history_days = 36500
absent_days = 36500
[vandalism]
model = "own"
keep_texts_days = 36500
"""

QUERIES = {
    "runs": "SELECT run_id, status, epoch(started_at) AS started, source, trial, pages FROM runs WHERE run_id <= 2",
    "pages": "SELECT url, title, md5(text) AS text, epoch(first_seen) AS seen, epoch(last_changed) AS changed "
    "FROM pages",
    "results": "SELECT url, topic, cluster_id, cluster_name, keep, drop_reason FROM results",
    "changes": "SELECT run_id, url, change, round(vandalism_score, 4) AS score, inserted_text, removed_text "
    "FROM page_changes",
    "history": "SELECT url, first_run, least(last_run, 2) AS last_run, version, topic, cluster_id FROM page_history",
    "first night": "SELECT url, version, md5(text) AS text, topic, cluster_id, drop_reason FROM pages_at(1)",
    "clusters": "SELECT cluster_id, name, size, born_run FROM clusters",
    "cluster events": "SELECT run_id, event, cluster_id, name FROM cluster_events",
    "hosts": "SELECT host, is_spam, basis, label, confirmed FROM host_spam",
    "edits": "SELECT wiki, edit_id, decision FROM edit_scores WHERE wiki = 'seen'",
}


def pages_of(night):
    pages = {}
    for host, subject in SITES.items():
        own = [f"http://{host}/{number}" for number in range(1, 6)] + [NEW] * (night == 2 and host in NEW)
        pages[f"http://{host}/"] = page(prose(host, 3, subject), *own, text=prose(host, 60, subject))
        for url in own:
            pages[url] = page(prose(url, 3, subject), f"http://{host}/", text=prose(url, 90, subject))
    for place, host in enumerate(FLUENT_SPAM):
        offers = [f"/login?offer={number}" for number in range(12)] + [f"http://{FLUENT_SPAM[place // 2]}/"]
        pages[f"http://{host}/"] = page(f"The ten best {prose(host, 1)}", *offers, text=prose(host, 25))
    keywords = random.Random(0).choices(["cheap", "pills", "pharmacy", "online", "buy", "discount"], k=120)
    pages[f"http://{STUFFED}/"] = page("Cheap pills", text=" ".join(keywords))
    pages["http://guestbook.example/"] = page("Guestbook", *(f"http://{host}/" for host in [*FLUENT_SPAM, STUFFED]))
    if night == 2:
        pages[CHANGED] = pages[CHANGED].replace("<ul>", "<p>Let the loaf cool for an hour before you cut it.</p><ul>")
        del pages[GONE]
    return pages


def edits(numbers):
    """Its vandals write soberly, so the shipped model misses them."""
    return [
        {
            "edit_id": number,
            "old_text": prose(number, 20),
            "new_text": f"{prose(number, 20)} The {'zeppelin' if number % 2 else 'estuary'} of {1900 + number}.",
            "label": "vandalism" if number % 2 else "regular",
        }
        for number in numbers
    ]


def host_features(numbers, gap=2):
    draw = random.Random(numbers.start)
    return [
        {
            "host": f"host-{number}.example",
            **{name: round(draw.gauss(gap * (number % 3 == 0), 1), 3) for name in ("words", "links", "depth")},
            "label": "nonspam" if number % 3 else "spam",
        }
        for number in numbers
    ]


def write_inputs(folder):
    seeds = [{"url": f"http://{host}/", "label": ""} for host in [*SITES, "guestbook.example"]]
    topics = [
        {"url": f"http://{host}/{number}", "label": subject}
        for host, subject in SITES.items()
        for number in (1, 2, 4)
        if subject in SUBJECTS
    ]
    spam = [{"host": host, "label": "spam"} for host in FLUENT_SPAM if host != FLUENT_SPAM[3]]
    spam += [{"host": host, "label": "nonspam"} for host in [*list(SITES)[1:], "guestbook.example"]]
    tables = {
        "project/seeds.csv": seeds,
        "project/labels/topics.csv": topics,
        "project/labels/spam.csv": spam,
        "training-edits.csv": edits(range(60)),
        "seen.csv": edits(range(60, 64)),
        "edits.csv": edits(range(100, 110)),
        "training-hosts.csv": host_features(range(60)),
        "hosts.csv": host_features(range(100, 120)),
    }
    (folder / "project" / "labels").mkdir(parents=True)
    (folder / "project" / "crawl-classify.toml").write_text(SETTINGS)
    for name, rows in tables.items():
        (folder / name).write_text(as_csv(rows))


def write_project(program, folder, web):
    """Returns what the release said."""

    def command(*arguments):
        proxy = {"http_proxy": web.origin, "https_proxy": web.origin, "no_proxy": ""}
        environment = os.environ | proxy | {"PREFECT_SERVER_ANALYTICS_ENABLED": "false"}
        return subprocess.check_output([program, *arguments], cwd=folder / "project", env=environment, text=True)

    write_inputs(folder)
    command("spam", "train", "../training-hosts.csv")
    command("edits", "train", "../training-edits.csv")
    command("edits", "score", "../seen.csv")
    for night in (1, 2):
        web.update(pages_of(night) | ({GONE: Reply("", 410)} if night == 2 else {}))
        command("run")
    (folder / "web.json").write_text(json.dumps({"pages": pages_of(2), "gone": [GONE]}))
    archive(folder)
    return {
        "queries": [
            {"name": name, "sql": sql, "rows": json.loads(command("sql", f"{sql} ORDER BY ALL", "--format", "json"))}
            for name, sql in QUERIES.items()
        ],
        "spam score": command("spam", "score", "../hosts.csv"),
        "edits score": command("edits", "score", "../edits.csv"),
    }


def without_this_machine(member):
    if member.name.endswith((".lock", "report.html")):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def archive(folder):
    with tarfile.open(folder / "archive", "w:xz") as file:
        for name in ("project", "web.json", "edits.csv", "hosts.csv"):
            file.add(folder / name, name, filter=without_this_machine)


def write_spam_models(program, folder, archive):
    """With this table and seed, the ensemble uses each of its four algorithms."""
    (folder / "training.csv").write_text(as_csv(host_features(range(45), gap=1)))
    (folder / "hosts.csv").write_text(as_csv(host_features(range(100, 120))))
    with tarfile.open(archive, "w:xz") as file:
        for method in ("gp", "gp-ensemble"):
            spam, model = [program, "spam"], ["--model-file", f"{method}.model"]
            subprocess.check_call(
                [*spam, "train", "training.csv", "--model", method, "--seed", "0", *model], cwd=folder
            )
            subprocess.check_call([*spam, "score", "hosts.csv", "--output", f"{method}.csv", *model], cwd=folder)
            for name in (f"{method}.model", f"{method}.csv"):
                file.add(folder / name, name, filter=without_this_machine)


def markup_pages():
    menu = "<nav><a href='/'>Home</a> <a href='/code'>Code</a></nav>"
    posts = "".join(f"<div class='post'><p>{prose(number, 50)}</p></div>" for number in range(4))
    extras = {
        "code": "<pre>if warm:\n    rise()</pre><p>10<sup>6</sup> sour&shy;dough cells</p>",
        "table": "<table><tr><th>Flour<th>Water<th>Salt<tr><td>Rye<td><td>2 g<tr><td>Wheat<td>3 dl<td>1 g</table>",
        "comments": f"<div class='share-bar'>Share this</div><div class='comments'><h2>4 comments</h2>{posts}</div>",
    }
    pages = {name: page(name, text=prose(name, 120), extra=menu + extra) for name, extra in extras.items()}
    pages["thread"] = f"<title>Thread</title>{menu}<div id='app'></div><noscript>{posts}</noscript>"
    pages["late"] = f"<title>Late</title>{menu}<div style='visibility:hidden'><h1>Late</h1>{prose('late', 300)}</div>"
    pages["report"] = pdf(lines([prose(("report", number), 9) for number in range(9)])).decode()
    pages["scan"] = pdf(PICTURE).decode()
    return {f"http://a.example/{name}": html for name, html in (pages | {"": page("Home", *pages)}).items()}


def write_markup_projects(program, folder, web, archive):
    web.update(pages := markup_pages())
    (folder / "markup.json").write_text(json.dumps(pages))
    write_warc(folder / "pages.warc", pages)
    environment = os.environ | {"http_proxy": web.origin, "https_proxy": web.origin, "no_proxy": ""}
    with tarfile.open(archive, "w:xz") as file:
        for name, flags in (("crawled", []), ("archived", ["--warc", "../pages.warc"])):
            (folder / name).mkdir()
            (folder / name / "crawl-classify.toml").write_text(SETTINGS)
            if not flags:
                (folder / name / "seeds.csv").write_text("http://a.example/")
            subprocess.check_call([program, "run", *flags], cwd=folder / name, env=environment)
        for name in ("crawled", "archived", "markup.json"):
            file.add(folder / name, name, filter=without_this_machine)


if __name__ == "__main__":
    program, name = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch, closing(Web()) as web:
        said = write_project(Path(program).absolute(), Path(scratch), web)
        Path(__file__).with_name(f"{name}.tar.xz").write_bytes(Path(scratch, "archive").read_bytes())
        write_spam_models(
            Path(program).absolute(), Path(scratch), Path(__file__).with_name(f"{name}-spam-models.tar.xz")
        )
        write_markup_projects(
            Path(program).absolute(), Path(scratch), web, Path(__file__).with_name(f"{name}-markup.tar.xz")
        )
    Path(__file__).with_name(f"{name}.json").write_text(json.dumps(said).replace("}, {", "},\n{") + "\n")
