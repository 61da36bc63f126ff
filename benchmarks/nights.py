"""Nights on which 2% of a web from docs_web.py changes: cost, disk, and whether the changes are the true ones.

After the last night it times --no-crawl, with nothing new. Each share is of the first night's seconds.
"""

import argparse
import random
import re
from pathlib import Path
from urllib.parse import unquote

from harness import Cost, docs_seeds, new_project, proxied, query, run, stage_seconds, warm_up
from replay import Reply, Web


class CountingWeb(Web):
    sent_bytes = 0

    def served(self, url: str, status: int) -> None:
        self.sent_bytes += 100 + (len(body_of(self.reply(url))) if status == 200 else 0)


def body_of(reply: Reply) -> bytes:
    return reply.body.read_bytes() if isinstance(reply.body, Path) else reply.body


def alter(web: Web, project: Path, night: int) -> tuple[dict[str, str], dict[str, Reply]]:
    """Edits 2% of the pages, removes three, and takes ten down. Returns the true changes, and what was taken down."""
    draw = random.Random(night)
    rows = query(project, "SELECT url, hop FROM pages WHERE quality = 'ok' ORDER BY url")
    pages = [(url, hop) for url, hop in rows if unquote(url) in web and unquote(url) + "index.html" not in web]
    # A page that also answers under its folder's address would change twice.
    pages = [(url, hop) for url, hop in pages if not url.endswith("/index.html")]
    draw.shuffle(pages)
    edited, rest = pages[: len(rows) // 50], pages[len(rows) // 50 :]
    for url, _ in edited:
        words = " ".join(
            draw.choices(["river", "stone", "window", "garden", "letter", "paper", "bridge", "cloud"], k=14)
        )
        body = body_of(web[unquote(url)])
        end = match.start() if (match := re.search(rb"(?i)</body>", body)) else len(body)
        web[unquote(url)] = Reply(body[:end] + f"<p>{words}.</p>".encode() + body[end:])
    removed = [url for url, hop in rest if hop == 2][:3]
    down = {unquote(url): web[unquote(url)] for url, _ in rest[-10:]}
    web.update({unquote(url): Reply(status=410) for url in removed} | {url: Reply(status=403) for url in down})
    return {url: "changed" for url, _ in edited} | dict.fromkeys(removed, "gone"), down


def times(cost: Cost, first: Cost) -> str:
    return f"{cost.wall_s:9.1f}{cost.wall_s / first.wall_s:7.0%}{cost.cpu_s:7.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs_web", type=Path)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--nights", type=int, default=30)
    arguments, web = parser.parse_args(), CountingWeb()
    web.add(arguments.docs_web)
    warm_up()
    print("night  pages  seconds  share  CPU s  MB sent  MB on disk  true changes  wrong")
    with proxied(web), new_project(docs_seeds(arguments.docs_web, arguments.seeds)) as project:
        costs = []
        for night in range(1, arguments.nights + 1):
            expected, down = alter(web, project, night) if night > 1 else ({}, {})
            web.sent_bytes = 0
            costs.append(cost := run(project))
            web.update(down)
            found = dict(query(project, f"SELECT url, change FROM page_changes WHERE run_id = {night} AND run_id > 1"))
            ((pages,),) = query(project, "SELECT count(*) FROM pages")
            wrong = sorted(found.items() ^ expected.items())
            disk = sum(path.lstat().st_size for path in project.rglob("*"))
            print(
                f"{night:5}{pages:7,}{times(cost, costs[0])}"
                f"{web.sent_bytes / 1e6:9.1f}{disk / 1e6:12.0f}{len(expected):14}{len(wrong):7}"
                f"  {stage_seconds(cost)}",
                *wrong[:3],
                flush=True,
            )
        cost = run(project, "--no-crawl")
        print(f"{'--no-crawl':12}{times(cost, costs[0])}{'':44}{stage_seconds(cost)}")


if __name__ == "__main__":
    main()
