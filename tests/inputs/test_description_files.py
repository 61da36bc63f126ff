import pytest

from crawl_classify.flows.labels import match_descriptions, match_labels
from crawl_classify.report.review.description_text import DescriptionFormat
from crawl_classify.store.errors import UserError
from crawl_classify.store.user_files.descriptions import read_descriptions
from crawl_classify.store.user_files.topic_labels import Label

EXPECTED = {"Art": "painting, sculpture and museums", "Science/Birds": "owls"}


def described(tmp_path, text, labels=()):
    path = tmp_path / "descriptions.csv"
    path.write_text(text)
    return match_descriptions(read_descriptions(path).rows, labels)


@pytest.mark.parametrize(
    "text",
    [
        'topic,description\nArt,"painting, sculpture and museums"\nScience/Birds,owls\n',
        "topic,description\nArt,painting, sculpture and museums\nScience / Birds,owls\n",
        "topic,description,,\nArt,painting, sculpture and museums,\n,,,\nScience/Birds,owls,,\n",
        "Our topics, as of last week\n\nCategory;Definition\nArt;painting, sculpture and museums\nScience/Birds;owls\n",
        'description,topic,id\n"painting, sculpture\nand museums",Art,1\nowls,Science/Birds,2\n',
        "# typed\nArt,painting, sculpture and museums\nScience/Birds,owls\n",
        "Art;painting, sculpture and museums\nScience/Birds;owls\n",
        "Art\tpainting, sculpture and museums\nScience/Birds\t\x1b[32mowls\x1b[0m\n",
        'topic,description\r\nArt,"painting, sculpture\r\nand museums" \r\n#later\r\n Science/Birds,"owls"',
        "topic,description\nArt;painting, sculpture and museums\nScience/Birds\towls\n",
        'topic,description\n  Art\t"painting, sculpture and museums"\n  Science/Birds\uff0cowls\n',
        "| topic | description |\n|---|:-:|\n| Art | painting, sculpture and museums |\n| Science/Birds | owls |\n",
    ],
)
def test_forms_of_one_file(tmp_path, text):
    assert described(tmp_path, text) == EXPECTED


def test_topics_are_spelt_as_labels_and_rows_of_one_topic_are_joined(tmp_path):
    text = "topic,description\nart ,painting\nART,sculpture\nscience/Birds,\nNone,shops\n,lost\n"
    found = described(tmp_path, text, ["Art", "Science/Fish"])
    assert found == {"Art": "painting sculpture", "Science/Birds": "", "none": "shops"}
    assert "line 6" in read_descriptions(tmp_path / "descriptions.csv").remarks[0]


@pytest.mark.parametrize("header", ["topic,descripton", "Thema,Beschreibung", "url,label"])
def test_a_wrong_header_is_refused(tmp_path, header):
    with pytest.raises(UserError, match="no header with the columns topic, description"):
        described(tmp_path, f"{header}\nArt,painting and sculpture\n")


@pytest.mark.parametrize("header", ["topic,description", "# no header"])
@pytest.mark.parametrize(
    "lines",
    [
        'Baking,"bread, ovens\nAstronomy,stars and planets\nCycling,"bicycles, wheels"',
        'Baking,"bread, ovens\nCycling,""',
        'Baking,"bread, ovens',
        "Baking: bread, ovens and cake",
        "Baking - bread",
        "“Stars, sky”,planets",
        "Cycling;bicycles,wheels",
        "  and cakes, pastry",
        "#MeToo,movement",
    ],
)
def test_a_line_that_could_mean_two_things_is_named(tmp_path, header, lines):
    with pytest.raises(UserError, match="line 4"):
        described(tmp_path, f"{header}\nArt,painting and sculpture\nBirds,owls and hawks\n{lines}\n")


@pytest.mark.parametrize("name", ["Star Wars: Episode I", "#MeToo", "A|B", "Art, design", "Art\uff0cdesign", "C#"])
def test_a_name_with_punctuation_is_read_as_review_writes_it(tmp_path, name):
    written = DescriptionFormat().write(b"topic,description\n", "file", [{"topic": name, "label": "some words"}])
    assert described(tmp_path, written.decode()) == {name: "some words"}


@pytest.mark.parametrize("name", ["Off-topic", "off topic", "OFF_TOPIC"])
def test_off_topic_means_none(tmp_path, name):
    found = described(tmp_path, f"topic,description\n{name},shops\nOff-topic forums,chat\n")
    assert found == {"none": "shops", "Off-topic forums": "chat"}
    assert match_labels([], [Label("page", "page", name, "line 2")], str).topics == {"page": "none"}
