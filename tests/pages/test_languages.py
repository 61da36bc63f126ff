"""Words, stems, function words and names in many languages."""

import random
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import page, write_warc

from crawl_classify.features.focus.terms import TermColumns
from crawl_classify.features.text.content_words import without_function_words
from crawl_classify.features.text.naming import name_groups
from crawl_classify.features.text.segmentation import UNSPACED, with_spaces
from crawl_classify.features.text.stemming import stem_words
from crawl_classify.features.text.tokens import count_words, tokenise_words, unspaced_characters

CASES = Path(__file__).parents[1] / "cases"
SENTENCES = {
    "de": "Ich war dann auch mit {} da, weil man die {} nicht ohne {} haben kann, und das ist für uns immer so.",
    "pl": "Myślę, że {} jest w tym, ale nie tylko {} oraz {}, które są także przez nas, ponieważ to już było.",
    "es": "Pero la {} es para los que están con el {}, porque hay más {} cuando también se puede desde aquí.",
    "fr": "Mais nous avons aussi une {} dans le {}, parce qu'il n'y a pas de {} pour ceux qui sont avec elle.",
    "th": "เราจะไปกับ{}และ{}เพราะว่ามี{}อยู่ที่นี้แล้ว",
    "en": "There was the {} and then the {}, which they would have with their {} after all of that.",
}
SUBJECTS = {
    "de": ["kuchen mehl zucker sahne ofen teig", "fahrrad sattel kette bremse lenker reifen"],
    "pl": ["piłka bramka trener stadion mecz sędzia", "pociąg dworzec bilet wagon peron tory"],
    "es": ["playa arena barco puerto isla marea", "guitarra canción cantante disco orquesta melodía"],
    "fr": ["fromage vache lait ferme chèvre beurre", "peinture musée tableau toile pinceau galerie"],
    "th": ["ฟุตบอล ประตู สนาม กีฬา กรรมการ ทีม", "อาหาร ข้าว มะพร้าว พริก กระเทียม มะนาว"],
    "en": ["war soldier battle army cannon siege", "gift ribbon parcel birthday wrapping surprise"],
}


def text(language, words, seed):
    draw = random.Random(f"{words} {seed}")
    return " ".join(SENTENCES[language].format(*draw.sample(words.split(), 3)) for _ in range(4))


def counted(*texts):
    """Each text follows its language and a colon."""
    languages, bodies = zip(*(text.split(":", 1) for text in texts), strict=True)
    return count_words(bodies).in_languages(np.array(languages))


def words_of(counts):
    return [set(counts.words.take(row.indices).to_pylist()) for row in counts.matrix]


def test_clusters_and_topics_name_subjects_in_each_language(project, only_stages):
    only_stages("clusters", "topics")
    pages = {
        f"http://{language}{subject}-{number}.example/": page(number, text=text(language, words, number))
        for language, subjects in SUBJECTS.items()
        for subject, words in enumerate(subjects)
        for number in range(10)
    }
    labelled = [f"{url},{url[7:10]}" for url in pages if url[11] in "012"]
    project.write(project.topic_labels, "\n".join(["url,label", *labelled]))
    project.run(warc=write_warc(project.folder / "pages.warc", pages))

    found = project.sql("SELECT DISTINCT url[8:10], cluster_name, topic FROM results")
    assert len(found) == len({name for _, name, _ in found}) == 12
    for subject, name, topic in found:
        assert set(name.split(", ")) <= set(SUBJECTS[subject[:2]][int(subject[2])].split())
        assert topic == subject
    terms = project.mapping("SELECT url[8:10], flatten(list(terms)) FROM page_topics GROUP BY 1")
    assert "war" in terms["en0"]
    assert "ฟุตบอล" in terms["th0"]
    assert {"war", "man", "ich", "że", "ale", "pero", "nous", "และ"}.isdisjoint(
        term for subject, own in terms.items() if subject != "en0" for term in own
    )


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (
            "cluster-name-fragments-1",
            "サッカー ゴール 選手 試合 監督 スタジアム ワールドカップ ラーメン スープ 醤油 料理 レシピ "
            "チャーシュー 野菜 パソコン メモリ キーボード 画面 ソフトウェア データベース 設定",
        ),
        (
            "cluster-name-fragments-3",
            "足球 世界杯 守门员 比赛 教练 体育场 俱乐部 饺子 西红柿 酱油 厨房 胡萝卜 菜谱 电饭锅 计算机 数据库 "
            "服务器 软件 程序员 互联网 键盘",
        ),
    ],
    ids=["Japanese", "Chinese"],
)
def test_names_are_whole_words(project, only_stages, case, words):
    only_stages("clusters")
    project.run(warc=CASES / f"{case}.warc.gz")
    names = project.column("SELECT name FROM clusters")
    assert len(names) >= 3
    assert set(", ".join(names).split(", ")) <= set(words.split())


