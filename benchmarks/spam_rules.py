"""What the rules flag with no labels, through the installed command: few honest hosts, and how much spam.

python benchmarks/spam_rules.py DATA [--sets modern spam-pages]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = Path(sys.executable).with_name("crawl-classify")
SETS = ("webkb", "wikispeedia", "cora", "modern", "spam-pages")
COUNTS = """
SELECT count(*) AS hosts, count(*) FILTER (is_spam) AS flagged,
    (SELECT count(*) FROM review_queue WHERE kind = 'spam') AS queued,
    (SELECT count(*) FROM results) AS pages,
    (SELECT count(*) FROM results WHERE spam_score >= 0.5) AS spam_pages,
    (SELECT count(*) FROM results WHERE NOT keep) AS not_kept
FROM host_spam
"""


def command(*arguments: object) -> str:
    return subprocess.run([COMMAND, *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    arguments = parser.parse_args()
    print(
        "| Pages | Hosts | Flagged | In the review queue | Spam pages | Not kept, for any reason |\n" + "|---" * 6 + "|"
    )
    for name in arguments.sets:
        with tempfile.TemporaryDirectory() as project:
            command("run", "--warc", arguments.data / name / "pages.warc.gz", "--project", project)
            (n,) = json.loads(command("sql", COUNTS, "--format", "json", "--project", project))
        flagged = f"{n['flagged']} ({n['flagged'] / n['hosts']:.1%})"
        pages = " | ".join(f"{n[kind]:,} of {n['pages']:,}" for kind in ("spam_pages", "not_kept"))
        print(f"| {name} | {n['hosts']} | {flagged} | {n['queued']} | {pages} |", flush=True)


if __name__ == "__main__":
    main()
