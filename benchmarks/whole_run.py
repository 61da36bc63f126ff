"""A whole first run with every stage on, against the stock stack, on a web from docs_web.py."""

import argparse
import sys
from pathlib import Path

from harness import docs_seeds, measured, new_project, proxied, query, run, stage_seconds, warm_up, web_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs_web", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[3000, 8], help="a run for each number of seeds")
    parser.add_argument("--stock-seeds", type=int, default=8, help="the stock stack takes half an hour for 3,000")
    arguments = parser.parse_args()
    warm_up()
    with proxied(web_of(arguments.docs_web)):
        rates = {}
        for seeds in arguments.seeds:
            with new_project(docs_seeds(arguments.docs_web, seeds)) as project:
                cost = run(project)
                ((pages,),) = query(project, "SELECT count(*) FROM pages")
            rates[seeds] = pages / cost.wall_s
            print(
                f"crawl-classify, {seeds:,} seeds: {pages:,} pages in {cost.wall_s:.1f} s, {rates[seeds]:.0f} pages/s, "
                f"{1000 * cost.wall_s / pages:.2f} ms a page, {cost.cpu_s:.0f} s of CPU, peak {cost.peak_gb:.2f} GB\n"
                f"  {stage_seconds(cost)}",
                flush=True,
            )
        if not arguments.stock_seeds:
            return
        with new_project(docs_seeds(arguments.docs_web, arguments.stock_seeds)) as project:
            stock = Path(__file__).with_name("stock_stack.py")
            cost = measured(sys.executable, stock, project / "seeds.csv", project / "results.duckdb")
            ((pages,),) = query(project, "SELECT count(*) FROM pages")
    rate = pages / cost.wall_s
    print(
        f"stock stack, {arguments.stock_seeds:,} seeds: {pages:,} pages in {cost.wall_s:.1f} s, {rate:.1f} pages/s, "
        f"peak {cost.peak_gb:.2f} GB"
    )
    for seeds, ours in rates.items():
        print(f"ratio with {seeds:,} seeds: {ours / rate:.1f}")


if __name__ == "__main__":
    main()
