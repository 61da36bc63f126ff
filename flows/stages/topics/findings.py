"""Reports what the last training found: its metrics, the labels that look wrong and the descriptions to reword."""

from collections import Counter

from ....store.label_origins import CHECKED, LabelOrigins
from ....store.wording import counted, listed, percent
from ...context import RunContext
from .stored import TrainingSummary
from .supervision import Supervision

_SUSPECT_CHANCE, _MAX_SUSPECTS = 0.85, 50


def report_training(run: RunContext, given: Supervision, summary: TrainingSummary, scored: int) -> None:
    """`scored` counts the pages that were scored tonight."""
    _record_validation(run, given, summary, scored)
    _check_descriptions(run, summary)
    _queue_suspect_labels(run, given, summary)


def _record_validation(run: RunContext, given: Supervision, summary: TrainingSummary, scored: int) -> None:
    assert summary.chosen is not None
    metrics = summary.metrics or {summary.chosen: {"validated_pages": 0}}
    for name, values in metrics.items():
        run.record_metrics("topics", name, values, chosen=name == summary.chosen)
    pairs = Counter((given.labels[page.url], page.predicted) for page in summary.held_out)
    run.db.write("topic_confusion", [{"label": a, "predicted": b, "pages": n} for (a, b), n in sorted(pairs.items())])

    method = "learnt" if run.settings.topics.model == "auto" else run.settings.topics.model
    counts = {"description": len(given.described_texts), "label": len(given.labels)}
    line = f"{method} from " + " and ".join(counted(count, kind) for kind, count in counts.items() if count)
    if len({label for label, _ in pairs}) > 1:  # On one kind of label, any model is right.
        line += f", {percent(metrics[summary.chosen]['accuracy'])} right on {len(summary.held_out):,} held out"
    elif given.described_texts:
        line += "; only labelled pages can show how often it is right"
    if summary.run_id != run.run_id:
        line += f"; trained in run {summary.run_id}, it scored {counted(scored, 'new or changed page')}"
    run.note(line)


def _check_descriptions(run: RunContext, summary: TrainingSummary) -> None:
    if summary.unmatched:
        advice = "Use words that its pages use" + " (in their language, or set [topics] encoder)" * (not run.encoder)
        run.remind(f"no page clearly matches the description of {listed(summary.unmatched)}. {advice}, or label a page")
    if pairs := [f"{first} and {second}" for first, second in summary.alike]:
        run.remind(
            f"these topics match nearly the same pages: {listed(pairs)}. Reword them, or label a few pages of each"
        )


def _queue_suspect_labels(run: RunContext, given: Supervision, summary: TrainingSummary) -> None:
    """Labels that a model which never saw them contradicts with confidence, unless a person has checked them."""
    entries, checked = [], set(LabelOrigins(run.project).pages(given.labels).get(CHECKED, ()))
    for url, found, chance in summary.held_out:
        label = given.labels[url]
        if found != label and chance >= _SUSPECT_CHANCE and url in given.corpus.index and url not in checked:
            entries.append((url, f"Labelled {label}, but it looks like {found} ({chance:.0%})", 0.9 * chance))
    entries = sorted(entries, key=lambda entry: -entry[2])[:_MAX_SUSPECTS]
    run.queue_for_review("topic_label", entries)
    if entries:
        run.remind(f"{counted(len(entries), 'label')} to check in `review`: {listed((e[0] for e in entries), 1)}")
