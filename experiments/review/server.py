"""Serve the review page on loopback, to whoever holds its link and to nobody else."""

from __future__ import annotations

import logging
import secrets
import socket
from dataclasses import asdict
from typing import Any

import msgspec
from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from experiments.review.naming import suggest
from experiments.review.queues import Review
from experiments.review.summary import summarise
from tweetlang.labels.verdicts import Answer, Queue
from tweetlang.languages import ALL, NOT, name, normalise
from tweetlang.runtime.errors import TweetlangError

LOOPBACK = "127.0.0.1"

_SHORTCUTS = 9
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Judgement(msgspec.Struct):
    answer: Answer
    place: int = -1
    language: str | None = None
    id: str = ""  # and `time`: the verdict to undo
    time: str = ""


def open_server(review: Review, port: int = 0) -> tuple[BaseWSGIServer, str]:
    """A listening server and its link. The token follows `#`, which browsers keep out of requests."""
    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)
    token = secrets.token_urlsafe(24)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise TweetlangError(f"Cannot listen on port {port}: choose another with --port.") from error
    with listener:
        server = make_server(LOOPBACK, port, _app(review, token), threaded=True, fd=listener.fileno())
    return server, f"http://{LOOPBACK}:{server.port}/#{token}"


def _app(review: Review, token: str) -> Flask:
    app = Flask(__name__, static_folder="page", static_url_path="")
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=65536)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.before_request
    def admit() -> None:
        if request.endpoint not in ("page", "static"):
            _admit_own_page(token)

    @app.get("/about")
    def about() -> dict[str, Any]:
        return {
            "source": f"{review.subject.title}. Verdicts go to {review.path}.",
            "language": None if review.target == ALL else review.language,
            "common": _named(review.present[:_SHORTCUTS]),
            "tabs": [*review.queues, *([] if review.target == ALL else ["thresholds"])],
        }

    @app.route(f"/queues/<any({', '.join(review.queues)}):queue>", methods=["GET", "POST"])
    def posts(queue: Queue) -> dict[str, Any]:
        return _record(review, queue) if request.method == "POST" else review.view(queue)

    if review.target != ALL:
        app.add_url_rule("/thresholds", "thresholds", lambda: asdict(summarise(review)))

    @app.get("/languages")
    def languages() -> list[dict[str, str]]:
        return _named(suggest(request.args.get("typed", "")[:60], review.present))

    app.register_error_handler(HTTPException, lambda error: ({"error": error.description}, error.code))
    app.register_error_handler(msgspec.DecodeError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(TweetlangError, lambda error: ({"error": str(error)}, 500))
    app.after_request(_protect)
    return app


def _admit_own_page(token: str) -> None:
    offered = request.headers.get("Authorization", "")
    if not secrets.compare_digest(offered.encode(), f"Bearer {token}".encode()):
        abort(403, "Open the whole link that python -m experiments.review printed. Each start has a new one.")
    needs_origin = request.method == "POST" or request.origin is not None
    if needs_origin and request.origin != f"http://{request.host}":
        abort(403, "Only the review page may ask this.")


def _record(review: Review, queue: Queue) -> dict[str, Any]:
    """Save the request's verdict, and return the view after it."""
    judgement = msgspec.json.decode(request.get_data(), type=_Judgement)
    if judgement.answer == "undo":
        if key := review.undo(queue, judgement.id, judgement.time):
            return review.view(queue, first=key)
        return review.view(queue) | {
            "notice": "That verdict had been undone already. This tab has caught up."
        }
    if judgement.place not in range(len(review.queues[queue])):
        abort(400, "There is no such post.")
    language = normalise(judgement.language) if judgement.answer == "language" else None
    is_named = language is not None and not language.startswith(NOT)
    if judgement.answer != "skip" and not (
        is_named if review.target == ALL else judgement.answer != "language"
    ):
        abort(400, "That does not answer the question.")
    if review.record(queue, judgement.place, judgement.answer, language):
        return review.view(queue)
    return review.view(queue) | {
        "notice": "That post was judged already, and its verdict stands. This tab has caught up."
    }


def _named(codes: list[str]) -> list[dict[str, str]]:
    return [{"code": code, "name": name(code)} for code in codes]


def _protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
