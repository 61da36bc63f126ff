"""Times every feature through every interface, on a small and a large generated web; then each beside its peer.

python benchmarks/speed.py [--data DATA --docs-web DOCS_WEB]
"""

import argparse
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import generated
from harness import COMMAND, docs_seeds, measured, new_project, proxied, query, run, warm_up, web_of
from replay import Reply, Web

HERE = Path(__file__).parent
_FLOW = "from crawl_classify.flows import crawl_classify; print(crawl_classify().seconds)"


def documented_queries() -> list[str]:
    manual = "".join(path.read_text() for path in [HERE.parent / "README.md", *HERE.parent.glob("docs/*.md")])
    return re.findall(r"```sql\n(.*?)```", manual, re.S)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started_at = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started_at


@contextmanager
def served(project: Path) -> Iterator[None]:
    command = [COMMAND, "serve", "--project", project, "--port", "0"]
    log = project / "serve.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            while "Serving" not in log.read_text() and server.poll() is None:
                time.sleep(0.2)
            yield
        finally:
            server.terminate()


def two_nights(web: Web, pages: int, interface: str) -> Iterator[tuple[Path, str]]:
    """A first night, and one on which 2% of the pages changed."""
    web.clear()
    web.update((url, Reply(body)) for url, body in generated.pages(pages, seed=7))
    seeds = [*generated.labels(pages), *map(generated.url_of, range(1, pages, generated.PAGES_A_HOST))]
    prefect = Path(sys.executable).with_name("prefect")
    commands = {
        "command": [COMMAND, "run"],
        "deployment": [prefect, "deployment", "run", "crawl-classify/crawl-classify", "--watch"],
        "Python": [sys.executable, "-c", _FLOW],
    }
    with new_project(seeds) as project, served(project) if interface != "command" else nullcontext():
        for night in ("first night", "second night"):
            cost = measured(*commands[interface], cwd=project)
            stages = re.findall(r"'(\w+)': ([\d.]+)", cost.output.splitlines()[-1]) if interface == "Python" else []
            detail = ", ".join(f"{stage} {float(took_s):.1f}" for stage, took_s in stages if float(took_s) >= 0.05)
            yield project, f"{night:13}{interface:11}{cost.wall_s:7.1f} s  {detail}"
            web.update({url: Reply(web[url].body + b"<p>Something new.</p>") for url in list(web)[::50]})


def reading(project: Path) -> None:
    ((url,),) = query(project, "SELECT max(url) FROM pages")
    commands = {
        "--help": ["--help"],
        "sql": ["sql", "SELECT topic, count(*) FROM results GROUP BY ALL"],
        "explain": ["explain", url],
        "export dataset": ["export", "dataset", "kept.parquet"],
        "run --no-crawl": ["run", "--no-crawl"],
        "run --recluster": ["run", "--no-crawl", "--recluster"],
    }
    for name, arguments in commands.items():
        print(f"  {name:24}{measured(COMMAND, *arguments, cwd=project).wall_s:7.2f} s", flush=True)
    times = sorted((seconds(query, project, sql), " ".join(sql.split())[:70]) for sql in documented_queries())
    print(f"  {len(times)} documented queries: median {times[len(times) // 2][0]:.2f} s; the slowest:")
    print(*(f"    {took_s:.2f} s  {sql}" for took_s, sql in times[-3:]), sep="\n", flush=True)


def peers(data: Path, docs_web: Path) -> None:
    def script(name: str, *arguments: object) -> None:
        print(f"\n{name}", flush=True)
        subprocess.run([sys.executable, HERE / name, *map(str, arguments)], check=True)

    script("whole_run.py", docs_web)
    with proxied(web_of(docs_web)), new_project(docs_seeds(docs_web, 3000)) as project:
        run(project)
        print("\nThe documentation web")
        reading(project)
        script("clusters_speed.py", project)
    for name in ("spam_evolution.py", "topics_sae_lbp.py", "topics_propagation.py", "vandalism_speed.py"):
        script(name, data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, nargs="*", default=[200, 20_000])
    parser.add_argument("--data", type=Path, help="with --docs-web: also run each algorithm beside its peer")
    parser.add_argument("--docs-web", type=Path)
    arguments, web = parser.parse_args(), Web()
    os.environ.update(PREFECT_SERVER_ANALYTICS_ENABLED="false", DO_NOT_TRACK="1")
    warm_up()
    with proxied(web):
        for pages in arguments.pages:
            print(f"\n{pages:,} generated pages")
            for interface in ("Python", "deployment", "command"):
                for project, line in two_nights(web, pages, interface):
                    print(f"  {line}", flush=True)
                    if interface == "command" and line.startswith("second"):
                        reading(project)
    if arguments.data and arguments.docs_web:
        peers(arguments.data, arguments.docs_web)


if __name__ == "__main__":
    main()
