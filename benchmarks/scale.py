"""Generated pages through --warc, with every stage on: time and memory as the number grows."""

import argparse

import generated
from harness import new_project, run, stage_seconds, warm_up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[45_000, 450_000])
    counts = parser.parse_args().pages
    warm_up()
    for count in counts:
        with new_project() as project:
            (project / "topics.csv").write_text("\n".join(generated.labels(count)))
            archive = generated.write_warc(project / "pages.warc", count)
            cost = run(project, "--warc", archive, "--labels", project / "topics.csv")
        print(
            f"{count:,} pages: {cost.wall_s:.0f} s, {1000 * cost.wall_s / count:.2f} ms a page, "
            f"{cost.cpu_s:.0f} s of CPU, peak {cost.peak_gb:.2f} GB\n  {stage_seconds(cost)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
