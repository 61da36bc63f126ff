"""Search: its ranking on Cranfield beside bm25s, and its speed and disk on a finished project.

python benchmarks/search.py quality DATA [--half development]
python benchmarks/search.py speed PROJECT    (the project is only read)
"""

import argparse
import gzip
import json
import resource
import subprocess
import time
from pathlib import Path

import duckdb
import numpy as np
from harness import COMMAND, new_project, query, run

HALVES = {"development": slice(0, None, 2), "held-out": slice(1, None, 2), "all": slice(None)}
DISCOUNTS = 1 / np.log2(np.arange(2, 12))
QUERIES = [
    "mutex",
    "the",
    "hash map iterator",
    "Pakete übersetzen",
    "パッケージ管理",
    "configure a virtual host",
    "type function return value",
    "how do I read a file line by line in python",
]
INDEX_BYTES = """
    SELECT (count(DISTINCT block_id) + sum(len(additional_block_ids)))
        * (SELECT max(block_size) FROM pragma_database_size())
    FROM ({}) WHERE block_id >= 0
"""


def ndcg(urls, relevant):
    gains = [discount for url, discount in zip(urls, DISCOUNTS, strict=False) if url in relevant]
    return sum(gains) / DISCOUNTS[: len(relevant)].sum()


def by_bm25s(pages, queries):
    import bm25s
    import Stemmer

    def tokens(texts):
        return bm25s.tokenize(texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)

    index = bm25s.BM25()
    index.index(tokens([text for _, text in pages]), show_progress=False)
    found, _ = index.retrieve(tokens(queries), k=10, show_progress=False)
    return [[pages[number][0] for number in numbers] for numbers in found]


def quality(data, halves):
    with gzip.open(data / "cranfield" / "queries.jsonl.gz") as lines:
        cases = list(map(json.loads, lines))
    with new_project() as project:
        run(project, "--warc", data / "cranfield" / "pages.warc.gz")
        pages = query(project, "SELECT url, title || ' ' || main_text FROM pages ORDER BY url")
        with duckdb.connect(project / "results.duckdb", read_only=True) as results:

            def ranked(sql, queries):
                return [[url for (url,) in results.execute(sql, [words]).fetchall()] for words in queries]

            first_pass = "internal.search_matches(?) JOIN internal.search_pages USING (page) ORDER BY bm25 DESC, url"
            methods = {
                "search": lambda queries: ranked("SELECT url FROM search(?) LIMIT 10", queries),
                "its first pass alone": lambda queries: ranked(f"SELECT url FROM {first_pass} LIMIT 10", queries),
                "bm25s": lambda queries: by_bm25s(pages, queries),
            }
            for half in halves:
                own, scores = cases[HALVES[half]], {}
                for name, method in methods.items():
                    found = method([case["query"] for case in own])
                    scores[name] = np.array(
                        [ndcg(urls, case["relevant"]) for urls, case in zip(found, own, strict=True)]
                    )
                    print(f"{half}, {len(own)} queries: {name} {scores[name].mean():.3f}")
                gain = scores["search"] - scores["bm25s"]
                print(f"{half}: gain {gain.mean():.3f}, standard error {gain.std(ddof=1) / len(gain) ** 0.5:.3f}")


def cpu_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def seconds(work):
    """Of wall time, and of processor time."""
    started_at, before = time.perf_counter(), cpu_seconds()
    work()
    return time.perf_counter() - started_at, cpu_seconds() - before


def speed(project):
    def in_new_connection(macro, argument):
        with duckdb.connect(project / "results.duckdb", read_only=True) as results:
            return seconds(lambda: results.execute(f"FROM {macro}(?) LIMIT 10", [argument]).fetchall())

    def command(*arguments):
        line = [COMMAND, "search", "--project", project, *arguments]
        return seconds(lambda: subprocess.run(line, check=True, capture_output=True))

    urls = [url for (url,) in query(project, "SELECT url FROM results ORDER BY hash(url) LIMIT 8")]
    for name, timed, arguments in [
        ("search()", lambda words: in_new_connection("search", words), QUERIES),
        ("similar_to()", lambda url: in_new_connection("similar_to", url), urls),
        ("the command", command, QUERIES),
        ("the command with --like", lambda url: command("--like", url), urls),
    ]:
        wall, cpu = np.array([np.minimum(timed(argument), timed(argument)) for argument in arguments]).T
        print(f"{name}: median {np.median(wall):.3f} s, slowest {wall.max():.3f} s", end="; ")
        print(f"CPU {np.median(cpu):.3f} s and {cpu.max():.3f} s")
    tables = query(project, "SELECT table_name FROM duckdb_tables() WHERE table_name LIKE 'search%'")
    blocks = " UNION ALL ".join(f"FROM pragma_storage_info('internal.{name}')" for (name,) in tables)
    ((size,),) = query(project, INDEX_BYTES.format(blocks))
    rest = (project / "results.duckdb").stat().st_size - size
    print(f"The index takes {size / 1e6:.0f} MB, and makes results.duckdb {size / rest:.1%} larger")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["quality", "speed"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=HALVES)
    arguments = parser.parse_args()
    if arguments.what == "quality":
        quality(arguments.folder, [arguments.half] if arguments.half else ["development", "held-out"])
    else:
        speed(arguments.folder)
