"""What is reviewed: a run's posts and labels, or any posts as a model sees them."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

import tweetlang
from experiments.command import say
from experiments.pin.folder import in_production
from experiments.pin.place import Place, places
from experiments.records import Run
from tweetlang.classifier import MODEL_FILE, Classifier
from tweetlang.evaluation.measure import as_scored, classify
from tweetlang.languages import ALL, NOT, name, same_language
from tweetlang.reading import Fields, read_posts
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import one_language

_PIN = Place().command
_RUNS_MODEL = f"model/{MODEL_FILE}"
_LOOKED_AT = 50_000  # posts, to find the commonest languages


@dataclass
class Subject:
    title: str
    target: str  # what the page asks about
    posts: pl.DataFrame  # as a run's labels.parquet
    languages: pl.Series  # what the posts, or some of them, seem to be in
    classifier: Classifier | None = None  # none: the run's has been deleted
    in_use: Classifier | None = None  # the same, with its thresholds, unless it is a run's that is not pinned
    pin: str | None = _PIN  # the command that --threshold completes, if the model can be pinned from here

    @property
    def threshold(self) -> float:
        """From which the model keeps a post."""
        return self.in_use.threshold_for(self.target) if self.in_use and self.target != ALL else 0.5


def of_run(run: Run, language: str | None) -> Subject:
    target, labels = _question(run.target, language), run.table("labels.parquet")
    subject = Subject(f"Run {run.title}", target, labels, labels["language"], pin=f"{_PIN} {run.id[:8]}")
    if target != run.target or run.has(_RUNS_MODEL):
        subject.classifier = Classifier.load(run.download(_RUNS_MODEL))
    for place in reversed(places()):
        if (pinned := in_production(place)) and pinned.card.run_id == run.id:
            subject.in_use, subject.pin = Classifier.load(pinned.folder), place.command
    if subject.classifier and target != run.target:
        subject.posts = _as_seen_by(subject.classifier, labels, target, subject.threshold)
    elif "predicted" not in labels.columns:
        subject.posts = labels.with_columns(predicted=pl.col("score") >= 0.5)
    return subject


def of_model(model: str, files: list[str], fields: Fields, language: str | None) -> Subject:
    classifier = tweetlang.load(model)
    target = _question(classifier.target, language)
    corpus = read_posts(files, fields)
    say("\n".join(corpus.report.lines()))
    title, posts = f"Model {model} on {shlex.join(files)}", corpus.posts.with_columns(held_out=False)
    found = replace(classifier, target=ALL).detect(posts["text"].gather_every(len(posts) // _LOOKED_AT + 1))
    subject = Subject(title, target, posts, pl.Series(found), classifier, classifier, _pin_of(model))
    subject.posts = _as_seen_by(classifier, posts, target, subject.threshold)
    return subject


def differ(labels: pl.DataFrame, first: str, second: str) -> pl.Expr:
    """Whether two columns of labels disagree. Languages that count as each other do not."""
    if labels[first].dtype == pl.Boolean:
        return pl.col(first) != pl.col(second)
    return _scored(pl.col(first)) != _scored(pl.col(second))


def _scored(codes: pl.Expr) -> pl.Expr:
    return codes.map_batches(as_scored, pl.String, is_elementwise=True)


def _pin_of(model: str) -> str | None:
    """The command that pins to the model's folder, if that is one of this project's."""
    path = Path(model).expanduser()
    folder = path.parent if path.name == MODEL_FILE else path
    return next((each.command for each in places() if each.production.resolve() == folder.resolve()), None)


def _question(target: str, language: str | None) -> str:
    if language is None:
        return target
    code = one_language(language, "--language ")
    if target != ALL and code not in same_language(target):
        raise TweetlangError(
            f"This model tells only {name(target)} from the rest, so it cannot keep {name(code)}."
        )
    return code if target == ALL else target


def _as_seen_by(classifier: Classifier, posts: pl.DataFrame, target: str, threshold: float) -> pl.DataFrame:
    """The posts with the labels that they came with, and the classifier's answers."""
    carried = pl.concat_str("code", pl.col("^also$"), separator=" ", ignore_nulls=True).str.split(" ")
    labelled = ~pl.col("code").str.starts_with(NOT) | (pl.col("code") == NOT + target)
    if target == ALL:
        predicted, score = classify(classifier, posts["text"])
        posts = posts.with_columns(predicted=predicted)
        agrees = carried.list.eval(_scored(pl.element())).list.contains(_scored(pl.col("predicted")))
        given: pl.Expr = pl.when(agrees).then("predicted").when(labelled).then("code")
    else:
        score = pl.Series(classifier.probability(posts["text"], language=target))
        posts = posts.with_columns(predicted=score >= threshold)
        is_target = carried.list.eval(pl.element().is_in(same_language(target)))
        either = is_target.list.contains(pl.col("predicted"))
        given = pl.when(labelled).then(either == pl.col("predicted"))
    return posts.with_columns(
        given=given,
        label=given,
        score=score,
        stage=pl.lit(None, pl.String),
        disagreement=pl.lit(None, pl.Float64),
    )
