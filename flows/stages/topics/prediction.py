"""Trains when labels, descriptions, settings or enough pages have changed, and otherwise scores only what is new."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ....models.common.metrics import predictions
from ....models.common.neighbours import thread_pools
from ....models.topics.pages import Surroundings
from ....store.queries import SQL
from ....store.wording import counted, percent
from ...context import RunContext
from ...user_code import code_key
from ..retraining import Basis, Stored, reason_to_train
from .advice import check_descriptions, propose_topics, queue_pages, queue_suspect_labels
from .rows import page_rows
from .training import TrainedTopicModel, crawl_verdicts, score_changed_topics, train
from .training_set import TrainingSet


def predict_topics(run: RunContext, training_set: TrainingSet, is_fresh: np.ndarray) -> None:
    with thread_pools().limit(limits=1):
        corpus, keys = training_set.corpus, training_set.content_keys()
        classifier = run.settings.topics.classifier
        user_code = code_key(run.project.folder, classifier) if classifier else ""
        stored: Stored[TrainedTopicModel] | None = run.models.load(run.stage, user_code)
        stored_rows = stored.model.rows_of(corpus.urls, keys) if stored else np.full(len(corpus), -1)
        basis = _basis(run, training_set)
        if stored and not reason_to_train(stored, basis, _drift(run, stored.model, stored_rows)):
            trained = stored.model
            stored_rows[is_fresh | ~_is_published(run, trained, corpus.urls, keys)] = -1
            written = np.flatnonzero(stored_rows < 0)
            pages, content = run.step(score_changed_topics, trained, training_set, stored_rows)
            is_trainable = training_set.is_trainable[: len(corpus)]
            around = Surroundings(pages.neighbours, corpus.adjacency, is_trainable, crawl_verdicts(run, corpus.urls))
        else:
            trained, content, around = train(run, training_set)
            pages, written = trained.pages, np.arange(len(corpus))
            compact = replace(trained, pages=pages._replace(vectors=pages.vectors.astype(np.float16)))
            run.models.store(run.stage, Stored(basis, compact), user_code)

        verdicts = trained.model and trained.model.predict(pages.scores, around)
        rows = page_rows(training_set.rows, trained, pages, verdicts, written, content)
        rows = rows.append_column("content_key", [keys[written]])
        run.db.execute(SQL["write_page_topics"], {"trained_in": trained.run_id}, scored=rows)
        if verdicts:
            _record_validation(run, training_set, trained, len(written))
            check_descriptions(run, training_set, trained)
            queue_pages(run, training_set, pages, verdicts)
            queue_suspect_labels(run, training_set, trained)
            propose_topics(run, training_set, pages)


def _basis(run: RunContext, training_set: TrainingSet) -> Basis:
    urls = training_set.urls
    labels = {urls[row]: training_set.classes[training_set.y[row]] for row in np.flatnonzero(training_set.y >= 0)}
    settings = run.settings.topics, training_set.encoded and training_set.encoded.fingerprint
    return Basis(settings, (labels, {urls[row] for row in training_set.references}, training_set.described_texts))


def _drift(run: RunContext, trained: TrainedTopicModel, stored_rows: np.ndarray) -> str | None:
    changed_share = 1 - np.count_nonzero(stored_rows >= 0) / max(len(stored_rows), len(trained.keys), 1)
    return "many pages changed" if changed_share > run.settings.topics.retrain_share else None


def _is_published(run: RunContext, trained: TrainedTopicModel, urls: list[str], keys: np.ndarray) -> np.ndarray:
    """Whether the last results hold this model's prediction for each page as it is now."""
    previous = run.db.mapping(SQL["last_content_keys"], {"run_id": trained.run_id})
    return np.array([previous.get(url) == key for url, key in zip(urls, keys.tolist(), strict=True)], bool)


def _record_validation(run: RunContext, training_set: TrainingSet, trained: TrainedTopicModel, scored: int) -> None:
    validation = trained.validation
    assert validation is not None
    metrics = validation.metrics or {validation.chosen: {"validated_pages": 0}}
    for name, values in metrics.items():
        run.record_metrics("topics", name, values, chosen=name == validation.chosen)
    labels = (training_set.labels[url] for url in trained.validated_urls)
    pairs = Counter(
        zip(labels, (training_set.classes[best] for best in predictions(validation.probabilities)[0]), strict=True)
    )
    run.db.write("topic_confusion", [{"label": a, "predicted": b, "pages": n} for (a, b), n in sorted(pairs.items())])

    method = "learnt" if run.settings.topics.model == "auto" else run.settings.topics.model
    given = {"description": len(training_set.described_texts), "label": int(np.sum(training_set.y >= 0))}
    line = f"{method} from " + " and ".join(counted(count, kind) for kind, count in given.items() if count)
    if len({label for label, _ in pairs}) > 1:  # On one kind of label, any model is right.
        line += f", {percent(metrics[validation.chosen]['accuracy'])} right on {len(validation.rows):,} held out"
    elif given["description"]:
        line += "; only labelled pages can show how often it is right"
    if trained.run_id != run.run_id:
        line += f"; trained in run {trained.run_id}, it scored {counted(scored, 'new or changed page')}"
    run.note(line)
