"""The 138 formulas against the published table, and what the spam stage costs on a web of many small hosts.

Such a web is the stage's worst case: no host is large enough to be sampled, and every home page needs its supporters.

    python benchmarks/spam_features.py DATA [--pages 45000] [--labels 400]
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from archives import write_responses

from crawl_classify.features.hosts.transformed import transformed_features
from crawl_classify.flows.inputs import RunRequest
from crawl_classify.flows.pipeline import refresh
from crawl_classify.store.project import ProjectFolder

PAGES_A_HOST, WORDS, LINKS = 5, 600, 45


def check_formulas(data: Path) -> None:
    links, published = (
        pd.read_csv(data / "webspam-uk2007" / f"{name}.csv.gz", index_col="host").drop(columns=["domain", "label"])
        for name in ("link", "transformed")
    )
    ours = transformed_features({name: links[name].to_numpy(float) for name in links})
    agrees = np.isclose(np.column_stack(list(ours.values())), published.loc[links.index], rtol=1e-6, atol=1e-5)
    print(f"{agrees.all(axis=0).sum()} of {agrees.shape[1]} transformed columns agree on all {len(agrees):,} hosts")


def web(n_pages: int) -> Iterator[tuple[str, str, bytes]]:
    """Word and link frequencies are heavy-tailed. Every tenth host has shorter pages, which is what the labels mark."""
    rng = np.random.default_rng(0)
    syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
    words = np.array(["".join(parts) for parts in rng.choice(syllables, (50_000, 3))], object)
    urls = [f"http://site{n // PAGES_A_HOST}.example/{n % PAGES_A_HOST or ''}" for n in range(n_pages)]
    for number, url in enumerate(urls):
        length = WORDS // 2 if number // PAGES_A_HOST % 10 == 0 else WORDS
        text = words[(len(words) ** rng.random(length)).astype(int) - 1]
        targets = (n_pages * rng.random(LINKS) ** 2).astype(int)
        links = " ".join(f'<a href="{urls[target]}">{word}</a>' for target, word in zip(targets, text, strict=False))
        body = f"<title>{' '.join(text[:5])}</title><p>{' '.join(text)}</p><p>{links}</p>".encode()
        yield url, "text/html", body


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pages", type=int, default=45_000)
    parser.add_argument("--labels", type=int, default=400)
    arguments = parser.parse_args()
    check_formulas(arguments.data)
    with tempfile.TemporaryDirectory() as folder:
        project, archive = ProjectFolder(folder), Path(folder) / "web.warc"
        write_responses(archive, web(arguments.pages))
        labels = Path(folder) / "spam.csv"
        labels.write_text("".join(f"site{n}.example,{'non' * bool(n % 10)}spam\n" for n in range(arguments.labels)))
        print("\n| Run | Spam stage, s | Whole run, s | Share |\n|---|---|---|---|")
        for name, request in {
            "From the archive, no labels": RunRequest(warc=(str(archive),)),
            f"Stored pages, training on {arguments.labels} labels": RunRequest(no_crawl=True, spam_labels=str(labels)),
            "Stored pages, with the stored model": RunRequest(no_crawl=True, spam_labels=str(labels)),
        }.items():
            seconds = refresh(project, request).seconds
            spam, whole = seconds["spam"], sum(seconds.values())
            print(f"| {name} | {spam:.1f} | {whole:.1f} | {spam / whole:.0%} |", flush=True)


if __name__ == "__main__":
    main()
