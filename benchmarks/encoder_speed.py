"""What an encoder adds to a first run and to a later one, through the installed command.

Usage: python benchmarks/encoder_speed.py DATA/german/pages.warc.gz [MODEL ...]
"""

import sys
from pathlib import Path

from harness import COMMAND, measured, new_project, query

from crawl_classify.features.encoder.model_files import find_model


def main(archive: Path, models: list[str]) -> None:
    print("| Encoder | First run | CPU a page | Peak memory | Later run |\n|---|---|---|---|---|")
    for model in ["", *models]:
        if model:
            find_model(model, Path.cwd())  # The download is not timed.
        with new_project(settings=f'[topics]\nencoder = "{model}"\n') as project:
            first = measured(COMMAND, "run", "--warc", archive, cwd=project)
            later = measured(COMMAND, "run", "--warc", archive, cwd=project)
            ((pages,),) = query(project, "SELECT count(*) FROM pages")
        print(
            f"| {model or 'None'} | {first.wall_s:.1f} s | {1000 * first.cpu_s / pages:.0f} ms "
            f"| {first.peak_gb:.2f} GB | {later.wall_s:.1f} s |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or ["Xenova/all-MiniLM-L6-v2"])
