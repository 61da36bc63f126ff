import bz2
import gzip
import json
import lzma
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit.wiki import ARTICLE, IMPROVED, VANDALISED, as_csv, export

from crawl_classify.crawler.sources.wikis import export as exports
from crawl_classify.crawler.sources.wikis.files import open_edits
from crawl_classify.features.edits.lines import changed_lines
from crawl_classify.store.errors import UserError
from crawl_classify.store.user_files.edit_labels import edit_id_of, read_edit_labels

ROWS = [
    {"edit_id": 1, "old_text": ARTICLE, "new_text": VANDALISED, "editor": "192.0.2.7", "comment": "", "score": 9},
    {"edit_id": 2, "old_text": "", "new_text": 'Héron, "cendré"\nB', "editor": "Ardea", "comment": "new", "score": 1},
]
HISTORY = {
    "Heron & egret": [("Ann", ARTICLE), ("192.0.2.7", VANDALISED), ("Ann", ARTICLE), (None, None), ("Cy", IMPROVED)]
}


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    with open_edits(path, **options) as source:
        return list(source.edits)


@pytest.mark.parametrize(
    "content",
    [
        as_csv(ROWS, delimiter=";").encode("utf-8-sig"),
        as_csv(ROWS, delimiter="\t").encode("utf-16"),
        as_csv(ROWS).encode("cp1252"),
        gzip.compress(as_csv(ROWS).encode()),
        "\r\n".join(map(json.dumps, ROWS)) + "\n\n",
        "\n".join(map(json.dumps, ROWS)).encode("utf-16"),
        json.dumps(ROWS, indent=2),
    ],
    ids=["semicolons", "utf-16", "windows", "gzip", "json lines", "json lines in utf-16", "json array"],
)
def test_every_form_of_a_table_gives_the_same_edits(tmp_path, content):
    assert read(tmp_path / "other", content) == read(tmp_path / "clean.csv", as_csv(ROWS))


def test_parquet_gives_the_same_edits(tmp_path):
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "edits.parquet")
    assert read(tmp_path / "edits.parquet") == read(tmp_path / "clean.csv", as_csv(ROWS))


def test_a_last_cell_of_several_lines_is_no_open_quotation(tmp_path):
    rows = [{"edit_id": 1, "old_text": ARTICLE, "new_text": IMPROVED}]
    assert len(read(tmp_path / "edits.csv", as_csv(rows))) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("edit_id,text\n1,a\n", "old_text"),
        ("edit_id,old_text,new_text\n,a,b\n", "line 2: edit_id is empty"),
        ("edit_id,old_text,new_text,label\n1,a,b,maybe\n", "label is 'maybe'"),
        ("edit_id,old_text,new_text,weight\n1,a,b,-1\n", "weight is '-1'"),
        ('{"edit_id": 1, "old_text": "a"', "line 1"),
        ("<html><body/></html>", "not a MediaWiki export"),
        (export(HISTORY)[:-300], "cut short"),
        (bz2.compress(export(HISTORY).encode())[:-20], "damaged"),
        (b"7z\xbc\xaf\x27\x1c", "7-Zip"),
        ("edit_id,old_text,new_text\n1.23457E+11,a,b\n", "lost digits"),
        ("edit_id,old_text,new_text,lable\n1,a,b,1\n", "'lable' looks like a misspelling"),
        ('{"edit_id": 1, "old_text": "a", "new_text": "b", "coment": ""}', "'coment' looks like a misspelling"),
    ],
    ids=range(12),
)
def test_a_bad_file_gets_a_message_that_names_the_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path / "edits", content, with_labels=True)


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, bz2.compress, lzma.compress, lambda data: pa.compress(data, "zstd", asbytes=True)]
)
def test_an_export_gives_edits_with_reverts_and_hidden_values(tmp_path, pack):
    edits = read(tmp_path / "history", pack(export(HISTORY).encode()))
    assert [edit.label for edit in edits] == [False, True, False, False, False]
    assert [edit.old_size for edit in edits] == [0, len(ARTICLE), len(VANDALISED), len(ARTICLE), None]
    assert [edit.old_text is None for edit in edits] == [False, False, False, True, True]
    assert (edits[1].title, edits[1].anonymous, edits[3].anonymous) == ("Heron & egret", True, None)
    assert edits[1].diff_url == "https://birds.example/wiki/Main_Page?diff=2"


