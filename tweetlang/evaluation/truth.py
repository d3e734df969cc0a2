"""Choose the truth that a run is scored against, and keep it and its copies out of training."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from tweetlang.errors import TweetlangError
from tweetlang.evaluation.stats import stable_buckets
from tweetlang.languages import NOT, name, same_language
from tweetlang.method.posts import UNLABELLED, Mask, Posts, fingerprint
from tweetlang.text.features import Featuriser
from tweetlang.text.words import without_kinds, words_of

AUTHORS_PER_HELD_OUT = 10
FEWEST = 30  # posts: fewer detected ones make no truth, and fewer verdicts do not replace another truth

SOURCES = {
    "gold": "the gold labels in eval.gold",
    "reviewed": "your verdicts on a random sample",
    "planted": "the planted languages of the synthetic demo",
    "detected": "the platform's detected language on held-out authors",
}


@dataclass(eq=False)
class Truth:
    source: str  # a key of SOURCES
    posts: pl.DataFrame  # id, text, lang, is_target, half ("select" or "report")
    fingerprint: str
    _featurised: tuple[Featuriser, csr_array] | None = None

    def features(self, featuriser: Featuriser) -> csr_array:
        if self._featurised is None or self._featurised[0] is not featuriser:
            self._featurised = featuriser, featuriser.matrix(self.posts["text"].to_list())
        return self._featurised[1]

    @property
    def description(self) -> str:
        return f"{SOURCES[self.source]} ({len(self.posts):,} posts)"


@dataclass(eq=False)
class Study:
    """A corpus split into what the method may see and what judges it."""

    ids: pl.Series
    posts: Posts
    truth: Truth | None
    known: pl.Series  # whether each post really is in the target language; null where nobody knows
    notes: list[str]  # sentences for the user about all this


def prepare(
    corpus: pl.DataFrame, target: str, gold: pl.DataFrame | None = None, verdicts: pl.DataFrame | None = None
) -> Study:
    """Set up a run on `read_posts(...).posts` or `demo_posts()`.

    `gold` is `read_gold(...).posts`. `verdicts` has a row for each reviewed post of the corpus: `id`,
    `is_target`, and `queue`, which is "sample" for truth and "disagreements" for a correction.
    """
    corpus = _with_verdicts(corpus.with_columns(words_of(corpus["text"])), verdicts)
    source, judged = _choose(corpus, target, gold)
    sampled = corpus.filter(pl.col("sampled").is_not_null())
    held_out = _copies(corpus, judged) | _copies(corpus, sampled) | corpus["sampled"].is_not_null().to_numpy()
    if source == "detected":
        held_out |= _held_out_authors(corpus)
    locked = (
        corpus.select(pl.coalesce("corrected", "sampled").cast(pl.Int8)).to_series().fill_null(UNLABELLED)
    )
    posts = Posts(target, corpus["text"], corpus["words"], corpus["code"], held_out, locked.to_numpy())
    _check_learnable(posts)

    truth = _truth(source, judged) if len(judged) else None
    notes = [f"Truth is {truth.description}." if truth else "There is no truth, so there is no accuracy."]
    if held_out.any():
        notes.append(f"{held_out.sum():,} posts are kept out of training: truth, and copies of it.")
    if len(sampled) or corpus["corrected"].count():
        notes.append(
            f"Reviews: {len(sampled):,} sampled verdicts, {corpus['corrected'].count():,} locked corrections."
        )
    if len(sampled) and source not in ("gold", "reviewed"):
        notes.append(f"Your sampled verdicts become the truth once there are {FEWEST}.")
    return Study(corpus["id"], posts, truth, _known(corpus, judged, target), notes)


def _with_verdicts(corpus: pl.DataFrame, verdicts: pl.DataFrame | None) -> pl.DataFrame:
    if verdicts is None:
        verdicts = pl.DataFrame(schema={"id": pl.String, "is_target": pl.Boolean, "queue": pl.String})
    elif "is_target" not in verdicts.columns:
        verdicts = verdicts.with_columns(is_target=~pl.col("language").str.starts_with(NOT))
    for queue, column in [("sample", "sampled"), ("disagreements", "corrected")]:
        given = (
            verdicts.filter(queue=queue)
            .unique("id", keep="last")
            .select("id", pl.col("is_target").alias(column))
        )
        corpus = corpus.join(given, on="id", how="left", maintain_order="left")
    return corpus


def _is_target(column: str, target: str) -> pl.Expr:
    """Null where the language is unknown, or known only not to be some other language."""
    language = pl.col(column)
    decided = ~language.str.starts_with(NOT) | (language == NOT + target)
    return pl.when(decided).then(language.is_in(same_language(target)))


def _choose(corpus: pl.DataFrame, target: str, gold: pl.DataFrame | None) -> tuple[str, pl.DataFrame]:
    """The best source of truth there is, and its posts, which may be none."""

    def judged_by(frame: pl.DataFrame, column: str) -> pl.DataFrame:
        return frame.select(
            "id", "text", "words", lang=column, is_target=_is_target(column, target)
        ).drop_nulls()

    if gold is not None:
        judged = judged_by(gold.with_columns(words_of(gold["text"])), "code")
        if not judged["is_target"].any():
            raise TweetlangError(f"eval.gold marks no post as {name(target)}: scoring needs both kinds.")
        if judged["is_target"].all():
            raise TweetlangError(f"eval.gold marks every post as {name(target)}: scoring needs both kinds.")
        return "gold", judged
    if "planted" in corpus.columns:
        source, judged = "planted", judged_by(corpus.filter(pl.col("author") == "held out"), "planted")
    else:
        held_out = corpus.filter(pl.Series(_held_out_authors(corpus)) & pl.col("corrected").is_null())
        source, judged = "detected", judged_by(held_out, "detected")
        if len(judged) < FEWEST:
            source, judged = "none", judged.clear()
    if corpus["sampled"].count() >= (FEWEST if len(judged) else 1):
        verdict = pl.col("sampled").replace_strict(
            {True: target, False: NOT + target}, return_dtype=pl.String
        )
        return "reviewed", judged_by(corpus.with_columns(verdict), "sampled")
    return source, judged


def _held_out_authors(corpus: pl.DataFrame) -> Mask:
    """Every post of a tenth of the authors whose language the platform detected."""
    authors = corpus["author"].fill_null(corpus["id"])
    candidates = authors.filter(corpus["detected"].is_not_null()).unique()
    chosen = candidates.filter(stable_buckets(candidates, AUTHORS_PER_HELD_OUT, salt="author") == 0)
    return authors.is_in(chosen.implode()).to_numpy()


def _copies(corpus: pl.DataFrame, of: pl.DataFrame) -> Mask:
    originals = without_kinds(of["words"].filter(of["words"] != ""))
    if originals.is_empty():
        return np.zeros(len(corpus), bool)
    return without_kinds(corpus["words"]).is_in(originals.implode()).to_numpy()


def _truth(source: str, judged: pl.DataFrame) -> Truth:
    half = np.where(stable_buckets(without_kinds(judged["words"]), 2, salt="half"), "report", "select")
    posts = judged.drop("words").with_columns(half=pl.Series(half))
    return Truth(source, posts, fingerprint(posts["text"], posts["is_target"]))


def _known(corpus: pl.DataFrame, judged: pl.DataFrame, target: str) -> pl.Series:
    by_text = judged.unique("text", keep="first").select("text", "is_target")
    stated = _is_target("planted" if "planted" in corpus.columns else "detected", target)
    joined = corpus.join(by_text, on="text", how="left", maintain_order="left")
    return joined.select(truth=pl.coalesce("sampled", "corrected", "is_target", stated)).to_series()


def _check_learnable(posts: Posts) -> None:
    language = name(posts.target)
    labelled = (posts.given != UNLABELLED) & posts.has_words
    labels = posts.given[labelled & ~posts.held_out]
    if not posts.has_words.any():
        raise TweetlangError("None of the posts holds a word, so there is nothing to learn from.")
    if not labelled.any():
        raise TweetlangError(
            "None of the posts has a language label. If a field holds one, name it with data.label."
        )
    if not len(labels):
        raise TweetlangError("Every labelled post is also a truth post, so none is left to learn from.")
    if labels.all() or not labels.any():
        which = "Every" if labels.all() else "No"
        raise TweetlangError(
            f"{which} post is labelled {language}: learning needs both {language} and other labels."
        )
