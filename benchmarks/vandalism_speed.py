"""`edits score` on a 1 GB history, against mwxml plus difflib finding the differences alone.

python benchmarks/vandalism_speed.py DATA

difflib can be asked for more or less, so there are three peers. The last would take far too long, and is timed on
every 100th revision.
"""

import lzma
import os
import subprocess
import sys
import tempfile
from difflib import SequenceMatcher
from pathlib import Path
from time import perf_counter
from typing import IO

import pan

SAMPLED_EVERY = 100


def ours(path: Path) -> tuple[float, float, float]:
    """Wall seconds, processor seconds and peak megabytes."""
    # A child's peak memory starts from its parent's, so the measuring is done by a bare interpreter.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN); print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    with tempfile.TemporaryDirectory() as folder:
        command = [pan.COMMAND, "edits", "score", path, "--output", f"{folder}/scores.csv", "--project", folder]
        start = perf_counter()
        cpu_s, peak = subprocess.check_output([sys.executable, "-c", measure, *command]).split()
        return perf_counter() - start, float(cpu_s), int(peak) / (2**20 if sys.platform == "darwin" else 2**10)


def peers(export: IO[bytes]) -> dict[str, float]:
    import mwxml

    lines_s = words_s = whole_s = 0.0
    start = perf_counter()
    for page in mwxml.Dump.from_file(export):
        old_text, old = "", []
        for number, revision in enumerate(page, 1):
            marks, new_text = [perf_counter()], revision.text or ""
            new = new_text.splitlines()
            steps = SequenceMatcher(None, old, new).get_opcodes()
            marks.append(perf_counter())
            for kind, i, j, k, m in steps:
                if kind == "replace":
                    SequenceMatcher(None, " ".join(old[i:j]).split(), " ".join(new[k:m]).split()).get_opcodes()
            marks.append(perf_counter())
            if number % SAMPLED_EVERY == 0:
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


def main(data: Path) -> None:
    wall_s, cpu_s, peak_mb = ours(pan.history_file(data))
    print(f"edits score: {wall_s:.1f} s ({cpu_s:.1f} s of processor time, {os.cpu_count()} cores), {peak_mb:.0f} MB\n")
    print("| mwxml and difflib find | Seconds | Times ours |\n|---|---|---|")
    with lzma.open(pan.history_file(data)) as export:
        timings = peers(export)
    for name, seconds in timings.items():
        print(f"| {name} | {seconds:.1f} | {seconds / wall_s:.1f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