@given(st.lists(st.text("ab\n<>&'\" é", max_size=30), min_size=1, max_size=5), st.integers(1, 90))
def test_texts_are_read_exactly_wherever_the_chunks_end(tmp_path_factory, texts, chunk_bytes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(exports, "CHUNK_BYTES", chunk_bytes)
        content = export({"Page": [("Ann", text) for text in texts]})
        edits = read(tmp_path_factory.getbasetemp() / "drawn.xml", content, whole_revisions=True)
    assert [edit.revision for edit in edits] == texts
    for edit, old, new in zip(edits, ["", *texts], texts, strict=False):
        assert (edit.old_text.encode(), edit.new_text.encode()) == changed_lines(old.encode(), new.encode())
        assert edit.old_size == len(old.encode())


@pytest.mark.parametrize("chunk_bytes", [7, 10_000])
def test_references_other_slots_and_log_items_do_not_disturb_the_texts(tmp_path, monkeypatch, chunk_bytes):
    monkeypatch.setattr(exports, "CHUNK_BYTES", chunk_bytes)
    content = (
        export({"A": [("Ann", "one"), ("Bo", "two"), ("Ann", "one")], "B": [("Cy", "three")]})
        .replace(">two<", ">&#039;&#xe9;&apos;&amp;lt;<")
        .replace("</revision>", "<content><role>data</role><text>other</text></content></revision>")
        .replace("</page>", "<upload><size>1</size></upload></page><logitem><id>1</id></logitem>")
    )
    edits = read(tmp_path / "history.xml", content)
    odd = "'é'&lt;"
    assert [(edit.old_text, edit.new_text) for edit in edits] == [
        ("", "one"),
        ("one", odd),
        (odd, "one"),
        ("", "three"),
    ]
    assert [(edit.title, edit.old_size) for edit in edits] == [("A", 0), ("A", 3), ("A", 8), ("B", 0)]


def test_memory_does_not_grow_with_the_export(tmp_path):
    text = "".join(f"Line {number} of a long article about herons.\n" for number in range(1000))
    path = tmp_path / "long.xml"
    path.write_text(export({"Heron": [("Ann", f"{text}{number}") for number in range(1000)]}))
    tracemalloc.start()
    with open_edits(path) as source:
        assert sum(1 for _ in source.edits) == 1000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 4


def test_talk_pages_are_skipped_unless_asked_for(tmp_path):
    assert read(tmp_path / "talk.xml", export(HISTORY, namespace=1)) == []
    assert len(read(tmp_path / "talk.xml", namespaces=(0, 1))) == 5


@pytest.mark.parametrize("total", ["Total,,", "Summe,2,2", "Total: 2 edits,,", ",2,2", "合計"])
def test_ids_as_spreadsheets_write_them_and_a_total_under_the_table(tmp_path, total):
    (path := tmp_path / "e.csv").write_text(f'edit_id,old_text,new_text\n1001.0,a,b\n"1,002",1990,1991\n{total}\n')
    with open_edits(path) as source:
        assert [edit.edit_id for edit in source.edits] == ["1001", "1002"]
    assert ["line 4" in reason for reason in source.skipped] == [True]


def test_edit_labels_as_spreadsheets_write_them(tmp_path):
    (path := tmp_path / "edits.csv").write_text("edit_id,label\n1001.0,1.0\n1002,0.0\nTotal,1\n")
    labels = read_edit_labels(path)
    assert labels.by_edit == {("", "1001"): True, ("", "1002"): False}
    assert "line 4 labels no edit" in labels.conflicts[0]


def test_ids_of_mixed_forms_are_no_totals(tmp_path):
    (path := tmp_path / "edits.csv").write_text("edit_id,label\n123456,1\na3f9,0\nhttp://a.example/,1\n")
    assert len(read_edit_labels(path).by_edit) == 3


def test_a_space_after_every_separator_is_no_part_of_the_text(tmp_path):
    (spaced,) = read(tmp_path / "e.csv", 'edit_id, old_text, new_text\n1, "a, b", c\n')
    (indented,) = read(tmp_path / "e.csv", "edit_id,old_text,new_text\n1,a, c\n")
    assert (spaced.old_text, spaced.new_text, indented.new_text) == ("a, b", "c", " c")


@pytest.mark.parametrize(("cell", "edit_id"), [("1,001.000", "1001"), ("1.001.000", "1001000"), ("1,000", "1000")])
def test_an_id_that_a_spreadsheet_formatted_keeps_its_value(cell, edit_id):
    assert edit_id_of(cell, "line 1") == edit_id
