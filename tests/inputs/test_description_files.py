import pytest

from crawl_classify.flows.labels import match_descriptions
from crawl_classify.store.errors import UserError
from crawl_classify.store.user_files.descriptions import read_descriptions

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
