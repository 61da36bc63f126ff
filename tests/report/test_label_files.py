import codecs
import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawl_classify.crawler.sources.seeds import SeedReader
from crawl_classify.flows.labels import match_descriptions
from crawl_classify.report.review import updating
from crawl_classify.report.review.answers import Labelling
from crawl_classify.report.review.labelling import Labeller, LabelPaths
from crawl_classify.store.errors import UserError
from crawl_classify.store.project import ProjectFolder
from crawl_classify.store.user_files.descriptions import read_descriptions
from crawl_classify.store.user_files.edit_labels import read_edit_labels
from crawl_classify.store.user_files.spam_labels import read_spam_labels
from crawl_classify.store.user_files.topic_labels import read_labels

A, B, C = (f"http://{name}.example/" for name in "abc")


class LabelWriter:
    def __init__(self, folder):
        self.project = project = ProjectFolder(folder)
        project.state.mkdir(exist_ok=True)
        project.topic_labels.parent.mkdir(exist_ok=True)
        self.path = project.topic_labels
        paths = LabelPaths(project.topic_labels, project.spam_labels, project.edit_labels)
        self.labeller = Labeller(project, lambda: paths)
        self.numbers = []

    def give(self, label, *items, file="topics", redirects=None, **more):
        action = Labelling(file=file, items=list(items), label=label, **more)
        self.numbers.append(self.labeller.give(action, redirects or {}).number)

    def undo(self, place=-1):
        return self.labeller.undo(self.numbers.pop(place))

    def labels(self):
        return self.labeller.labels("topics", {})


@pytest.fixture
def writer(tmp_path):
    return LabelWriter(tmp_path)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", f"url,label\n{A},Café\n{B},Café\n"),
        ("url,label", f"url,label\n{A},Café\n{B},Café\n"),
        (f"{C},x\nA.example,old", f"{C},x\nA.example,Café\n{B},Café\n"),
        (
            f'My labels\r\n\r\nNote;Topic;URL\r\n"two\r\nlines";old;{A}\r\n"kept" ; x ;{C}\r\n',
            f'My labels\r\n\r\nNote;Topic;URL\r\n"two\r\nlines";Café;{A}\r\n"kept" ; x ;{C}\r\n;Café;{B}\r\n',
        ),
        (
            f"url\tlabel\n{A}\tone\n# a remark\n{A}#x\ttwo\n",
            f"url\tlabel\n{A}\tCafé\n# a remark\n{A}#x\tCafé\n{B}\tCafé\n",
        ),
    ],
)
@pytest.mark.parametrize(
    ("mark", "encoding"), [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")]
)
def test_everything_else_in_the_file_stays(writer, before, after, mark, encoding):
    writer.path.write_bytes(original := mark + before.encode(encoding))
    writer.give("Café", A, B)
    assert writer.path.read_bytes() == mark + after.encode(encoding)
    writer.undo()
    assert writer.path.read_bytes() == original


def test_a_file_from_windows_keeps_its_bytes(writer):
    writer.path.write_bytes(original := f"url,label,note\r\n{A},Tea,naïve café\r\n".encode("cp1252"))
    writer.give("Crème", B)
    assert writer.path.read_bytes().startswith(original)
    assert [row.label for row in read_labels(writer.path).rows] == ["Tea", "Crème"]


def test_undo_keeps_edits_made_meanwhile(writer):
    writer.path.write_text(f"url,label,note\n{A},old,mine\n")
    writer.give("new", A, B, C, "http://d.example/")
    writer.path.write_text(
        writer.path.read_text().replace(f"{C},new", f"{C},theirs").replace("d.example/,new,", "d.example/,new,hm")
    )
    writer.undo()
    assert writer.path.read_text() == f"url,label,note\n{A},old,mine\n{C},theirs,\nhttp://d.example/,,hm\n"
    with pytest.raises(UserError, match="nothing to undo"):
        writer.labeller.undo(1)


@pytest.mark.parametrize("second", ["first", "second"])
def test_undoing_an_earlier_answer_leaves_a_later_one_on_the_same_page(writer, second):
    writer.path.write_text(f"url,label\n{A},old\n")
    writer.give("first", A, B)
    writer.give(second, A)
    writer.undo(0)
    assert writer.labels() == {A: second}
    writer.undo()
    assert writer.labels() == {A: "old"}


def test_a_group_renames_only_its_own_labels_even_after_a_restart(writer, tmp_path):
    d, e = "http://d.example/", "http://e.example/"
    writer.give("Sprot", A, B, C, d, group="cluster 1")
    writer.give("Sprot", B)
    writer.give("Art", C)
    writer.undo()
    writer.path.write_text(writer.path.read_text().replace(f"{d},Sprot", f"{d},Edited"))
    writer = LabelWriter(tmp_path)
    writer.give("Sport", e, group="cluster 1")
    assert writer.labels() == {A: "Sport", B: "Sprot", C: "Sport", d: "Edited"}
    writer.undo()
    writer.give("Games", e, group="cluster 1")
    writer.give("Other", A, e, group="cluster 2")
    assert writer.labels() == {A: "Games", B: "Sprot", C: "Games", d: "Edited", e: "Other"}
    with pytest.raises(UserError, match="labels have changed"):
        writer.give("Third", A, B, group="cluster 3")


def test_a_save_in_the_middle_of_a_write_is_kept(writer, monkeypatch):
    saves = [f"url,label\n{C},theirs\n"]
    monkeypatch.setattr(updating, "sync", lambda _: saves and writer.path.write_text(saves.pop()))
    writer.give("ours", A)
    assert writer.path.read_text() == f"url,label\n{C},theirs\n{A},ours\n"


def test_two_pages_at_once_lose_nothing(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: LabelWriter(tmp_path).give("x", f"{A}{number}"), range(20)))
    assert len(read_labels(ProjectFolder(tmp_path).topic_labels).rows) == 20


