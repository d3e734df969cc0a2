"""Load the posts that the review page shows for labelling, together with a model's predictions for them.

The result is a `Subject`. It comes either from a training run, which stored its posts and predictions in
labels.parquet, or from any files of posts, which a given model then classifies.

A model's *target* is the one language that it recognises, or "all". A model is *pinned* when it has been
promoted to production, which copies it to a folder such as `./production`. A `Place` names such a folder. The
model card in it (`Card`) says which run made the model, and what its decision thresholds are.
"""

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
from tweetlang.evaluation.label_check import ALL_CODES, LabelChecker
from tweetlang.languages import ALL, name
from tweetlang.reading import Fields, read_posts
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import one_language

_MODEL_ARTIFACT = f"model/{MODEL_FILE}"
_SAMPLE_SIZE = 50_000  # About this many posts are classified to find the commonest languages.


@dataclass
class Subject:
    """The posts under review, and the model that classified them."""

    title: str
    target: str  # The language that the page asks about, or `all`.
    posts: pl.DataFrame  # A row for each post, with its text, labels and prediction, as in labels.parquet.
    languages: pl.Series  # The inferred language of each post, or of a sample, to find the commonest ones.
    classifier: Classifier | None = None  # None if the run's model has been deleted.
    run_id: str = ""  # The run that made the model. Empty if `of_model` got a model that is not pinned.
    is_run: bool = True  # False if the posts come from files and not from a run.
    has_gold: bool = False  # Whether the run is evaluated on the user's own labelled file, `eval.gold`.
    places: list[Place] = field(default_factory=list)  # Where the model may be pinned, the likeliest first.

    def pin(self) -> tuple[Place, Card] | None:
        """Return the place where the model is pinned and its card there, or None if it is not pinned.

        The cards are read on every call, because the user may pin a model while the page is open.
        """
        cards = ((place, Card.read(place.production)) for place in self.places)
        return next(((place, card) for place, card in cards if card and card.run_id == self.run_id), None)

    def pin_command(self) -> str | None:
        """Return the command that pins this model, to which `--threshold` can be added, if there is one."""
        if pin := self.pin():
            return pin[0].command
        return f"{Place().command} {self.run_id[:8]}" if self.run_id else None

    def threshold(self) -> float:
        """Return the lowest probability at which the model accepts a post as being in the target language.

        If the model is pinned, the thresholds on its card override those in the model's file.
        """
        if (classifier := self.classifier) is None or self.target == ALL:
            return USUAL_THRESHOLD
        if pin := self.pin():
            classifier = replace(classifier, threshold=pin[1].threshold, thresholds=pin[1].thresholds)
        return classifier.threshold_for(self.target)


def of_run(run: Run, language: str | None) -> Subject:
    """Load a run's posts. For a model of every language, `language` narrows the review to that one."""
    target, labels = _asked_language(run.target, language), run.table("labels.parquet")
    subject = Subject(f"Run {run.title}", target, labels, labels["language"], run_id=run.id, places=places())
    subject.has_gold = run.path("eval.gold") is not None
    # The stored predictions are for the run's own target, so asking about another needs the model. In that
    # case `download` raises if the model has been deleted.
    if target != run.target or run.has(_MODEL_ARTIFACT):
        subject.classifier = Classifier.load(run.download(_MODEL_ARTIFACT))
    if subject.classifier and target != run.target:
        subject.posts = _classified(subject.classifier, labels, target, subject.threshold())
    elif "predicted" not in labels.columns:  # The oldest format of labels.parquet lacks it.
        subject.posts = labels.with_columns(predicted=pl.col("score") >= USUAL_THRESHOLD)
    return subject


def of_model(model: str, files: list[str], fields: Fields, language: str | None) -> Subject:
    """Read the posts in some files, and classify them with a model. This needs no stored MLflow run."""
    classifier = tweetlang.load(model)
    target = _asked_language(classifier.target, language)
    corpus = read_posts(files, fields)
    say("\n".join(corpus.report.lines()))
    title, posts = f"Model {model} on {shlex.join(files)}", corpus.posts.with_columns(held_out=False)
    # Identify the languages of an evenly spaced sample, whatever the model's own target is.
    found = replace(classifier, target=ALL).detect(posts["text"][:: len(posts) // _SAMPLE_SIZE + 1])
    subject = Subject(title, target, posts, pl.Series(found), classifier, is_run=False)
    # If the model is one of this project's pins, its card has the run and the present thresholds.
    path = Path(model).expanduser().resolve()
    for place in places():
        if place.production.resolve() in (path, path.parent) and (card := Card.read(place.production)):
            subject.places, subject.run_id = [place], card.run_id
    subject.posts = _classified(classifier, posts, target, subject.threshold())
    return subject


def _asked_language(target: str, language: str | None) -> str:
    """Return what the page asks about, given the model's target and the `--language` option."""
    code = target if language is None else one_language(language, "--language ")
    if target not in (ALL, code):
        raise TweetlangError(f"This model tells only {name(target)} from the rest, and not {name(code)}.")
    return code


def _classified(classifier: Classifier, posts: pl.DataFrame, target: str, threshold: float) -> pl.DataFrame:
    """Classify the posts, and add the columns that a run's labels.parquet would have.

    `predicted` is the classifier's answer, and `given` is the label that the post came with. Both are
    language codes if `target` is "all", and otherwise booleans that say whether the post is in the target
    language.

    A post may come with several language codes, or with none. Unless its codes rule out the prediction,
    `given` is set to `predicted`, so the two differ only in a real conflict. In a run, `label` is the
    corrected label, and `stage` and `disagreement` say what training did to it. Nothing is trained here, so
    `label` equals `given` and the other two are null.
    """
    # `LabelChecker.classify` reads the column `label`, which `ALL_CODES` fills with all of a post's codes. It
    # adds the columns `found` (the predicted code), `answer` (with one target, that language or its negation,
    # such as `not-en`) and `disagrees` (whether the codes rule out the prediction). `stated` is the value
    # that `given` takes in a conflict: the post's first code or, with one target, the opposite of the
    # prediction.
    predicted, stated = pl.col("found"), pl.col("code")
    if target != ALL:
        target = classifier.wanted(target)[0]
        classifier = replace(classifier, target=target, threshold=threshold, thresholds={})
        predicted, stated = pl.col("answer") == target, pl.col("answer") != target
    posts = LabelChecker(classifier).classify(posts.with_columns(label=ALL_CODES))
    given = pl.when("disagrees").then(stated).otherwise(predicted)
    return posts.with_columns(predicted=predicted, given=given, label=given, stage=None, disagreement=None)
