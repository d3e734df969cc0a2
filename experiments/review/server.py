"""Serve the review page on loopback, to whoever holds its link and to nobody else."""

from __future__ import annotations

import logging
import secrets
import socket
from typing import Any

import msgspec
from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from experiments.review.queues import Review
from tweetlang.errors import TweetlangError
from tweetlang.evaluation.verdicts import Answer, Queue

LOOPBACK = "127.0.0.1"

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Judgement(msgspec.Struct):
    place: int
    answer: Answer


def open_server(review: Review, source: str, port: int = 0) -> tuple[BaseWSGIServer, str]:
    """A listening server and its link. The token follows `#`, which browsers keep out of requests."""
    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)
    token = secrets.token_urlsafe(24)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise TweetlangError(f"Cannot listen on port {port}: choose another with --port.") from error
    with listener:
        server = make_server(LOOPBACK, port, _app(review, source, token), threaded=True, fd=listener.fileno())
    return server, f"http://{LOOPBACK}:{server.port}/#{token}"


def _app(review: Review, source: str, token: str) -> Flask:
    app = Flask(__name__, static_folder="page", static_url_path="")
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=1024)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.route("/queues/<any(sample, disagreements):queue>", methods=["GET", "POST"])
    def posts(queue: Queue) -> dict[str, Any]:
        _admit_own_page(token)
        undone = _record(review, queue) if request.method == "POST" else None
        return review.view(queue, first=undone) | {"source": source}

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


def _record(review: Review, queue: Queue) -> int | None:
    """Save the request's verdict. If it is an undo, return the place of the post to show again."""
    judgement = msgspec.json.decode(request.get_data(), type=_Judgement)
    if judgement.place not in range(review.size(queue)):
        abort(400, "There is no such post.")
    review.record(queue, judgement.place, judgement.answer)
    return judgement.place if judgement.answer == "undo" else None


def _protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
