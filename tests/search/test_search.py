"""The macros `search` and `similar_to`, the command and `Project.search`."""

import csv
import json
import re

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import page, prose, write_warc

from crawl_classify.api import Project, UserError
from crawl_classify.cli import main
from crawl_classify.report.search.snippets import pattern_of, snippet_of
from crawl_classify.store.database import SCHEMA_FOLDER

A = "http://a.example/"
STORY = "The old baker walked to the market every morning, and he sold his bread to the people of the town."
TEXTS = {
    "running": "She runs along the river every morning, and then she studies the birds that are nesting in the reeds.",
    "zurich": "Zürich ist die größte Stadt der Schweiz, und die Häuser an der Straße sind sehr alt und schön gebaut.",
    "french": "Les chevaux mangeaient dans le pré, pendant que les élèves regardaient la rivière depuis le vieux pont.",
    "russian": "Мы читали интересные книги в библиотеке, а потом долго гуляли по вечернему городу с друзьями.",
    "turkish": "İstanbul çok büyük bir şehirdir ve ırmak kenarındaki kitaplar her gün insanlar tarafından okunur.",
    "chinese": "北京是中国的首都，这里有很多历史悠久的建筑，我的猫也喜欢住在这里。",
    "japanese": "東京でガラスの工場を見学しました。それから、犬と一緒に公園を散歩しました。",
    "thai": "ประเทศไทยมีอาหารอร่อยมากมาย และผู้คนชอบกินข้าวกับแกงทุกวัน",
    "korean": "우리는 어제 서울에서 친구를 만나고 맛있는 음식을 함께 먹었습니다.",
    "hindi": "भारत में बहुत सारी किताबें पढ़ी जाती हैं और लोग हर दिन काम पर जाते हैं।",
    "wide": "The ＷＩＤＥ letters and the ﬁne ligatures of this page are read as any others would be in the index.",
}
FINDS = {
    "running": ["run", "RUNNING", "studying", "studied", "nests", "“birds”", "the birds", "+reeds -(x) OR 'y"],
    "zurich": ["Zurich", "ZÜRICH", "Zu\u0308rich", "Strasse", "STRAẞE", "Straßen", "Haus", "Häusern", "Ｚｕｒｉｃｈ"],
    "french": ["cheval", "manger", "eleve", "rivieres"],
    "russian": ["книга", "книгами", "БИБЛИОТЕКА"],
    "turkish": ["istanbul", "ISTANBUL", "İSTANBUL", "IRMAK", "kitap", "kitaplardan"],
    "chinese": ["北京", "猫", "历史悠久", "的首", "史", "首都?"],
    "japanese": ["ガラス", "ｶﾞﾗｽ", "犬", "公園"],
    "thai": ["อาหาร", "ข้าว", "ข"],
    "korean": ["서울"],
    "hindi": ["किताब"],
    "wide": ["wide", "fine", "liga\xadture"],
    "target": ["anchorword"],
    "headed": ["headingword"],
}
NOTHING = [
    None,
    "",
    "  ",
    "'",
    '"',
    "%",
    "\\",
    "\0",
    "🎉",
    "*",
    "\u0301",
    "the zzzz",
    "hiddenword",
    "カラ",
    "riverboat",
]


def crawl():
    pages = {name: page(f"Page {number}", text=text) for number, (name, text) in enumerate(TEXTS.items())}
    for subject in ("tea", "wine"):
        pages |= {f"{subject}{n}": page(f"{subject} {n}", text=prose(f"{subject}{n}", 80, subject)) for n in range(4)}
    pages |= {
        "art": page("Art", text=prose("art")),
        "art-site": page("Art - A gallery", text=prose("site")),
        "art-heavy": page("Art and more art", text="art " * 30 + prose("heavy")),
        "c": page("C", text=prose("c")),
        "cpp": page("C++", text=prose("cpp")),
        "who": page("The Who", text=prose("who")),
        "target": page("Target", text=prose("target")),
        "headed": page("Headed", extra="<h2>headingword</h2><p hidden>hiddenword</p>"),
        "linking": page("Linking", extra=f'<nav><a href="{A}target">anchorword</a></nav>'),
        "story": page("Story", text=STORY * 3),
        "story-copy": page("Story", text=STORY * 3),
        "private": page("Baker", text="baker " + prose("private"), head='<meta name="robots" content="noindex">'),
    }
    spam = page("Baker", text="baker bread " * 20, extra=f'<nav><a href="{A}target">spamanchor</a></nav>')
    return {A + name: html for name, html in pages.items()} | {"http://spam.example/": spam}


def found(results, words, macro="search"):
    return [url.removeprefix(A) for url, _, _ in results.execute(f"FROM {macro}(?)", [words]).fetchall()]


def test_one_crawl_in_sql_python_and_the_command(project, only_stages, tmp_path, capsys):
    only_stages("spam", "topics", "search")
    project.write(project.spam_labels, "host,label\nspam.example,spam\n")
    project.write(project.topic_labels, f"url,label\n{A}tea0,Tea\n{A}tea1,Tea\n{A}wine0,Wine\n{A}wine1,Wine\n")
    project.run(warc=write_warc(tmp_path / "pages.warc", crawl()))
    with duckdb.connect() as results:
        results.execute(f"ATTACH '{project.results}' AS other (READ_ONLY); USE other")
        check_words(results)
        check_order(results)
    check_python(Project(project.folder))
    check_command(project, capsys)


