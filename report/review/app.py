"""The review page's addresses."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from ...store.errors import UserError
from ...store.project import ProjectFolder
from ..document import render_report, templates
from ..querying import reading
from .answers import Labelling
from .cards import card_for
from .labelling import Labeller, OutdatedPageError
from .learning import Learn, Learner
from .queue import ReviewQueue
from .server import TokenGuard


class _Undo(BaseModel):
    number: int


def make_app(project: ProjectFolder, labeller: Labeller, learn: Learn, token: str) -> Starlette:
    learner, numbered_topics = Learner(learn), []

    @contextmanager
    def opened_queue() -> Iterator[ReviewQueue]:
        """Anew for each request, so that it sees the latest run, edits and label files."""
        with reading(project) as connection:
            yield ReviewQueue(connection, labeller, numbered_topics)

    def page(_: Request) -> Response:
        files = [
            path.relative_to(project.folder) if path.is_relative_to(project.folder) else path
            for path in labeller.paths()
        ]
        with reading(project) as connection:
            return HTMLResponse(render_report(project, connection, review={"token": token, "files": files}))

    def items(_: Request) -> Response:
        with opened_queue() as queue:
            return JSONResponse({"items": queue.items()})

    def card(request: Request) -> Response:
        with opened_queue() as queue:
            found = card_for(queue, request.query_params.get("kind", "any"), request.query_params.get("item", ""))
            return JSONResponse({"html": templates().get_template("card.html").render(card=found, topics=queue.topics)})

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
        return JSONResponse(asdict(learner.progress))

    def refuse(_: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), 409 if isinstance(error, OutdatedPageError) else 400)

    routes = [
        Route("/", page),
        Route("/queue", items),
        Route("/card", card),
        Route("/label", label, methods=["POST"]),
        Route("/undo", undo, methods=["POST"]),
        Route("/learning", learning, methods=["GET", "POST"]),
    ]
    guard = Middleware(TokenGuard, token=token)
    return Starlette(routes=routes, middleware=[guard], exception_handlers={UserError: refuse, ValidationError: refuse})
