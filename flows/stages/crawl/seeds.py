"""Tonight's seeds and their labels, and whether they make the run a trial."""

from contextlib import suppress
from dataclasses import replace

from ....crawler.sources.seed import Seed
from ....crawler.sources.seeds import ONE_PAGE, NeedsRequestsError, SeedReader
from ....store.errors import UserError
from ....store.generations import read_last_night
from ....store.queries import SQL
from ....store.user_files.topic_labels import Label
from ....store.wording import counted, listed
from ...context import RunContext
from ...inputs import InputHistory


def read_seeds(run: RunContext, reader: SeedReader) -> list[Seed]:
    def earlier() -> list[Seed]:
        rows = run.db.rows(SQL["last_seeds"])
        return [Seed(row["given"], row["label"], row["place"], trusted=False) for row in rows]

    nightly, seeds = InputHistory(run.project).nightly, []
    for source in run.inputs.seeds:
        seeds += (found := reader.read(source if "://" in source else str(run.project.folder / source), earlier))
        if found[0].place == ONE_PAGE and nightly and source in nightly.seeds:
            before = {(seed.url, seed.place) for seed in earlier()}
            if len(before) > 1 and (found[0].url, ONE_PAGE) not in before:
                raise UserError(
                    f"{found[0].given} was a list of seeds last time, and is an ordinary page now. Nothing was changed."
                )
    rows = [{"given": seed.given, "url": seed.url, "label": seed.label, "place": seed.place} for seed in seeds]
    run.db.write("seeds", rows)
    remarks = list(reader.remarks)
    if invalid := [f"{seed.given!r} ({seed.place})" for seed in seeds if seed.url is None]:
        remarks.append(f"{counted(len(invalid), 'seed')} with no http or https address: {listed(invalid)}")
    for remark in remarks:
        if all(note.text != remark for note in run.notes):  # The seeds may be read twice.
            run.remind(remark)
    return seeds


def reread_seeds(run: RunContext) -> None:
    """For their labels, which a person may have changed. The last run's are used if a list needs a request."""
    sources = run.inputs.seeds
    with suppress(NeedsRequestsError):
        if sources and (run.request.seeds or all((run.project.folder / source).is_file() for source in sources)):
            read_seeds(run, SeedReader(None))
            return
    run.db.carry_over("seeds")


def with_trial_decided(run: RunContext, seeds: list[str]) -> RunContext:
    """Says so if the run is a trial. A list that only adds to the last night's seeds makes none."""
    if not run.request.no_crawl:
        history, hops = InputHistory(run.project), run.settings.crawl.hops
        has_grown = set(run.db.column(SQL["last_seed_urls"])) <= set(seeds)
        has_grown = has_grown and not history.goes_on_with_trial(run.inputs, hops)
        run = replace(run, inputs=history.marked_if_trial(run.inputs, hops, has_grown))
    if run.trial:
        run.note(
            "a trial, since flags differ from the project's nights: the next night goes on as if it had not run. "
            "`crawl-classify run --end-trial` brings back the last night's results"
        )
    return run


def seed_labels(run: RunContext) -> list[Label]:
    """A trial on other seeds keeps the labels of the project's own."""
    query = SQL["seed_labels"]
    labels = [Label(**row) for row in run.db.rows(query)]
    nightly = InputHistory(run.project).nightly
    sources = (nightly and nightly.seeds) or (run.project.seeds.name,)
    if not run.inputs.trial or sources == run.inputs.seeds:
        return labels
    own = [Label(*row) for row in read_last_night(run.project, query)]
    if all((run.project.folder / source).is_file() for source in sources):  # A person may have changed them since.
        earlier = [Seed(row.given, row.label, row.place, trusted=False) for row in own]
        with suppress(NeedsRequestsError, UserError):
            own = [
                Label(seed.given, seed.url, seed.label, seed.place)
                for source in sources
                for seed in SeedReader(None).read(str(run.project.folder / source), earlier.copy)
            ]
    relabelled = {label.url for label in labels}
    return [label for label in own if label.url not in relabelled] + labels
