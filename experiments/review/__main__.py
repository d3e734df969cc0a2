"""python -m experiments.review: check a run's posts by eye, on a local page."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from experiments.command import run_command, say
from experiments.records import Run, find_run, latest_runs
from experiments.review import reviews_file
from experiments.store import open_store
from tweetlang.evaluation.verdicts import DEFAULT_FILE


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.review", description=__doc__.partition(": ")[2])
    parser.add_argument("run", nargs="?", help="a run's id or name; default: the latest sweep's last run")
    parser.add_argument("--reviews", type=Path, metavar="FILE", help="default: the run's data.reviews")
    parser.add_argument("--port", type=int, default=0, help="default: any that is free")
    options = parser.parse_args()
    client = open_store(create=False)
    run = find_run(client, options.run) if options.run else latest_runs(client)[-1]
    path = options.reviews or reviews_file(run) or Path(DEFAULT_FILE)
    _serve(run, path.expanduser().absolute(), options.port)


def _serve(run: Run, path: Path, port: int) -> None:
    from experiments.review.queues import Review
    from experiments.review.server import open_server

    review = Review(run.table("labels.parquet"), run.target, path)
    source = f"Run {run.title}. Verdicts go to {path}."
    server, link = open_server(review, source, port)
    say(source)
    if run.path("eval.gold"):
        say("This run has eval.gold. The random sample is the truth only of runs that have none.")
    say("Open this link. Ctrl-C stops the page; every verdict is saved as you give it.")
    print(link, flush=True)
    server.serve_forever()  # returns on Ctrl-C
    counts = {queue: review.view(queue)["judged"] for queue in ("sample", "disagreements")}
    setting = "" if path == Path(DEFAULT_FILE).absolute() else f" with {shlex.quote(f'data.reviews={path}')}"
    say(f"\nSampled verdicts: {counts['sample']:,}. Corrections: {counts['disagreements']:,}.")
    if any(counts.values()):
        say(f"Run the sweep again{setting} to use them.")


if __name__ == "__main__":
    run_command(main)
