"""The review page's web server. It listens on loopback, and answers only those who hold its link.

The page in `page/` makes these requests, and each reply is JSON:

- `GET /about`: what is under review, and which tabs there are.
- `GET /queues/NAME`: the next post of a queue (see `queues`), and the progress so far.
- `POST /queues/NAME`: save or undo the reviewer's answer (a *verdict*). The reply is as for GET.
- `GET /thresholds`: the table of precision and recall by threshold.
- `GET /languages?typed=TEXT`: the languages that a typed text may mean.

A `Review` holds the queues and saves the verdicts. A *view* is its reply for one queue. `review.present`
lists the languages of the posts, and `review.named()` lists those that the verdicts name.
"""

import logging
import secrets
import socket
import threading
from dataclasses import asdict
from typing import Any

import msgspec
from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from experiments.review.language_search import suggest
from experiments.review.queues import GOALS, Review
from experiments.review.summary import summarise
from tweetlang.labels.verdicts import Answer, Queue
from tweetlang.languages import ALL, NOT, UNKNOWN, name, normalise
from tweetlang.runtime.errors import TweetlangError

LOOPBACK = "127.0.0.1"

_SHORTCUTS = 9  # Languages that have a digit key.
_OTHERS = 6  # Further languages that have a button.
_LOOKUP = threading.Lock()  # Each keystroke is a request, and the cache in langcodes is not thread-safe.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Judgement(msgspec.Struct):
    """The body of a POST request."""

    answer: Answer
    place: int = -1  # The post's row in `Review.posts`.
    language: str | None = None
    id: str = ""  # With `time`, this identifies the verdict to undo.
    time: str = ""


def open_server(review: Review, port: int = 0) -> tuple[BaseWSGIServer, str]:
    """Return a listening server and its link, which holds a secret token that requests for data must give.

    The token is in the URL's fragment, after `#`, which browsers do not send. The page's script reads it
    there and sends it in the Authorization header.
    """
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
    """Build the Flask application, with the routes that are listed above."""
    app = Flask(__name__, static_folder="page", static_url_path="")
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=65536)
    # The page asks either whether posts are in one target language, or which language each is in.
    one_target, shortcuts = review.target != ALL, review.present[:_SHORTCUTS]
    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))

    @app.before_request
    def admit() -> None:
        """Refuse a request for data that lacks the token, or that comes from another site."""
        if request.endpoint in ("page", "static"):
            return
        offered = request.headers.get("Authorization", "")
        if not secrets.compare_digest(offered.encode(), f"Bearer {token}".encode()):
            abort(403, "Open the whole link that python -m experiments.review printed. It is new each time.")
        needs_origin = request.method == "POST" or request.origin is not None
        if needs_origin and request.origin != f"http://{request.host}":
            abort(403, "Only the review page may ask this.")

    @app.after_request
    def protect(response: Response) -> Response:
        """Add the security headers to every reply."""
        response.headers.update(_HEADERS)
        return response

    @app.get("/about")
    def about() -> dict[str, Any]:
        """Describe what is under review. `common` lists the languages that have a digit key."""
        return {
            "source": f"{review.subject.title}. Verdicts go to {review.path}.",
            "language": None if review.target == ALL else review.language,
            "common": _named(shortcuts),
            "hasGold": review.subject.has_gold,
            "keptFrom": review.kept_from,
            "tabs": [tab for tab in GOALS if tab in review.queues] + (["thresholds"] if one_target else []),
        }

    @app.route(f"/queues/<any({', '.join(review.queues)}):queue>", methods=["GET", "POST"])
    def posts(queue: Queue) -> dict[str, Any]:
        """Save any posted verdict, and return the queue's view with the languages to offer as buttons."""
        view = _record(review, queue) if request.method == "POST" else review.view(queue)
        if not (review.asks_for_name(queue) and view["post"]):
            return view
        # Besides the languages that have a digit key, offer the model's guesses and the languages of earlier
        # verdicts.
        guesses = view["post"].pop("guesses", {})
        others = [code for code in review.named() if code not in (*shortcuts, *guesses)]
        likely = _named([*guesses, *others][:_OTHERS])
        return view | {"others": [each | {"probability": guesses.get(each["code"])} for each in likely]}

    if one_target:
        app.add_url_rule("/thresholds", "thresholds", lambda: asdict(summarise(review)))

    @app.get("/languages")
    def languages() -> dict[str, Any]:
        """Suggest languages for the typed text, given those that the verdicts and posts already have."""
        with _LOOKUP:
            found = suggest(request.args.get("typed", "")[:60], [*review.named(), *review.present])
        return {"languages": _named(found.codes), "certain": found.is_certain}

    app.register_error_handler(HTTPException, lambda error: ({"error": error.description}, error.code))
    app.register_error_handler(msgspec.DecodeError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(TweetlangError, lambda error: ({"error": str(error)}, 500))
    return app


def _record(review: Review, queue: Queue) -> dict[str, Any]:
    """Save the request's verdict, and return the view after it."""
    judgement = msgspec.json.decode(request.get_data(), type=_Judgement)
    if judgement.answer == "undo":
        if (place := review.undo(queue, judgement.id, judgement.time)) is not None:
            return review.view(queue, place)
        return review.view(queue, notice="That verdict had been undone already. This tab has caught up.")
    if judgement.place not in range(len(review.posts)):
        abort(400, "There is no such post.")
    # Check that the answer suits the question. A named language must be a real one or "unknown", and not a
    # negative label such as `not-en`. A yes or no needs a target language.
    language = None
    if judgement.answer == "language":
        language = UNKNOWN if judgement.language == UNKNOWN else normalise(judgement.language)
        is_answer = review.asks_for_name(queue) and language is not None and not language.startswith(NOT)
    else:
        is_answer = judgement.answer == "skip" or review.target != ALL
    if not is_answer:
        abort(400, "That does not answer the question.")
    if review.record(queue, judgement.place, judgement.answer, language):
        return review.view(queue)
    return review.view(queue, notice="That post was judged already, and that stands. This tab has caught up.")


def _named(codes: list[str]) -> list[dict[str, str]]:
    """Pair each code with its English name, for the page's buttons."""
    return [{"code": code, "name": name(code)} for code in codes]
