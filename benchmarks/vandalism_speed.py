"""`edits score` on two histories, against mwxml plus difflib finding the differences alone.

python benchmarks/vandalism_speed.py DATA [ROUNDS]

One history is a real article's 1 GB, and the other is made up of many short pages. Each figure is the median of three
rounds, in which the two sides take turns. It takes under two minutes.

difflib can be asked for more or less, so there are three peers. The last would take far too long, and is timed on
every 100th revision. The peers use one core, and their start-up is not counted.
"""

import gzip
import lzma
import os
import sys
import tempfile
from difflib import SequenceMatcher
from itertools import count
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import pan
from harness import COMMAND, Cost, measured
from vandalism_history import write_history

SAMPLED_EVERY = 100
SHORT_PAGES = 5_000


def ours(path: Path) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return measured(COMMAND, "edits", "score", path, "--output", f"{folder}/scores.csv", "--project", folder)


def peers(export: Any) -> dict[str, float]:
    import mwxml

    lines_s = words_s = whole_s = 0.0
    start, numbers = perf_counter(), count(1)
    for page in mwxml.Dump.from_file(export):
        old_text, old = "", []
        for revision in page:
            marks, new_text = [perf_counter()], revision.text or ""
            new = new_text.splitlines()
            steps = SequenceMatcher(None, old, new).get_opcodes()
            marks.append(perf_counter())
            for kind, i, j, k, m in steps:
                if kind == "replace":
                    SequenceMatcher(None, " ".join(old[i:j]).split(), " ".join(new[k:m]).split()).get_opcodes()
            marks.append(perf_counter())
            if next(numbers) % SAMPLED_EVERY == 0:
                SequenceMatcher(None, old_text.split(), new_text.split()).get_opcodes()
            lines_s, words_s = lines_s + marks[1] - marks[0], words_s + marks[2] - marks[1]
            whole_s += perf_counter() - marks[2]
            old_text, old = new_text, new
    reading_s = perf_counter() - start - lines_s - words_s - whole_s
    return {
        "changed lines only": reading_s + lines_s,
        "changed lines, then the words in them": reading_s + lines_s + words_s,
        "words of the whole texts (estimated)": reading_s + whole_s * SAMPLED_EVERY,
    }


def compare(path: Path, rounds: int) -> None:
    costs, timings = [], []
    for _ in range(rounds):
        costs.append(ours(path))
        with (gzip.open if path.suffix == ".gz" else lzma.open)(path) as export:
            timings.append(peers(export))
    wall_s, cpu_s, peak_gb = (median(getattr(cost, name) for cost in costs) for name in ("wall_s", "cpu_s", "peak_gb"))
    print(f"\n{path.name}: {costs[0].output.strip()}")
    print(f"{wall_s:.2f} s ({cpu_s:.1f} s of processor time, {os.cpu_count()} cores), {peak_gb:.2f} GB\n")
    print("| mwxml and difflib find | Seconds | Times ours |\n|---|---|---|")
    for name in timings[0]:
        seconds = median(timing[name] for timing in timings)
        print(f"| {name} | {seconds:.1f} | {seconds / wall_s:.1f} |")


def main(data: Path, rounds: int = 3) -> None:
    compare(pan.history_file(data), rounds)
    with tempfile.TemporaryDirectory() as folder:
        compare(write_history(Path(folder, "short-pages.xml.gz"), data, SHORT_PAGES), rounds)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
