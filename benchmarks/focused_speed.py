"""The time of a whole run with a focused crawl, against one with a breadth-first crawl of as many pages."""

import argparse
from pathlib import Path

import generated
from harness import REPLAY_SETTINGS, docs_seeds, new_project, proxied, query, run, stage_seconds, web_of
from replay import Reply, Web


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs_web", type=Path, nargs="?", help="as docs_web.py made it; without it, a generated web")
    parser.add_argument("--pages", type=int, default=10_000)
    arguments = parser.parse_args()
    if arguments.docs_web:
        web, seeds = web_of(arguments.docs_web), docs_seeds(arguments.docs_web, 24)
    else:
        web = Web({url: Reply(body) for url, body in generated.pages(2 * arguments.pages)})
        # Its links stay within a subject, so each needs seeds.
        seeds = generated.labels(2 * arguments.pages, each=2)
    costs = {}
    with proxied(web):
        for strategy in ("breadth", "focused"):
            settings = f'{REPLAY_SETTINGS}strategy = "{strategy}"\nhops = 20\nmax_pages = {arguments.pages}\n'
            with new_project(seeds, settings + 'scope = "seed-sites"\n' * bool(arguments.docs_web)) as project:
                cost = costs[strategy] = run(project)
                ((pages, characters),) = query(project, "SELECT count(*), sum(length(text)) FROM pages")
            print(f"{strategy}: {pages:,} pages, {characters / 1e6:.0f} MB of text", end=", ")
            print(f"{cost.wall_s:.1f} s, {cost.cpu_s:.1f} CPU s, {cost.peak_gb:.2f} GB; {stage_seconds(cost)}")
    breadth, focused = costs.values()
    print(
        f"focused / breadth: {focused.wall_s / breadth.wall_s:.2f} in time, {focused.cpu_s / breadth.cpu_s:.2f} in CPU"
    )


if __name__ == "__main__":
    main()
