"""The speed of `classify`, and how well it agrees with a run, on Wikispeedia with five labels a topic.

Some pages are left out of the first run and lose their links. They are classified, and then join a second run.
"""

import argparse
import csv
import random
import subprocess
import time
from pathlib import Path
from statistics import median

import numpy as np
from archives import UTF8_HTML, read_responses, write_responses
from harness import COMMAND, new_project, query, run

from crawl_classify.api import Project

LEFT_OUT, LABELS_A_TOPIC = 300, 5
VERDICTS = "FROM results JOIN page_topics t USING (url) SELECT url, t.topic, best_topic, cluster_name, confidence"


def write_archive(path: Path, pages: dict[str, bytes]) -> Path:
    return write_responses(path, ((url, UTF8_HTML, body) for url, body in pages.items()))


def write_labels(project: Path, rows: list[dict[str, str]]) -> None:
    topics = {row["label"] for row in rows} - {""}
    chosen = [row for topic in sorted(topics) for row in [r for r in rows if r["label"] == topic][:LABELS_A_TOPIC]]
    (project / "labels").mkdir()
    lines = ["url,label", *(f'"{row["url"]}",{row["label"]}' for row in chosen)]
    (project / "labels" / "topics.csv").write_text("\n".join(lines))


def seconds(work, *arguments, **options) -> float:
    started_at = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started_at


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    pages = {url: body for url, _, body in read_responses(data / "wikispeedia" / "pages.warc.gz")}
    rows = list(csv.DictReader((data / "wikispeedia" / "labels.csv").open(encoding="utf-8")))
    random.Random(0).shuffle(rows)
    # At other addresses, so that no link leads to them either.
    new = {
        f"{row['url'].rpartition('/')[0]}/{number}": pages.pop(row["url"]).replace(b"href=", b"title=")
        for number, row in enumerate(rows[:LEFT_OUT])
    }
    with new_project() as project:
        write_labels(project, rows[LEFT_OUT:])
        run(project, "--warc", write_archive(project / "pages.warc", pages))
        (project / "page.html").write_bytes(next(iter(new.values())))
        command = [COMMAND, "classify", project / "page.html", "--project", project]
        cold = median(seconds(subprocess.run, command, check=True, capture_output=True) for _ in range(5))
        print(f"One file, from a cold start: {cold:.2f} s")
        modern = [body for _, _, body in read_responses(data / "modern" / "pages.warc.gz")]
        for name, bodies in (("Wikispeedia", [body + b" " for body in pages.values()]), ("modern", modern)):
            rate = len(bodies) / seconds(Project(project).classify, bodies)
            print(f"From Python, {len(bodies):,} pages of {name}: {rate:.0f} a second")

        found = Project(project).classify(new.items())
        run(project, "--warc", write_archive(project / "pages.warc", pages | new))
        published = {url: verdict for url, *verdict in query(project, VERDICTS)}
        verdicts = [published[url] for url in new]
        for place, name in enumerate(("topic", "best_topic", "cluster_name")):
            same = [getattr(row, name) == verdict[place] for row, verdict in zip(found, verdicts, strict=True)]
            print(f"The same {name} as the run: {sum(same)} of {len(same)}")
        gaps = np.abs([row.confidence - verdict[-1] for row, verdict in zip(found, verdicts, strict=True)])
        print(f"Confidence differs by {gaps.mean():.3f} on average, and by {gaps.max():.3f} at most")


if __name__ == "__main__":
    main()
