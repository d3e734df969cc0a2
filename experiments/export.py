"""python -m experiments.export: write a run's corrected labels, to join back to the data by id."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.command import run_command
from experiments.compare import best_run
from experiments.records import Run, find_run, latest_runs
from experiments.review import reviews_file
from experiments.store import open_store
from tweetlang.errors import TweetlangError
from tweetlang.evaluation.verdicts import load_verdicts
from tweetlang.languages import same_language
from tweetlang.reading import find_files
from tweetlang.tables import write_table

if TYPE_CHECKING:
    import polars as pl
    from mlflow import MlflowClient

COLUMNS = ("id", "text", "code", "given", "label", "score", "stage", "language", "reviewed")


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.export", description=__doc__.partition(": ")[2])
    parser.add_argument("run", nargs="?", help="a run's id or name; default: the latest sweep's best run")
    parser.add_argument("--to", type=Path, required=True, metavar="FILE", help="a .csv, .jsonl or .parquet")
    parser.add_argument("--reviews", type=Path, metavar="FILE", help="default: the run's data.reviews")
    parser.add_argument("--force", action="store_true", help="replace FILE, unless it is an input of the run")
    options = parser.parse_args()
    client = open_store(create=False)
    run = find_run(client, options.run) if options.run else _default_run(client)
    if options.reviews and not options.reviews.exists():
        raise TweetlangError(f"There is no reviews file {options.reviews}.")
    print(export(run, options.to.expanduser(), options.reviews or reviews_file(run), options.force))


def export(run: Run, path: Path, reviews: Path | None, force: bool = False) -> str:
    """Write the labels, and return a sentence on what was written."""
    inputs = [run.path("data.path"), run.path("eval.gold"), reviews]
    _check_destination(path, [str(source) for source in inputs if source], force)
    labels = run.table("labels.parquet")
    labels = with_verdicts(labels, load_verdicts(reviews, labels, run.target), run.target).select(COLUMNS)
    write_table(labels, path)
    changed = (labels["label"] != labels["given"]).sum()
    added = (labels["label"].is_not_null() & labels["given"].is_null()).sum()
    return (
        f"Wrote {len(labels):,} posts of run {run.title} to {path}. "
        f"Labels changed: {changed:,}; added: {added:,}; reviewed by you: {labels['reviewed'].sum():,}."
    )


def with_verdicts(labels: pl.DataFrame, verdicts: pl.DataFrame, target: str) -> pl.DataFrame:
    """The labels with the reviewer's in their place, including any given since the run."""
    import polars as pl

    verdicts = verdicts.select("id", is_target=pl.col("language").is_in(same_language(target)))
    verdict = pl.col("is_target")
    stage = pl.when(verdict.ne_missing(pl.col("given"))).then(pl.lit("review"))
    return labels.join(verdicts, on="id", how="left", maintain_order="left").with_columns(
        label=verdict.fill_null(pl.col("label")),
        stage=pl.when(verdict.is_null()).then("stage").otherwise(stage),
        reviewed=verdict.is_not_null(),
    )


def _default_run(client: MlflowClient) -> Run:
    runs = latest_runs(client)
    return runs[0] if len(runs) == 1 else best_run(runs)


def _check_destination(path: Path, inputs: list[str], force: bool) -> None:
    for source in inputs:
        if _is_part_of(path, source):
            raise TweetlangError(f"{path} is, or would become, part of the input {source}. Choose another.")
    if path.exists() and not force:
        raise TweetlangError(f"{path} exists. Choose another name, or replace it with --force.")


def _is_part_of(path: Path, source: str) -> bool:
    """Whether reading `source`, a file, folder or glob, would read `path`, or would have before a move."""
    place = path.resolve()
    if place.is_relative_to(Path(source).resolve()) or place.match(source):
        return True
    if not place.exists():
        return False
    try:
        return any(place.samefile(file) for file in find_files(source))
    except TweetlangError:  # nothing is there any more, so go by its name
        name = Path(source).name
        return name in place.parts or place.match(name)


if __name__ == "__main__":
    run_command(main)