@pytest.mark.parametrize(
    "words",
    [
        "俱乐部 的 程序员 用 python 写 软件",
        "資料庫 伺服器 與 網際網路",
        "ラーメン と 醤油 の 人々",
        "ฟุตบอล และ อาหาร",
    ],
)
def test_unspaced_scripts_are_cut_into_words(words):
    tokens = tokenise_words(["plain text", words.replace(" ", ""), None])
    assert tokens.words.take(tokens.ids).to_pylist() == ["plain", "text", *words.split()]


@given(st.lists(st.text("aé \n。、々あア漢们ก่€😀\U00020000\U00030000") | st.text(), max_size=5))
def test_cutting_adds_only_spaces(texts):
    expected = [
        any(first <= ord(c) <= last and c.isalpha() for c in text for first, last in UNSPACED) for text in texts
    ]
    assert unspaced_characters(pa.array(["漢", *texts])[1:])[expected].all()
    for text in texts:
        assert with_spaces(text).replace(" ", "") == text.replace(" ", "")


def test_a_function_word_of_one_language_is_a_subject_in_another():
    german = "der und das ist nicht ein eine auch mit von auf für dem den sich aber"
    counts = counted("en:the war of a man", "de:die See war kalt", "pl:ale piwo", "en:ale", f"en:the {german} war lake")
    assert words_of(without_function_words(counts)) == [{"war", "man"}, {"see", "kalt"}, {"piwo"}, {"ale"}, {"lake"}]
    assert words_of(without_function_words(counts, keep_english=True))[:2] == [
        {"the", "war", "of", "a", "man"},
        {"see", "kalt"},
    ]
    focused = TermColumns().words(["war", "war", "Kuchen"], np.array(["en", "de", "de"]))
    assert focused.sum(axis=1).tolist() == [1, 0, 1]


def test_each_word_gets_the_stem_of_its_language():
    counts = counted("de:Häuser Haus", "en:houses house", "es:canciones canción", "pl:domami dom", "uk:книги книга")
    assert [len(stems) for stems in words_of(counts.stemmed())] == [1] * 5
    assert stem_words(["houses"], "zh") == stem_words(["houses"], None) == ["houses"]


def test_a_listed_word_names_a_group_whose_titles_show_it_to_be_the_subject():
    """The long Russian list has "война" (war) and "вода" (water), and the Swedish one "dock". Macedonian has none."""
    texts = ["ru:война война война солдат однако однако однако", "ru:вода вода вода река", "en:dock ship"]
    texts += ["sv:dock bröllop"] * 2 + ["mk:дека дека дека фудбал"]
    titles = counted(*["ru:война", "ru:вода", "en:", "sv:", "sv:", "mk:"] * 5)
    names = name_groups(counted(*texts * 5), np.array([0, 1, 2, 3, 3, 4] * 5), titles)
    expected = ["война, солдат", "вода, река", "ship, dock", "bröllop", "фудбал"]
    assert [names[group].name for group in range(5)] == expected
