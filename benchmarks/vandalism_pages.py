"""Vandalism in crawled pages, through two nights of the installed command.

python benchmarks/vandalism_pages.py DATA [--split train]

Real insertions from PAN-WVC-10 go into Wikispeedia pages, as do blankings, hidden links and scripts. Real pages of
today's web show the false alarms: each gains paragraphs of its own that the first night lacked. Develop with
`--split train`, which also takes other pages.
"""

import argparse
import csv
import difflib
import html
import io
import random
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pan
from archives import UTF8_HTML, read_responses, write_responses
from harness import COMMAND
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

PARAGRAPH = re.compile(r"<p\b[^>]*>.{80,}?</p>", re.S)
ATTACKS = 50
HIDING = ('style="display:none"', 'style="position:absolute;left:-9999px"', 'style="font-size:0"', "hidden")
REDESIGN = (
    '<script src="https://cdn.themes.example/app.js"></script><nav class="drawer" hidden>'
    '<a href="/v2/news">Latest news</a> <a href="/v2/about">About us</a> '
    '<a href="/v2/help">Help desk</a> <a href="https://shop.example/">Our shop</a></nav>'
)


class Case(NamedTuple):
    kind: str
    old: str
    new: str
    text: str = ""
    weight: float = 1


def pages(archive: Path) -> dict[str, str]:
    return {url: body.decode(errors="replace") for url, _, body in read_responses(archive)}


def insertions(data: Path, split: str) -> Iterator[tuple[str, bool, float]]:
    for edit in pan.edits(data, split).to_pylist():
        old, new = edit["old_text"].split(), edit["new_text"].split()
        steps = difflib.SequenceMatcher(None, old, new).get_opcodes()
        if words := [word for kind, _, _, start, end in steps if kind != "equal" for word in new[start:end]]:
            yield " ".join(words), edit["label"], edit["weight"]


def wiki_cases(data: Path, split: str, draw: random.Random) -> dict[str, Case]:
    articles = [item for item in pages(data / "wikispeedia" / "pages.warc.gz").items() if PARAGRAPH.search(item[1])]
    draw.shuffle(articles)
    cases = {}
    for text, is_vandalism, weight in insertions(data, split):
        url, old = articles.pop()
        end = draw.choice(list(PARAGRAPH.finditer(old))).end() - len("</p>")
        new = old[:end] + draw.choice((" ", "</p><p>")) + html.escape(text) + old[end:]
        cases[url] = Case("vandal insertion" if is_vandalism else "regular insertion", old, new, text, weight)
    for number in range(ATTACKS):
        link = f'<div {HIDING[number % len(HIDING)]}><a href="http://offer{number}.example/">offer</a></div>'
        for kind, pattern, replacement in (
            ("page blanked", r"(?s)<body.*</body>", "<body></body>"),
            ("page blanked but for its heading", r"(?s)</h1>.*</body>", "</h1></body>"),
            ("hidden link", "</body>", link + "</body>"),
            ("script from a new host", "</body>", f'<script src="//stats{number}.example/s.js"></script></body>'),
        ):
            url, old = articles.pop()
            cases[url] = Case(kind, old, re.sub(pattern, replacement, old))
    return cases


def modern_cases(data: Path, split: str, draw: random.Random) -> dict[str, Case]:
    cases = {}
    for url, new in list(pages(data / "modern" / "pages.warc.gz").items())[split == "test" :: 2]:
        if len(found := list(PARAGRAPH.finditer(new))) >= 4:
            many = draw.random() < 0.5
            old = new
            for paragraph in draw.sample(found, len(found) // 2 if many else 1):
                old = old.replace(paragraph[0], "")
            cases[url] = Case(f"modern page gains {'half its paragraphs' if many else 'a paragraph'}", old, new)
    return cases


def redesign_cases(data: Path, split: str) -> dict[str, Case]:
    """The same real pages, with other class names, a script from a new host and a folded menu."""
    cases = {}
    for url, old in list(pages(data / "articles" / "pages.warc.gz").items())[split == "test" :: 2]:
        new = re.sub(r'class="([^"]*)"', lambda found: f'class="{found[1].replace("-", "_")} v2"', old)
        cases[url] = Case("real page is redesigned", old, new.replace("</body>", f"{REDESIGN}</body>"))
    return cases


def scores_after_two_nights(cases: dict[str, Case], folder: Path) -> dict[str, float]:
    for side in ("old", "new"):
        night = ((url, UTF8_HTML, getattr(case, side).encode()) for url, case in cases.items())
        write_responses(folder / "night.warc", night)
        subprocess.run([COMMAND, "run", "--warc", folder / "night.warc", "--project", folder], check=True)
    query = (
        "SELECT fetches.url, vandalism_score FROM page_changes JOIN fetches ON final_url = page_changes.url "
        "WHERE change = 'changed'"
    )
    rows = subprocess.check_output([COMMAND, "sql", query, "--format", "csv", "--project", folder], text=True)
    return {row["url"]: float(row["vandalism_score"]) for row in csv.DictReader(io.StringIO(rows))}


def main(data: Path, split: str) -> None:
    draw = random.Random(split)
    cases = wiki_cases(data, split, draw) | modern_cases(data, split, draw) | redesign_cases(data, split)
    with tempfile.TemporaryDirectory() as folder:
        found = scores_after_two_nights(cases, Path(folder))
    kinds = np.array([case.kind for case in cases.values()])
    scores, seen = np.array([found.get(url, 0) for url in cases]), np.array([url in found for url in cases])
    print("| Change | Pages | Seen as changed | Flagged |\n|---|---|---|---|")
    for kind in dict.fromkeys(kinds):
        own = kinds == kind
        print(f"| {kind} | {own.sum()} | {seen[own].sum()} | {(scores[own] >= 0.5).sum()} |")

    inserted = np.char.endswith(kinds, "insertion")
    texts, labels, _ = zip(*insertions(data, "train"), strict=True)
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), min_df=2, sublinear_tf=True, lowercase=False)
    peer = make_pipeline(grams, LogisticRegression(C=5, max_iter=1000)).fit(texts, labels)
    peer_scores = peer.decision_function([case.text for case in cases.values() if case.text])
    print("\n| On the insertions | ROC-AUC |\n|---|---|")
    for name, values in (("crawl-classify", scores[inserted]), ("Character n-grams, given the bare text", peer_scores)):
        print(f"| {name} | {roc_auc_score(kinds[inserted] == 'vandal insertion', values):.3f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    main(**vars(parser.parse_args()))
