"""kill -9 at seeded, random moments of a first or a second night, each followed by a run."""

import argparse
import random
import shutil
import subprocess
import time
from pathlib import Path

import generated
from harness import COMMAND, new_project, proxied, query, run, warm_up
from replay import Reply, Web

_PAGES = 600
_COMPARED = (
    "SELECT url, hop, title, text, main_text, duplicate_of FROM pages ORDER BY ALL",
    "FROM links ORDER BY ALL",
    # A kill after publishing leaves a whole run, and the one that follows it rightly finds nothing.
    "SELECT url, change, inserted_text, removed_text FROM page_changes ORDER BY ALL",
)


def web_on(night: int) -> dict[str, Reply]:
    replies = {url: Reply(body, delay_s=0.02) for url, body in generated.pages(_PAGES, words=120, links=6)}
    if night > 1:
        chosen = random.Random(0).sample(sorted(replies), 40)
        replies |= {url: Reply(replies[url].body + b"<p>Added by night.</p>") for url in chosen[:30]}
        replies |= {url: Reply(status=410) for url in chosen[30:]}
    return replies


def state_of(project: Path) -> list[object]:
    return [query(project, sql) for sql in _COMPARED]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    kills, draw, web, same = parser.parse_args().kills, random.Random(0), Web(), 0
    warm_up()
    with proxied(web), new_project(generated.labels(_PAGES)) as clean, new_project() as scratch:
        for night in (1, 2):
            web.update(web_on(night))
            before = shutil.copytree(clean, scratch / f"before{night}", symlinks=True)
            earlier = state_of(clean) if night > 1 else None
            took_s, expected = run(clean).wall_s, state_of(clean)
            for _ in range((kills + night - 1) // 2):
                project = shutil.copytree(before, scratch / "killed", symlinks=True)
                with subprocess.Popen([COMMAND, "run", "--project", project], stderr=subprocess.DEVNULL) as process:
                    time.sleep(draw.uniform(0, took_s))
                    process.kill()
                is_whole = (state_of(project) if (project / "results.duckdb").exists() else None) in (earlier, expected)
                run(project)
                same += is_whole and state_of(project) == expected
                shutil.rmtree(project)
    print(f"{same} of {kills} kills left whole results, and then the same pages, links and changes as no kill")


if __name__ == "__main__":
    main()