def check_words(results):
    asked = {words: name for name, queries in FINDS.items() for words in queries}
    assert {words: found(results, words)[:1] for words in asked} == {words: [name] for words, name in asked.items()}
    assert {words: found(results, words) for words in NOTHING} == {words: [] for words in NOTHING}
    assert found(results, "the birds") == ["running"]
    assert found(results, " ".join(f"w{number}" for number in range(16_000)) + " Zurich") == ["zurich"]
    assert "target" not in found(results, "spamanchor")

    @given(st.text())
    @settings(max_examples=15)
    def never_fails(words):
        scores = [score for (score,) in results.execute("SELECT score FROM search(?)", [words]).fetchall()]
        assert scores == sorted(scores, reverse=True) and all(0 <= score < 4 for score in scores)

    never_fails()


def check_order(results):
    assert found(results, "art") == ["art", "art-site", "art-heavy"]
    assert [found(results, words)[0] for words in ("c++", "C", "the who")] == ["cpp", "c", "who"]
    assert found(results, "baker bread")[:2] == ["story", "story-copy"]
    assert found(results, "baker")[0] == "private"
    kept = "SELECT url FROM search('baker') JOIN results USING (url) WHERE drop_reason IN ('spam', 'duplicate')"
    assert len(results.execute(kept).fetchall()) == 2
    of_rows = "SELECT count(*) FROM (SELECT title, url FROM pages WHERE title = 'Art'), {}"
    counts = [results.execute(of_rows.format(call)).fetchone()[0] for call in ("search(title)", "similar_to(url)")]
    assert counts == [3, len(crawl()) - 1]
    similar = found(results, A + "tea0", "similar_to")
    assert sorted(similar[:3]) == ["tea1", "tea2", "tea3"] and len(similar) == len(crawl()) - 1
    assert found(results, A + "absent", "similar_to") == found(results, None, "similar_to") == []


def check_python(project):
    batch = project.search(["strasse haus", "历史悠久", "\udcff"])
    marked = [[text for hit in hits for text, is_match in hit.pieces() if is_match] for hits in batch]
    assert marked == [["Häuser", "Straße"], ["历史悠久"], []]
    assert {hit.topic for hit in project.search("tea wine", topic="tea")} == {"Tea"}
    assert [hit.drop_reason for hit in project.search("baker", host="spam.example")] == ["spam"]
    assert [hit.url for hit in project.search("zurich birds", language="de", where="hop IS NULL")] == [A + "zurich"]
    assert {hit.title[:4] for hit in project.search("wine", like="a.example/tea0")} == {"wine"}
    for options, message in [({"like": A + "absent"}, "no page"), ({"topic": "x"}, "Tea"), ({"limit": 0}, "limit")]:
        with pytest.raises(UserError, match=message):
            project.search("tea", **options)


def check_command(project, capsys):
    def printed(*arguments, status=0):
        assert main(["search", "--project", str(project.folder), *arguments]) == status
        return "".join(capsys.readouterr())

    assert TEXTS["zurich"] in printed("-zurich", "stadt")
    assert [row["url"] for row in json.loads(printed("art", "--limit", "1", "--format", "json"))] == [A + "art"]
    rows = csv.DictReader(printed("--like", A + "wine0", "--kept", "--limit", "3", "--format", "csv").splitlines())
    assert [row["topic"] for row in rows] == ["Wine"] * 3
    assert "--topic?" in printed("tea", "--topik", "Tea", status=1)


@pytest.mark.parametrize("texts", [[""], [STORY], [STORY, "", TEXTS["thai"]]])
def test_tiny_crawls_and_extra_stages(project, only_stages, tmp_path, texts):
    only_stages("search")
    query = f"CREATE VIEW found AS FROM search('bakers'); CREATE TABLE near AS FROM similar_to('{A}0')"
    project.write("mine.py", f"def stage(connection):\n    connection.execute({query!r})")
    project.set(pipeline={"extra_stages": ["mine:stage"]})
    pages = {f"{A}{number}": page("", text=text) for number, text in enumerate(texts)}
    project.run(warc=write_warc(tmp_path / "pages.warc", pages))
    assert project.column("SELECT url FROM custom.found")[:1] == [A + "0"] * bool(texts[0])
    if len(texts) == 1:
        Project(project.folder).forget("a.example")
        assert Project(project.folder).search("baker") == []


def test_a_snippet_is_the_passage_with_most_of_the_words():
    text = "A cat sat. " + "Filler words go here. " * 30 + "Then the cats met a dog in a catalogue. " + "More. " * 60
    spellings = {"cat": "cat", "cats": "cat", "dog": "dog"}
    snippet, spans = snippet_of(text, spellings, pattern_of(list(spellings), []))
    assert snippet.startswith("…Then the cats") and snippet.endswith("More.…") and len(snippet) <= 202
    assert [snippet[start:end] for start, end in spans] == ["cats", "dog"]


def test_the_macros_use_nothing_that_older_clients_fail_on():
    source = re.sub("--.*", "", (SCHEMA_FOLDER / "search.sql").read_text())
    assert not re.findall(r"(?i)\b(?:over|with|lambda|if)\b|->", source)
