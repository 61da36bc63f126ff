"""Made-up webs of any size: subjects with their own words, sites with menus, links that favour their subject."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from archives import write_responses

SUBJECTS = 40
PAGES_A_HOST = 25
_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]


def url_of(page: int) -> str:
    return f"http://site{page // PAGES_A_HOST}.example/page{page % PAGES_A_HOST}"


def subject_of(page: int) -> int:
    return page // PAGES_A_HOST % SUBJECTS


def pages(count: int, seed: int = 0, words: int = 600, links: int = 30) -> Iterator[tuple[str, bytes]]:
    draw = np.random.default_rng(seed)
    vocabulary = np.array(list(map("".join, itertools.product(_SYLLABLES, repeat=3))), object)
    draw.shuffle(vocabulary)
    hosts = max(count // PAGES_A_HOST, 1)
    for page in range(count):
        ranks = draw.zipf(1.25, words) % len(vocabulary)
        ranks = np.where(draw.random(words) < 0.3, 2000 * (1 + subject_of(page)) + ranks % 2000, ranks)
        text = vocabulary[ranks].tolist()
        home = page - page % PAGES_A_HOST
        far = (page // PAGES_A_HOST + SUBJECTS * draw.integers(0, hosts, links // 3)) % hosts * PAGES_A_HOST
        targets = np.concatenate([home + draw.integers(0, PAGES_A_HOST, links - len(far)), far]) % count
        menu = "".join(f'<a href="/page{number}">section {number}</a> ' for number in range(8))
        body = "".join(f"<p>{' '.join(text[start : start + 60])}.</p>" for start in range(0, words, 60))
        listed = "".join(f'<li><a href="{url_of(to)}">{text[place]}</a>' for place, to in enumerate(targets.tolist()))
        title = " ".join(text[:4])
        html = f"<title>{title}</title><nav>{menu}</nav><h1>{title}</h1>{body}<ul>{listed}</ul><footer>{home}"
        yield url_of(page), html.encode()


def labels(count: int, each: int = 10) -> list[str]:
    chosen = range(0, min(count, each * SUBJECTS * PAGES_A_HOST), PAGES_A_HOST)
    return ["url,label", *(f"{url_of(page)},subject {subject_of(page)}" for page in chosen)]


def write_warc(path: Path, count: int) -> Path:
    return write_responses(path, ((url, "text/html", body) for url, body in pages(count)))