def test_a_link_a_mode_and_an_old_address(writer, tmp_path):
    (real := tmp_path / "elsewhere.csv").write_text(f"url,label\n{A},one\n{B},two\n")
    real.chmod(0o640)
    writer.path.symlink_to(real)
    writer.give("new", A, redirects={B: A})
    assert (real.read_text(), real.stat().st_mode & 0o777) == (f"url,label\n{A},new\n{B},new\n", 0o640)


def test_spam_and_edits_read_back_as_meant(writer):
    writer.give("spam", A, f"{B}x?a=1,2", "c.example", file="spam")
    assert [row.target for row in read_spam_labels(writer.project.spam_labels).rows] == [A, f"{B}x?a=1,2", "c.example"]
    writer.project.edit_labels.write_text("edit_id,label\n7,regular\n")
    writer.give("vandalism", "7", file="edits", wiki="w.example")
    assert writer.project.edit_labels.read_text() == "edit_id,label,wiki\n7,regular,\n7,vandalism,w.example\n"
    labels = read_edit_labels(writer.project.edit_labels)
    assert (labels.of("w.example", "7"), labels.of("other", "7")) == (True, False)


@pytest.mark.parametrize(
    ("before", "label", "item"),
    [
        (b"", "=cmd|x", A),
        (b"", " / ", A),
        (b"", "x" * 201, A),
        (b"", "x", "not an address"),
        (b'url,label\nhttp://a.example/,"open\nhttp://b.example/,x\n', "x", C),
        (gzip.compress(b"url,label\n", mtime=0), "x", A),
    ],
)
def test_a_refusal_leaves_the_file_alone(writer, before, label, item):
    writer.path.write_bytes(before)
    with pytest.raises(UserError):
        writer.give(label, item)
    assert writer.path.read_bytes() == before


@given(
    st.lists(
        st.tuples(st.sampled_from([A, B, f"{C}a,b;c"]), st.text("aé雪,;\"|'#", min_size=1, max_size=5)), max_size=4
    )
)
def test_any_labels_read_back_and_undo_to_nothing(tmp_path_factory, actions):
    writer = LabelWriter(tmp_path_factory.mktemp("labels"))
    for done, (url, label) in enumerate(actions, 1):
        writer.give(label, url)
        assert {row.url: row.label for row in read_labels(writer.path).rows} == dict(actions[:done])
    for _ in actions:
        writer.undo()
    assert not writer.path.exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("before", "added"),
    [
        (f"url,label\n{A},Café\n", f"{B},\n"),
        (f"Note;Topic;Link\r\n# mine\r\né;x;{A}", f"\r\n;;{B}\r\n"),
        (f"# Café\n{A}\n\n{C}\n", f"{B}\n"),
        (f"{A}\tCafé\n", f"{B}\n"),
        (f"{A}, {C}\n", f"{B}\n"),
        (f"url\n{A}\nb.example\n", ""),
        ("url,label", f"\n{B},\n"),
    ],
)
def test_a_seed_is_added_in_the_files_own_form_and_undone(writer, before, added, encoding):
    path = writer.project.seeds
    path.write_bytes(before.encode(encoding))
    writer.give("added", B, file="seeds")
    assert path.read_bytes() == (before + added).encode(encoding)
    assert B in {seed.url for seed in SeedReader(None).read(str(path))}
    writer.undo()
    assert path.read_bytes() == before.encode(encoding)


