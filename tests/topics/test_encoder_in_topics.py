"""The encoder's vectors in descriptions, in the model of labels and in `relevance`."""

import itertools

import numpy as np
from kit import page, write_warc
from kit.topic_arrays import fit, surroundings
from scipy import sparse

from crawl_classify.features.encoder import Encoder
from crawl_classify.flows.stages.topics.encoding import encode
from crawl_classify.models.common.neighbours import unit_rows
from crawl_classify.models.topics.encoder import References
from crawl_classify.models.topics.folds import assign_folds
from crawl_classify.models.topics.model import TopicModel
from crawl_classify.models.topics.pages import Content, Labels
from crawl_classify.models.topics.scorers import EncoderScorer, LatentScorer, LinearScorer
from crawl_classify.models.topics.threshold import CutRule

SENTENCES = {
    "Cookery": [
        "Knead the dough and let it rise overnight.",
        "Roast the garlic with olive oil and salt.",
        "Simmer the soup until the lentils are soft.",
        "Whisk eggs with sugar for the cake.",
        "Fry the onions in butter until golden.",
    ],
    "Astronomy": [
        "The telescope showed the rings of Saturn.",
        "A comet passes Jupiter on its long orbit.",
        "The galaxy holds a black hole and many nebulae.",
        "A supernova is brighter than a billion suns.",
        "Two moons circle Mars.",
    ],
}


def test_descriptions_find_pages_that_share_no_word_with_them(project, only_stages, encoder_name):
    only_stages("topics")
    pages = {
        f"http://site{number}.example/{len(topic)}": (topic, " ".join(pair))
        for topic, sentences in SENTENCES.items()
        for number, pair in enumerate(itertools.combinations(sentences, 2))
    }

    def run():
        archive = {url: page("Notes", text=text) for url, (_, text) in pages.items()}
        summary = project.run(warc=write_warc(project.folder / "pages.warc", archive))
        return summary, project.mapping("SELECT url, topic FROM results")

    project.write(project.descriptions, "topic,description\nCookery,recipes and meals\nAstronomy,outer space\n")
    summary, found = run()
    assert "[topics] encoder" in summary and set(found.values()) == {None}

    project.set(topics={"encoder": encoder_name})
    assert run()[1] == {url: topic for url, (topic, _) in pages.items()}
    pages["http://new.example/"] = ("Astronomy", "Venus and Mercury are the planets nearest to our star.")
    summary, found = run()
    assert "scored 1 new or changed page" in summary and found["http://new.example/"] == "Astronomy"

    del pages["http://new.example/"]
    labelled = "".join(f"{url},{topic}\n" for url, (topic, _) in list(pages.items())[::3])
    project.write(project.topic_labels, f"url,label\n{labelled}")
    assert run()[1] == {url: topic for url, (topic, _) in pages.items()}
    assert {"encoder", "blend-without-encoder"} < set(project.column("SELECT model FROM model_metrics"))


def test_an_empty_text_has_no_direction_and_an_english_model_reads_no_other_language(tmp_path, encoder_name):
    encoded = encode(Encoder(encoder_name, tmp_path), [" \n", "bread"])
    assert encoded.descriptions.any(axis=1).tolist() == [False, True]
    assert not encoded.is_multilingual


def two_languages(encoder_noise):
    """Four subjects, of which the last has no label. Words are no use across languages, and only `en` has labels."""
    rng, subject, is_german = np.random.default_rng(0), np.arange(240) % 4, np.arange(240) >= 120
    vectors = unit_rows(np.eye(24)[subject + 4 * is_german] + 0.15 * rng.normal(size=(240, 24)))
    embeddings = unit_rows(np.eye(32)[subject] + encoder_noise * rng.normal(size=(240, 32)))
    content = Content(
        sparse.csr_array(vectors.clip(0)), vectors, [], embeddings, np.where(is_german, "de", "en").tolist()
    )
    return content, subject, is_german, np.where((np.arange(240) < 48) & (subject < 3), subject, -1)


def test_labels_in_one_language_find_pages_in_another():
    content, subject, is_german, y = two_languages(0.1)
    labels = Labels(y, 3, np.arange(240), assign_folds(y, np.arange(240), np.arange(240)))
    scorers = {"linear": LinearScorer(), "latent": LatentScorer(), "encoder": EncoderScorer()}
    model = TopicModel(scorers, list(scorers), np.zeros(24, np.float32), CutRule())
    scores, _, verdicts = fit(model, content, surroundings(content.vectors), labels)
    found = np.where(verdicts.novelty > 0.5, 3, verdicts.probabilities.argmax(axis=1))
    assert np.mean((found == subject)[is_german]) > 0.95
    assert all(np.allclose(own, scores[name], atol=1e-4) for name, own in model.score(content).items())

    relevance = References.fit(content, content.vectors, np.flatnonzero(y == 0), y).relevance(content, content.vectors)
    assert relevance[is_german & (subject == 0)].min() > relevance[is_german & (subject > 0)].max()


def test_an_encoder_that_validates_badly_is_left_out_of_relevance():
    content, _, is_german, y = two_languages(10)
    content = content._replace(
        vectors=unit_rows(content.vectors + 0.25 * np.random.default_rng(1).normal(size=(240, 24)))
    )
    rows = np.flatnonzero(y >= 0)
    found = [
        References.fit(own, own.vectors, rows, y).relevance(own, own.vectors)[~is_german]
        for own in (content, content._replace(embeddings=None))
    ]
    assert np.allclose(*found, atol=1e-6)
