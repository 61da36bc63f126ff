"""The review page's addresses."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ...store.errors import UserError
from ...store.project import ProjectFolder
from ...store.reading import open_results
from ..document import render_report, templates
from .answers import Labelling
from .cards import card_for
from .labelling import Labeller, OutdatedPageError
from .learning import Learn, Learner
from .queue import ReviewQueue
from .search_card import SEARCH_KINDS, search_card
from .server import TokenGuard

_SCRIPTS = Path(__file__).parents[1] / "static" / "review"


class _CardRequest(BaseModel):
    kind: str = "any"
    item: str = ""
    limit: int = 50


class _Undo(BaseModel):
    number: int


def make_app(project: ProjectFolder, labeller: Labeller, learn: Learn, token: str, memory_gb: float) -> Starlette:
    learner, numbered_topics = Learner(learn), []

    @contextmanager
    def opened_queue() -> Iterator[ReviewQueue]:
        """Anew for each request, so that it sees the latest run, edits and label files."""
        with open_results(project, memory_gb) as connection:
            yield ReviewQueue(connection, labeller, numbered_topics)

    def results_name() -> str:
        """It changes with each run, so a tab can tell that its report is old."""
        return project.results.resolve().name

    def page(_: Request) -> Response:
        files = [
            path.relative_to(project.folder) if path.is_relative_to(project.folder) else path
            for path in labeller.paths()
        ]
        review = {"token": token, "files": files, "results": results_name()}
        with open_results(project, memory_gb) as connection:
            return HTMLResponse(render_report(project, connection, review=review))

    def items(_: Request) -> Response:
        with opened_queue() as queue:
            return JSONResponse({"items": queue.items()})

    def card(request: Request) -> Response:
        asked = _CardRequest.model_validate(dict(request.query_params))
        with opened_queue() as queue:
            if asked.kind in SEARCH_KINDS:
                found = search_card(queue, asked.kind, asked.item, asked.limit)
            else:
                found = card_for(queue, asked.kind, asked.item)
            return JSONResponse({"html": templates().get_template("card.html").render(card=found, topics=queue.topics)})

    def topics(_: Request) -> Response:
        with opened_queue() as queue:
            return JSONResponse({"topics": queue.described_topics()})

    def give(action: Labelling) -> Response:
        with opened_queue() as queue:
            return JSONResponse(labeller.give(action, queue.redirects)._asdict())

    async def label(request: Request) -> Response:
        return await run_in_threadpool(give, Labelling.model_validate_json(await request.body()))

    async def undo(request: Request) -> Response:
        number = _Undo.model_validate_json(await request.body()).number
        return JSONResponse({"message": await run_in_threadpool(labeller.undo, number)})

    def learning(request: Request) -> Response:
        if request.method == "POST":
            learner.start()
        return JSONResponse(asdict(learner.progress) | {"results": results_name()})

    def refuse(_: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), 409 if isinstance(error, OutdatedPageError) else 400)

    routes = [
        Route("/", page),
        Route("/queue", items),
        Route("/card", card),
        Route("/topics", topics),
        Mount(f"/scripts/{token}", StaticFiles(directory=_SCRIPTS)),
        Route("/label", label, methods=["POST"]),
        Route("/undo", undo, methods=["POST"]),
        Route("/learning", learning, methods=["GET", "POST"]),
    ]
    guard = Middleware(TokenGuard, token=token)
    return Starlette(routes=routes, middleware=[guard], exception_handlers={UserError: refuse, ValidationError: refuse})