def test_undo_keeps_what_was_written_since_about_seeds(writer):
    seeds, refused = writer.project.seeds, writer.project.refused_seeds
    odd = "http://d.example/a,b;c"
    seeds.write_text(f"url,label\n{A},x\n")
    for url in (B, C, odd):
        writer.give("added", url, file="seeds")
    assert [seed.url for seed in SeedReader(None).read(str(seeds))] == [A, B, C, odd]
    seeds.write_text(seeds.read_text().replace(f"{C},", f"{C},mine") + "e.example,y\n")
    for _ in range(3):
        writer.undo()
    assert seeds.read_text() == f"url,label\n{A},x\n{C},mine\ne.example,y\n"

    writer.give("refused", B, file="refusals")
    writer.give("refused", "c.example", file="refusals")
    refused.write_text(refused.read_text() + "*.mine.example")
    writer.undo(0)
    assert refused.read_text().splitlines()[1:] == ["c.example", "*.mine.example"]


@pytest.mark.parametrize(
    "data",
    [f'<a href="{A}">A</a>'.encode(), f'["{A}"]'.encode(), b"<urlset></urlset>", gzip.compress(A.encode(), mtime=0)],
    ids=["html", "json", "sitemap", "gzip"],
)
def test_seeds_that_are_no_plain_table_are_left_alone(writer, data):
    writer.project.seeds.write_bytes(data)
    with pytest.raises(UserError, match="yourself"):
        writer.give("added", B, file="seeds")
    assert writer.project.seeds.read_bytes() == data


@pytest.mark.parametrize("typed", ["Off-topic", " off topic/", "OFF_TOPIC", "offtopic", "No topic", "None"])
def test_the_words_for_no_topic_make_no_topic(writer, typed):
    writer.give(typed, A)
    writer.give("Off-topic forums", B)
    assert writer.labels() == {A: "none", B: "Off-topic forums"}


def test_an_answer_about_labels_that_have_changed_is_refused_whole(writer):
    writer.give("Art", B)
    with pytest.raises(UserError, match="changed in the meantime"):
        writer.give("Sport", A, B, seen={A: "", B: ""})
    assert writer.labels() == {B: "Art"}
    writer.give("Sport", A, B, seen={A: "", B: "Art"})
    assert writer.labels() == {A: "Sport", B: "Sport"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", 'topic,description\nArt,"oil, ink"\n'),
        ("topic,description\nTea,leaves, cups\n", 'topic,description\nTea,leaves, cups\nArt,"oil, ink"\n'),
        (
            "topic,description,,\nart ,old, and, long\nTea,x\nART,more\n",
            'topic,description,,\nart ,"oil, ink",,\nTea,x\n',
        ),
        (
            "Mine\r\nId;Definition;Category\r\n1;old;Art\r\n2;more;art\r\n",
            'Mine\r\nId;Definition;Category\r\n1;"oil, ink";Art\r\n2;;art\r\n',
        ),
        ("# typed\nTea\tgreen leaves\nArt\told café", '# typed\nTea\tgreen leaves\nArt\t"oil, ink"\n'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_description_is_written_in_the_files_own_form_and_undone(writer, before, after, encoding):
    path = writer.project.descriptions
    path.write_bytes(before.encode(encoding))
    writer.give(" oil,\n ink", "Art", file="descriptions")
    assert path.read_bytes() == after.encode(encoding)
    assert match_descriptions(read_descriptions(path).rows, ["Art"])["Art"] == "oil, ink"
    writer.undo()
    assert path.read_bytes() == before.encode(encoding)


def test_descriptions_are_removed_and_undone_among_other_edits(writer):
    path = writer.project.descriptions
    path.write_text("id,topic,description\n1,Art,oil\n2,Tea,\n")
    writer.give("", "art", file="descriptions", seen={"art": "oil"})
    writer.give("leaves", "Tea", file="descriptions", seen={"Tea": ""})
    writer.give("shops", "Off-topic", file="descriptions")
    path.write_text(path.read_text() + "3,Mine,by hand\n")
    assert writer.labeller.descriptions() == {"Tea": "leaves", "none": "shops", "Mine": "by hand"}
    for topic, text, more in [
        ("Mine", "x", {"seen": {"Mine": ""}}),
        ("=1", "x", {}),
        ("# 1", "x", {}),
        ("A", "-x", {}),
    ]:
        with pytest.raises(UserError, match=r"meantime|formula|comment"):
            writer.give(text, topic, file="descriptions", **more)
    for _ in range(3):
        writer.undo()
    assert writer.labeller.descriptions() == {"Tea": "", "Mine": "by hand", "art": "oil"}
