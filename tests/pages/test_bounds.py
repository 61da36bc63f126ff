"""No page can make a compiled loop leave its arrays, or make a record of any size."""

import os
import subprocess
import sys
from pathlib import Path

from crawl_classify.crawler.workers.page_parser import parse_page
from crawl_classify.features.documents.block_kinds import HEADING
from crawl_classify.features.documents.parse import parse
from crawl_classify.features.documents.record_limits import MAX_BLOCKS, MAX_ITEMS, MAX_LINKS, MAX_TEXT_BYTES


def test_compiled_loops_stay_within_their_arrays(tmp_path):
    # Numba's cache does not know whether its code checks bounds.
    checked = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "NUMBA_CACHE_DIR": str(tmp_path)}
    checked["PYTHONPATH"] = str(Path(__file__).parents[1])
    program = Path(__file__).with_name("built_markup.py")
    done = subprocess.run([sys.executable, program], env=checked, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


def test_an_enormous_page_keeps_its_start_and_its_end():
    for middle in ("é" * MAX_TEXT_BYTES, "<p><a href=x>y</a>" * (MAX_BLOCKS + 1) + "<script>f()</script>" * 3000):
        record = parse(f"<h1>first</h1>{middle}<h2><a href=end>last</a></h2>")
        lines = record.text.split("\n")
        assert (lines[0], lines[-1], record.links.hrefs[-1]) == ("first", "last", "end")
        assert record.block_kinds[-1] & HEADING
        assert len(record.block_kinds) == len(lines) <= MAX_BLOCKS
        assert len(record.text.encode()) <= MAX_TEXT_BYTES + 1
        assert len(record.links.hrefs) <= MAX_LINKS
        assert len(record.inline_scripts) <= MAX_ITEMS


def test_a_long_base_address_is_not_repeated_without_limit():
    html = f"<base href=/{'a' * 10_000}/>" + "".join(f"<a href={number}></a>" for number in range(5000))
    _, (targets, *_) = parse_page("http://a.example/", html.encode(), "text/html", "html", 1, 1, ())
    assert MAX_TEXT_BYTES < sum(map(len, targets)) <= 2 * MAX_TEXT_BYTES
