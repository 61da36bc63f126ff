"""What a run does for wiki edits: it learns from new labels, catches up on wikis, and publishes the verdicts."""

from contextlib import ExitStack, closing
from datetime import timedelta

from ....report.model_terms import MODELS
from ....store.edits import open_store, store_path
from ....store.edits_view import import_edits
from ....store.errors import UserError
from ....store.queries import SQL
from ....store.user_files.edit_labels import EditLabels
from ....store.user_files.forgotten import read_forgotten
from ....store.wording import counted
from ...context import RunContext
from ...settings.vandalism import Wiki
from ..retraining import Basis, Stored, reason_to_train

MAX_NAMED_EDITS = 10


def refresh_edits(run: RunContext, labels: EditLabels) -> None:
    settings = run.settings.vandalism
    if run.project.edits.exists() or labels.of_wiki_edits():
        _train(run, labels)
    if not (run.request.no_crawl or run.trial):
        for wiki in settings.wikis:
            try:
                run.step(catch_up_on_wiki, run, wiki)
            except UserError as error:
                run.attention(f"a wiki was not caught up: {error}")
    run.db.append("review_queue", import_edits(run.db, run.project, labels))
    if vandalism := run.db.rows(SQL["new_vandal_edits"]):
        from ...edits.watching import described

        run.attention(f"{counted(len(vandalism), 'vandal edit')} on watched wikis")
        for edit in vandalism[:MAX_NAMED_EDITS]:
            run.attention(described(edit))
    if store_path(run.project).exists() and not run.trial:
        with open_store(run.project) as store:
            store.prune_contents(timedelta(settings.keep_texts_days), {edit_id for _, edit_id in labels.by_edit})


def _train(run: RunContext, labels: EditLabels) -> None:
    from ....models.vandalism.detector import shipped
    from ...edits.detectors import model_file, trained_detector, word_lists
    from ...edits.examples import examples_file
    from ...edits.training import TooFewLabels, fingerprint, train_edits

    settings, detector = run.settings.vandalism, trained_detector(run.project)
    # This model is the user's own data, so its file holds one fingerprint of its settings and labels.
    basis = Basis(fingerprint(settings, labels, word_lists(run.project, settings)))
    stored = detector and Stored(Basis(detector.about["fingerprint"]), detector)
    has_examples = detector or labels.of_wiki_edits() or examples_file(run.project).exists()
    if has_examples and settings.model != "shipped" and reason_to_train(stored, basis):
        try:
            detector = run.step(train_edits, run.project, settings, None, None, run.remind)
            chosen = detector.about["chosen"]
            in_use = MODELS["vandalism"].get(f"edits-{chosen}", chosen)
            run.note(f"trained on {counted(detector.about['edits'], 'edit')}; in use: {in_use}")
        except TooFewLabels as error:
            run.remind(f"the built-in model scores edits. {error}")
            model_file(run.project).unlink(missing_ok=True)  # The labels that taught it have been taken back.
            detector = None
    if detector and settings.model != "shipped":
        for name, metrics in detector.about["candidates"].items():
            run.record_metrics("vandalism", f"edits-{name}", metrics, name == detector.about["chosen"])
    else:
        run.record_metrics("vandalism", "edits-shipped", shipped("edits").about["metrics"], True)


def catch_up_on_wiki(run: RunContext, wiki: Wiki) -> None:
    from ...edits.detectors import predictor_for
    from ...edits.watching import Watcher, api_for, watching

    settings = run.settings.vandalism
    with closing(api_for(wiki, run.settings.crawl.contact)) as api, ExitStack() as stack:
        if f"http://{api.name}/" in read_forgotten(run.project.forgotten):
            return
        try:
            stack.enter_context(watching(run.project, api))
        except UserError:
            run.note(f"{api.name} is being watched")
            return
        stack.close()  # A watcher that starts now must not have to wait.
        watcher = Watcher(api, stack.enter_context(open_store(run.project)), settings.namespaces, channels=())
        if warning := watcher.gap_warning():
            run.attention(warning)
        count = 0
        for size in watcher.catch_up(predictor_for(run.project, settings)):
            count += size
            run.runner.progress(f"{api.name}: {counted(count, 'edit')}")
        run.note(f"{api.name}: {counted(count, 'new edit')}")
