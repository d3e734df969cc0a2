"""Write a run's corrected labels to a file, from which they can be joined back to the data by id.

A run stores a row for every post, with the language label that the post came with (`given`), the label after
training corrected it (`label`), the step that last changed it (`stage`), and the inferred `language`. If the
run's *target* is one language, a label is true or false. If it is "all", a label is a language code.

A *verdict* is a person's answer for a post in `python -m experiments.review`: a language such as `pt`, or a
denial such as `not-en`. Verdicts are kept in a *reviews file*, and override the run's labels. They may have
been added or withdrawn since the run, so the export first undoes those that the run used, and then applies
the current ones.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from experiments.command import run_command
from experiments.compare.winner import best_run
from experiments.records import Run, find_run, latest_runs
from experiments.records.old_formats import labels_of_format_1
from experiments.review import reviews_file
from experiments.store import open_store
from tweetlang.evaluation.label_check import differ
from tweetlang.labels.verdicts import DEFAULT_FILE, Verdict, apply_verdicts, read_verdicts, with_keys
from tweetlang.languages import ALL, NOT
from tweetlang.output.tables import write_parts
from tweetlang.reading import find_files, holds_verdicts
from tweetlang.runtime.errors import TweetlangError

COLUMNS = ("id", "text", "code", "given", "label", "score", "stage", "language", "reviewed")
MORE_COLUMNS = ("predicted", "author", "detected")
_PART_ROWS = 2**16


def main() -> None:
    """Run `python -m experiments.export`."""
    parser = argparse.ArgumentParser("python -m experiments.export", description=__doc__)
    parser.add_argument("run", nargs="?", help="a run's id or name; default: the latest sweep's best run")
    parser.add_argument("--to", type=Path, required=True, metavar="FILE", help="a .csv, .jsonl or .parquet")
    parser.add_argument("--reviews", type=Path, metavar="FILE", help="default: the run's data.reviews")
    parser.add_argument("--force", action="store_true", help="replace FILE, unless it is an input of the run")
    options = parser.parse_args()
    client = open_store(create=False)
    runs = [find_run(client, options.run, latest_wins=True)] if options.run else latest_runs(client)
    run = runs[0] if len(runs) == 1 else best_run(runs)
    reviews = options.reviews and options.reviews.expanduser()
    if reviews and not reviews.exists():
        raise TweetlangError(f"There is no reviews file {reviews}.")
    print(export(run, options.to.expanduser(), reviews or reviews_file(run), options.force))


def export(run: Run, path: Path, reviews: Path | None, force: bool = False) -> str:
    """Write the labels, with the verdicts in the file `reviews`, and return a sentence on the result."""
    keys = {"data.path", "eval.gold", "data.reviews", "data.examples", "data.words"} & run.params.keys()
    inputs = [*map(run.path, sorted(keys)), reviews_file(run), reviews]
    _check_destination(path, [str(source) for source in inputs if source], force)
    counts = Counter[str]()
    write_parts(_exported_parts(run, read_verdicts(reviews) if reviews else [], counts), path)
    text = f"Wrote {counts['posts']:,} posts of run {run.title} to {path}. "
    text += "Labels changed: {changed:,}; added: {added:,}; reviewed by you: {reviewed:,}.".format_map(counts)
    # A run in the oldest stored format did not keep the labels that verdicts replaced, so it cannot restore
    # them when those verdicts are withdrawn.
    if counts["withdrawn"]:
        text += f" Left empty: {counts['withdrawn']:,}, whose verdicts were withdrawn."
        text += " This run does not record what the method makes of them: run the sweep again."
    return text


def _exported_parts(run: Run, verdicts: list[Verdict], counts: Counter[str]) -> Iterator[pl.DataFrame]:
    """Yield the run's labels in parts, with the verdicts applied, and add up their figures in `counts`.

    A verdict also covers the copies of its post, such as retweets, but only if that post is in the same
    table. So the reviewed posts are appended to every part, and dropped again before it is yielded.
    """
    # `used` is the reviews file that the run itself read.
    ids, used = list({each.id for each in verdicts}), reviews_file(run)
    parts = run.table_parts("labels.parquet", _PART_ROWS) if ids else ()
    # Converting to Arrow copies the strings, which as views would keep every part in memory.
    reviewed = [pl.DataFrame(part.filter(pl.col("id").is_in(ids)).to_arrow()) for part in parts]
    for part in run.table_parts("labels.parquet", _PART_ROWS):
        # `with_keys` adds the column by which copies of a post are matched.
        labels = with_keys(pl.concat([part, *reviewed]).unique("id", keep="first", maintain_order=True))
        # Only the oldest stored format lacks the column `unreviewed`.
        labels = _undo_verdicts(labels) if "unreviewed" in labels else labels_of_format_1(labels, run, used)
        labels = _override_with_verdicts(labels, apply_verdicts(verdicts, labels, run.target), run.target)
        labels = (_clear_denied_labels(labels, verdicts) if run.target == ALL else labels).head(len(part))
        figures = labels.select(
            posts=pl.len(),
            changed=differ("label", "given").sum(),
            added=(pl.col("label").is_not_null() & pl.col("given").is_null()).sum(),
            reviewed=pl.sum("reviewed"),
            withdrawn=(pl.col("stage") == "withdrawn").sum(),
        )
        counts.update(figures.row(0, named=True))
        yield labels.select(*COLUMNS, *MORE_COLUMNS)


def _undo_verdicts(labels: pl.DataFrame) -> pl.DataFrame:
    """Restore the training's own label wherever a verdict overrode it during the run.

    The run kept that label in the column `unreviewed`. The new column `locked` marks those rows. Their
    `stage` becomes "method" (that is, training) if the restored label differs from the given one, else null.
    """
    locked = pl.col("unreviewed").is_not_null() | pl.col("stage").eq_missing("review")
    # `differ` is null if either label is, and a label for a post that came without one counts as a change.
    changed = differ("unreviewed", "given").fill_null(pl.col("unreviewed").is_not_null())
    return labels.with_columns(
        locked=locked,
        label=pl.when(locked).then("unreviewed").otherwise("label"),
        stage=pl.when(locked).then(pl.when(changed).then(pl.lit("method"))).otherwise("stage"),
    )


def _override_with_verdicts(labels: pl.DataFrame, verdicts: pl.DataFrame, target: str) -> pl.DataFrame:
    """Override the labels with the current verdicts, and mark those rows in the new column `reviewed`.

    `verdicts` has a row for each post that a verdict covers, with its `id` and the verdict as `language`.
    """
    # `named` is the verdict as it was given (`pt` or `not-en`), and `verdict` is the label that it implies.
    named, verdict = pl.col("named"), pl.col("verdict")
    labels = labels.join(verdicts.select("id", named="language"), on="id", how="left", maintain_order="left")
    labels = labels.with_columns(verdict=named if target == ALL else named == target)
    # A verdict that only confirms the given label leaves `stage` null.
    stage = pl.when(differ("verdict", "given").fill_null(True)).then(pl.lit("review"))
    labels = labels.with_columns(
        label=verdict.fill_null(pl.col("label")),
        stage=pl.when(verdict.is_null()).then("stage").otherwise(stage),
        reviewed=verdict.is_not_null(),
    )

    # Now make `language` agree with `label` in the rows where a verdict was applied or undone. With one
    # target, a language that already agrees is kept. Otherwise it becomes the target if the label is true,
    # and null if it is false. Where the verdict names a language, that is always used.
    label, language = pl.col("label"), pl.col("language")
    agreeing = pl.when(label == (language == target)).then(language).when(label).then(pl.lit(target))
    is_affected = pl.col("reviewed") | pl.col("locked")
    implied = pl.when(is_affected).then(label if target == ALL else agreeing).otherwise(language)
    return labels.with_columns(language=pl.when(~named.str.starts_with(NOT)).then(named).otherwise(implied))


def _clear_denied_labels(labels: pl.DataFrame, verdicts: list[Verdict]) -> pl.DataFrame:
    """For a model of every language, clear each label that the reviewer rejected without naming another."""
    # The answer "other" is a no to the question whether the post is in the language `verdict.target`.
    for asked in sorted({verdict.target for verdict in verdicts if verdict.answer == "other"}):
        denied = apply_verdicts(verdicts, labels, asked).filter(language=NOT + asked)["id"]
        ruled_out = pl.col("id").is_in(denied.implode()) & (pl.col("label") == asked)
        ruled_out = ruled_out.fill_null(False) & ~pl.col("reviewed")
        labels = labels.with_columns(
            pl.when(~ruled_out).then(pl.col("label", "language")),  # without `otherwise`, the rest is null
            stage=pl.when(ruled_out).then(pl.lit("review")).otherwise("stage"),
            reviewed=ruled_out | pl.col("reviewed"),
        )
    return labels


def _check_destination(path: Path, inputs: list[str], force: bool) -> None:
    """Refuse to overwrite an input or a reviews file, and any other file unless forced."""
    for source in inputs:
        if _is_part_of(path, source):
            raise TweetlangError(f"{path} is, or would become, part of the input {source}. Choose another.")
    if path.name == DEFAULT_FILE or holds_verdicts(path):
        raise TweetlangError(f"{path} is a file for verdicts, which cannot be regenerated. Choose another.")
    if path.exists() and not force:
        raise TweetlangError(f"{path} exists. Choose another name, or replace it with --force.")


def _is_part_of(path: Path, source: str) -> bool:
    """Tell whether `path` belongs to the input `source` (a file, folder or glob), even if that has moved."""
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
