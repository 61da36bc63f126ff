"""A made-up wiki history of many short pages, in the words of PAN-WVC-10's edits."""

import gzip
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from html import escape
from pathlib import Path

import pan


def write_history(path: Path, data: Path, pages: int) -> Path:
    words = " ".join(pan.edits(data, "train")["new_text"].to_pylist()).split()
    draw, number = random.Random(0), 0
    with gzip.open(path, "wt", compresslevel=1, encoding="utf-8") as file:
        file.write('<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">\n')
        file.write("<siteinfo><base>https://made-up.example/wiki/Main_Page</base></siteinfo>\n")
        for page in range(1, pages + 1):
            file.write(f"<page><title>{escape(_phrase(words, draw, 3))}</title><ns>0</ns><id>{page}</id>\n")
            for text in _versions(words, draw):
                number += 1
                time = datetime(2020, 1, 1) + timedelta(minutes=number)
                editor = draw.randrange(250)
                name = f"<ip>192.0.2.{editor}</ip>" if editor % 3 == 0 else f"<username>Editor {editor}</username>"
                file.write(
                    f"<revision><id>{number}</id><timestamp>{time.isoformat()}Z</timestamp>"
                    f"<contributor>{name}</contributor><comment>{escape(_phrase(words, draw, 6))}</comment>"
                    f'<model>wikitext</model><text xml:space="preserve">{escape(text, False)}</text></revision>\n'
                )
            file.write("</page>\n")
        file.write("</mediawiki>\n")
    return path


def _versions(words: list[str], draw: random.Random) -> Iterator[str]:
    """A page's revisions: words and paragraphs are added, and one edit in ten is reverted."""

    def sentence() -> str:
        source = f"<ref>{{{{cite web|title={_phrase(words, draw, 5)}}}}}</ref>" * (draw.random() < 0.2)
        return f"{_phrase(words, draw, 12)} [[{_phrase(words, draw, 2)}]] {_phrase(words, draw, 10)}.{source}"

    lines = [" ".join(sentence() for _ in range(draw.randint(1, 5))) for _ in range(draw.randint(1, 12))]
    yield (text := "\n\n".join(lines))
    for _ in range(draw.randrange(12)):
        edited, place = lines.copy(), draw.randrange(len(lines))
        if draw.random() < 0.2:
            edited.insert(place, sentence())
        else:
            parts = edited[place].split(" ")
            parts[draw.randrange(len(parts))] = _phrase(words, draw, 8)
            edited[place] = " ".join(parts)
        yield (new := "\n\n".join(edited))
        if draw.random() < 0.1:
            yield text
        else:
            lines, text = edited, new


def _phrase(words: list[str], draw: random.Random, most: int) -> str:
    start = draw.randrange(len(words) - most)
    return " ".join(words[start : start + draw.randint(1, most)])
