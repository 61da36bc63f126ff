"""Pages on made-up subjects, for the tests of topics."""

import random

from .pages import page, prose

SIZES = {"lava": 12, "bread": 12, "chess": 8}


def url(subject, number):
    """Neither host nor path gives the subject away."""
    return f"http://site{number % 4}.example/{random.Random(f'{subject}{number}').getrandbits(40):x}"


def article(subject, number, **parts):
    return page("Page", text=f"{prose((subject, number), 50, subject)} {prose((number, subject), 40, 'all')}", **parts)


def archive(**sizes):
    return {url(subject, n): article(subject, n) for subject, size in (sizes or SIZES).items() for n in range(size)}


def labels_of(**counts):
    return {url(subject, n): subject for subject, count in counts.items() for n in range(count)}


def topics(project, subject, size=None, column="topic"):
    found = project.mapping(f"SELECT url, {column} FROM page_topics")
    return [found[url(subject, n)] for n in range(size or SIZES[subject])]
