"""The command `python -m experiments.review`, which serves a local page on which a person labels posts.

It shows the posts of a training run, or of any files as a model classifies them. Each answer (a *verdict*) is
appended to a reviews file, which later runs read. The page has several *queues* of posts, described in
`queues`. One of them, Teach, does active learning, and so needs the model itself.
"""

import argparse
import glob
import shlex
from pathlib import Path

from experiments.command import run_command, say
from experiments.pin.place import ALIAS
from experiments.records import find_run, latest_runs
from experiments.review import reviews_file
from experiments.review.language_search import suggest
from experiments.review.queues import Review
from experiments.review.server import open_server
from experiments.review.subjects import Subject, of_model, of_run
from experiments.review.summary import summarise
from experiments.store import open_store
from tweetlang.classifier import check_threshold
from tweetlang.labels.verdicts import DEFAULT_FILE
from tweetlang.languages import ALL
from tweetlang.reading import Fields
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.progress import Progress


def main() -> None:
    """Serve the review page, or with --summary print the table of thresholds."""
    options = _parser().parse_intermixed_args()
    subject, run_reviews = _subject(options)
    if subject.target == ALL and (options.summary or options.threshold is not None):
        raise TweetlangError("A threshold belongs to one language. Name it with --language.")
    path = (options.reviews or run_reviews or Path(DEFAULT_FILE)).expanduser().absolute()
    review = Review(subject, path, None if options.threshold is None else check_threshold(options.threshold))
    if options.summary:
        print(summarise(review))
    else:
        _serve(review, options.port)


def _parser() -> argparse.ArgumentParser:
    about = "Label posts on a local page."
    parser = argparse.ArgumentParser("python -m experiments.review", description=about)
    add = parser.add_argument
    add("sources", nargs="*", metavar="RUN | FILE", help="default: the latest sweep's last run")
    add("--model", help=f"folder, model file or models:/ URI that reads the files; default: {ALIAS}")
    add("--language", help="ask a many-language model about this language alone")
    add("--threshold", type=float, help="the lowest score in the kept queue; default: the model's")
    add("--summary", action="store_true", help="print precision and recall by threshold, and open no page")
    add("--reviews", type=Path, metavar="FILE", help=f"default: the run's data.reviews, or {DEFAULT_FILE}")
    add("--port", type=int, default=0, help="default: any that is free")
    for role in ("text", "label", "id"):
        add(f"--{role}", metavar="FIELD", help=f"column or dotted path of the files' {role}")
    return parser


def _subject(options: argparse.Namespace) -> tuple[Subject, Path | None]:
    """Load the run, or the model and files, that the arguments name. Also return a run's reviews file."""
    sources, fields = options.sources, Fields(options.text, options.label, options.id)
    are_files = len(sources) > 1 or any(Path(each).exists() or glob.glob(each) for each in sources)  # noqa: PTH207
    if options.model or are_files or fields != Fields():
        if not sources:
            raise TweetlangError("Name the files of posts for the model to read.")
        return of_model(options.model or ALIAS, sources, fields, options.language), None
    client = open_store(create=False)
    run = find_run(client, sources[0], latest_wins=True) if sources else latest_runs(client)[-1]
    return of_run(run, options.language), reviews_file(run)


def _serve(review: Review, port: int) -> None:
    """Serve the page until Ctrl-C, and then sum up the verdicts."""
    review.view("sample")  # Read the reviews file now, so that a damaged one stops the command at once.
    if classifier := review.subject.classifier:
        with Progress(say, "choosing the posts to teach"):
            review.open_teach_queue(classifier)
    else:
        say("This run's model has been deleted, so there is no Teach queue.")
    suggest("a", [])  # Load the language names now, so that the page's first search is not slow.
    server, link = open_server(review, port)
    say(f"{review.subject.title}. Verdicts go to {review.path}.")
    say("Open this link. Ctrl-C stops the page; every verdict is saved as you give it.")
    print(link, flush=True)
    server.serve_forever()  # Returns on Ctrl-C.
    counts = {queue: review.judged(queue) for queue in review.queues}
    say(f"\nVerdicts by queue: {', '.join(f'{queue} {count:,}' for queue, count in counts.items())}.")
    if any(counts.values()):
        is_usual = review.path == Path(DEFAULT_FILE).absolute()
        setting = "" if is_usual else f" with {shlex.quote(f'data.reviews={review.path}')}"
        say(f"Run a sweep on these posts{setting} to use them.")
        if review.target != ALL:
            print(f"\n{summarise(review)}")


if __name__ == "__main__":
    run_command(main)
