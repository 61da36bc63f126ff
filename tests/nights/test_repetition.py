"""Which of a changed page's blocks its host repeats."""

import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from crawl_classify.features.changes.repetition import HostCopies
from crawl_classify.features.template import Blocks, Template, among
from crawl_classify.store.keyed_table import KeyedTable
from crawl_classify.store.page_store import PageStore


@pytest.mark.parametrize("seed", range(5))
def test_the_blocks_that_differ_are_marked_as_the_whole_hosts_templates_would_mark_them(tmp_path, seed):
    draw, count = random.Random(seed), 40

    def blocks(common):
        return [block for block in common if draw.random() < 0.6] + draw.choices(range(10, 60), k=draw.randrange(3))

    hosts = np.array([draw.randrange(3) for _ in range(count)])
    old = [blocks([1, 2, 3]) for _ in hosts]
    new = [blocks([2, 4]) if draw.random() < 0.7 else page for page in old]
    hashes = pa.array([np.array(page, "<u4").tobytes() for page in old + new], pa.large_binary())
    ids = np.array([(old + new).index(page) for page in old + new])
    rows, store = (
        pa.table({"id": range(2 * count), "title": [""] * 2 * count, "block_hashes": hashes}),
        PageStore(tmp_path),
    )
    store.records = KeyedTable(tmp_path, rows.schema)
    store.records.add(rows)

    names = list(map(str, hosts))
    then, now = (Template.learn(Blocks.of(part, names), names).everywhere for part in (hashes[:count], hashes[count:]))
    pages_with = Counter(
        (host, block) for host, page in set(zip(hosts, map(tuple, old), strict=True)) for block in set(page)
    )
    changed = np.flatnonzero(ids[:count] != ids[count:])[::2]
    found = HostCopies(store, hosts, ids[:count], ids[count:]).repetitions(changed)
    for page, (was, became) in zip(changed, found, strict=True):
        for marks, row, site_wide in ((was, page, np.setdiff1d(then, now)), (became, count + page, now)):
            is_site_wide = among(Blocks.of(hashes[row : row + 1], [names[page]]).keys, site_wide)
            for place, block in enumerate((old + new)[row]):
                if old[page].count(block) != new[page].count(block):
                    assert marks.shared[place] == (pages_with[hosts[page], block] >= 2)
                    assert marks.site_wide[place] == is_site_wide[place]
