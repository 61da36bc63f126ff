"""The page store's tables."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from crawl_classify.store import keyed_table
from crawl_classify.store.keyed_table import KeyedTable

SCHEMA = pa.schema({"key": pa.int64(), "text": pa.large_string()})


def rows_of(keys):
    return pa.table([keys, [f"text of {key}" for key in keys]], schema=SCHEMA)


def test_it_gives_what_a_dictionary_would_through_adding_pruning_and_opening_again(tmp_path, monkeypatch):
    monkeypatch.setattr(keyed_table, "_FILE_BYTES", 2000)
    monkeypatch.setattr(keyed_table, "_ROW_GROUP_BYTES", 200)
    monkeypatch.setattr(keyed_table, "_BATCH_BYTES", 100)
    draw, table, stored = random.Random(0), KeyedTable(tmp_path, SCHEMA), set()
    for step in range(1, 41):
        added = draw.choices(range(-500, 500), k=30)
        table.add(rows_of(added))
        stored.update(added)
        if step % 9 == 0:
            stored = set(draw.sample(sorted(stored), len(stored) // 2))
            table.prune({*stored, 9999}, exactly=True)
        elif step % 13 == 0:
            table.flush()
            table = KeyedTable(tmp_path, SCHEMA)
        wanted = draw.choices(sorted(stored), k=20)
        assert table.take(wanted, ["text", "key"]) == rows_of(wanted).select(["text", "key"])
        assert list(table.each(wanted, SCHEMA.names)) == rows_of(wanted).to_pylist()
        scanned = pa.concat_tables(table.scan(wanted))["key"].to_pylist()
        assert sorted(scanned) == sorted(set(wanted))
        assert table.has(range(-500, 500)).tolist() == [key in stored for key in range(-500, 500)]
    with pytest.raises(KeyError):
        table.take([9999], ["text"])


def test_a_key_that_a_crash_left_in_two_files_is_read_once_and_an_old_file_may_lack_a_column(tmp_path):
    pq.write_table(rows_of([1, 2]), tmp_path / "1.parquet")
    pq.write_table(rows_of([2, 3]).select(["key"]), tmp_path / "2.parquet")
    table = KeyedTable(tmp_path, SCHEMA)
    assert table.take([3, 2, 1], ["text"])["text"].to_pylist() == [None, None, "text of 1"]
    table.prune([1, 2, 3])
    assert sorted(pq.read_table(tmp_path)["key"].to_pylist()) == [1, 2, 3]
