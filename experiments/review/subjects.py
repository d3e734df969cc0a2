"""What is under review: the posts and labels of a run, or any posts as a model classifies them."""

import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

import tweetlang
from experiments.command import say
from experiments.pin.card import USUAL_THRESHOLD, Card
from experiments.pin.place import Place, places
from experiments.records import Run
from tweetlang.classifier import MODEL_FILE, Classifier
from tweetlang.evaluation.measure import as_scored, classify
from tweetlang.languages import ALL, NOT, name
from tweetlang.reading import Fields, read_posts
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import one_language

_RUNS_MODEL = f"model/{MODEL_FILE}"
_LOOKED_AT = 50_000  # Posts that are classified to find the commonest languages.


@dataclass
class Subject:
    title: str
    target: str  # The language that the page asks about, or `all`.
    posts: pl.DataFrame  # With the columns of a run's labels.parquet.
    languages: pl.Series  # What the posts, or a sample of them, seem to be in.
    classifier: Classifier | None = None  # None if the run's model has been deleted.
    run_id: str = ""  # The run that made the model. Empty for a model from outside this project's pins.
    is_run: bool = True
    has_gold: bool = False
    places: list[Place] = field(default_factory=list)  # Where the model may be pinned, the likeliest first.

    def pin(self) -> tuple[Place, Card] | None:
        """Return where the model is pinned. This is read anew each time, as `pin` may run meanwhile."""
        cards = ((place, Card.read(place.production)) for place in self.places)
        return next(((place, card) for place, card in cards if card and card.run_id == self.run_id), None)

    def pin_command(self) -> str | None:
        """Return the command that `--threshold` completes, if the model can be pinned from here."""
        if pin := self.pin():
            return pin[0].command
        return f"{Place().command} {self.run_id[:8]}" if self.run_id else None

    def threshold(self) -> float:
        """Return the probability from which the model, as it is pinned now, keeps a post."""
        if (classifier := self.classifier) is None or self.target == ALL:
            return USUAL_THRESHOLD
        if pin := self.pin():
            classifier = replace(classifier, threshold=pin[1].threshold, thresholds=pin[1].thresholds)
        return classifier.threshold_for(self.target)


def of_run(run: Run, language: str | None) -> Subject:
    """Review a run's posts. With `language`, ask a model of every language about that one alone."""
    target, labels = _question(run.target, language), run.table("labels.parquet")
    subject = Subject(f"Run {run.title}", target, labels, labels["language"], run_id=run.id, places=places())
    subject.has_gold = run.path("eval.gold") is not None
    if target != run.target or run.has(_RUNS_MODEL):
        subject.classifier = Classifier.load(run.download(_RUNS_MODEL))
    if subject.classifier and target != run.target:
        subject.posts = _as_seen_by(subject.classifier, labels, target, subject.threshold())
    elif "predicted" not in labels.columns:
        subject.posts = labels.with_columns(predicted=pl.col("score") >= USUAL_THRESHOLD)
    return subject


def of_model(model: str, files: list[str], fields: Fields, language: str | None) -> Subject:
    """Review how a model classifies the posts in some files. This needs no run and no store."""
    classifier = tweetlang.load(model)
    target = _question(classifier.target, language)
    corpus = read_posts(files, fields)
    say("\n".join(corpus.report.lines()))
    title, posts = f"Model {model} on {shlex.join(files)}", corpus.posts.with_columns(held_out=False)
    found = replace(classifier, target=ALL).detect(posts["text"].gather_every(len(posts) // _LOOKED_AT + 1))
    subject = Subject(title, target, posts, pl.Series(found), classifier, is_run=False)
    path = Path(model).expanduser().resolve()
    for place in places():
        if place.production.resolve() in (path, path.parent) and (card := Card.read(place.production)):
            subject.places, subject.run_id = [place], card.run_id
    subject.posts = _as_seen_by(classifier, posts, target, subject.threshold())
    return subject


def differ(labels: pl.DataFrame, first: str, second: str) -> pl.Expr:
    """Tell where two columns of labels disagree. Languages that are scored as one do not."""
    if labels[first].dtype == pl.Boolean:
        return pl.col(first) != pl.col(second)
    return _scored(pl.col(first)) != _scored(pl.col(second))


def _scored(codes: pl.Expr) -> pl.Expr:
    return codes.map_batches(as_scored, pl.String, is_elementwise=True)


def _question(target: str, language: str | None) -> str:
    """Return what the page asks about, given the model's target and the `--language` option."""
    code = target if language is None else one_language(language, "--language ")
    if target not in (ALL, code):
        raise TweetlangError(
            f"This model tells only {name(target)} from the rest, so it cannot keep {name(code)}."
        )
    return code


def _as_seen_by(classifier: Classifier, posts: pl.DataFrame, target: str, threshold: float) -> pl.DataFrame:
    """Add the columns of labels.parquet, from the posts' own codes and the classifier's answers.

    If a post came with several codes and the classifier agrees with one, that one counts as its label.
    """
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
        either = carried.list.eval(pl.element() == target).list.contains(pl.col("predicted"))
        given = pl.when(labelled).then(either == pl.col("predicted"))
    no_run = {"stage": pl.lit(None, pl.String), "disagreement": pl.lit(None, pl.Float64)}
    return posts.with_columns(given=given, label=given, score=score, **no_run)
