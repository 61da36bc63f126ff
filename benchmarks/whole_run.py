"""A whole first run with every stage on, against an expert's stack and the stock stack, on a web from docs_web.py."""

import argparse
import sys
from pathlib import Path

from harness import Cost, docs_seeds, measured, new_project, proxied, query, run, stage_seconds, warm_up, web_of

_PEERS = {"expert": "expert_stack.py", "stock": "stock_stack.py"}


def first_run(stack: str, seeds: list[str]) -> tuple[Cost, int]:
    """The cost, and the number of pages."""
    with new_project(seeds) as project:
        if stack in _PEERS:
            peer = Path(__file__).with_name(_PEERS[stack])
            cost = measured(sys.executable, peer, project / "seeds.csv", project / "results.duckdb")
        else:
            cost = run(project)
        return cost, query(project, "SELECT count(*) FROM pages")[0][0]


def compare(stacks: list[str], seeds: list[str], repeats: int) -> None:
    """The stacks take turns, so that a change in the machine's speed affects them alike."""
    rounds = [[first_run(stack, seeds) for stack in stacks] for _ in range(repeats)]
    rates = {}
    for stack, runs in zip(stacks, zip(*rounds, strict=True), strict=True):
        cost, pages = sorted(runs, key=lambda one: one[0].wall_s)[repeats // 2]
        rates[stack] = pages / cost.wall_s
        every_s = ", ".join(f"{one.wall_s:.1f}" for one, _ in runs)
        print(
            f"{stack}, {len(seeds) - 1:,} seeds: {pages:,} pages in {cost.wall_s:.1f} s (the median of {every_s}), "
            f"{rates[stack]:.0f} pages/s, {1000 * cost.cpu_s / pages:.2f} CPU ms a page, peak {cost.peak_gb:.2f} GB"
        )
        if stages := stage_seconds(cost):
            print(f"  {stages}")
    for peer in _PEERS:
        if peer in rates and "ours" in rates:
            print(f"ours against the {peer} stack: {rates['ours'] / rates[peer]:.2f} times")
    sys.stdout.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs_web", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[8, 3000], help="a comparison for each number of seeds")
    parser.add_argument(
        "--stacks",
        nargs="+",
        choices=["ours", *_PEERS],
        default=["ours", "expert"],
        help="the stock stack takes 5 minutes for 8 seeds, and half an hour for 3,000",
    )
    parser.add_argument("--repeats", type=int, default=3, help="the run with the median time is reported")
    arguments = parser.parse_args()
    if "ours" in arguments.stacks:
        warm_up()
    with proxied(web_of(arguments.docs_web)):
        for seeds in arguments.seeds:
            compare(arguments.stacks, docs_seeds(arguments.docs_web, seeds), arguments.repeats)


if __name__ == "__main__":
    main()
