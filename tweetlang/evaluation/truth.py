"""Choose the truth that a run is scored against, and keep it and its copies out of training."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.evaluation import evidence
from tweetlang.labels.classes import Classes
from tweetlang.labels.memory import Memory
from tweetlang.labels.posts import Mask, Posts, fingerprint
from tweetlang.labels.sampling import stable_buckets
from tweetlang.languages import ALL, NOT, name, scored_as
from tweetlang.method.input_checks import check_posts
from tweetlang.runtime.errors import TweetlangError
from tweetlang.text.words import words_of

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
    posts: pl.DataFrame  # id, text, lang, half ("select" or "report") and, for one language, is_target
    fingerprint: str

    @property
    def answers(self) -> pl.Series:
        """What a classifier should say: yes or no, or a code as it is scored."""
        return self.posts["is_target" if "is_target" in self.posts.columns else "lang"]

    @cached_property
    def groups(self) -> NDArray[np.int64]:
        return evidence.groups(self.posts["text"])

    @property
    def description(self) -> str:
        return f"{SOURCES[self.source]} ({len(self.posts):,} posts)"


@dataclass(eq=False)
class Study:
    """A corpus split into what the method may see and what judges it."""

    about: pl.DataFrame  # id, code, author, detected, reviewed: what is only passed on
    posts: Posts
    truth: Truth | None
    known: pl.Series  # each post's true label, as in `Truth.answers`; null where nobody knows
    notes: list[str]  # sentences for the user about all this
    size: int  # the posts of the corpus; examples follow them


def prepare(
    corpus: pl.DataFrame,
    target: str,
    gold: pl.DataFrame | None = None,
    verdicts: pl.DataFrame | None = None,
    examples: pl.DataFrame | None = None,
    memory: Memory | None = None,
) -> Study:
    """Set up a run on `read_posts(...).posts` or `demo_posts()`.

    `gold` is `read_gold(...).posts`. `verdicts` has a row for each reviewed post of the corpus: `id`,
    `language`, and `queue`, which is "sample" for truth; any other verdict is a correction. `examples` is
    read as `gold` is, and counts as corrections do.
    """
    size, corpus = len(corpus), _with_verdicts(corpus.with_columns(words_of(corpus["text"])), verdicts)
    corpus = corpus.with_columns(reviewed=pl.coalesce("corrected", "sampled").is_not_null())
    corpus = corpus if examples is None else _with_examples(corpus, examples)
    source, judged = _choose(corpus, target, gold)
    lack = _lack(judged["answer"], target) if len(judged) else None
    if lack and gold is not None:
        raise TweetlangError(f"eval.gold marks {lack}: scoring needs both kinds.")
    judged = judged.clear() if lack else judged
    sampled = corpus.filter(pl.col("sampled").is_not_null())
    held_out = _copies(corpus, judged) | _copies(corpus, sampled) | corpus["sampled"].is_not_null().to_numpy()
    if source == "detected" and not lack:
        held_out |= _held_out_authors(corpus) & corpus["corrected"].is_null().to_numpy()
    reviewed = corpus.select(pl.coalesce("corrected", "sampled")).to_series()
    posts = Posts(
        target,
        corpus["text"],
        corpus["words"],
        _claims(corpus),
        held_out,
        reviewed,
        corpus["author"],
        memory or Memory(),
    )
    check_posts(posts)

    truth = _truth(source, judged, target) if len(judged) else None
    notes = [f"Truth is {truth.description}." if truth else "There is no truth, so there is no accuracy."]
    if lack:
        notes.append(f"Nothing can be scored by {SOURCES[source]}, with {lack}.")
    if not corpus["code"].count():
        notes.append("No post has a language label. If a field holds one, name it with data.label.")
    if held_out.any():
        notes.append(f"{held_out.sum():,} posts are kept out of training: truth, and copies of it.")
    if verdicts is not None and len(verdicts):
        corrections = (~verdicts["queue"].is_in(["sample", "copy"])).sum()
        notes.append(f"Reviews: {len(sampled):,} sampled verdicts, {corrections:,} locked corrections.")
    if truth and posts.memory.sources:
        notes.append(
            "The model to start from may have learned some of the truth, if its own run had another."
        )
    if examples is not None:
        notes.append(_examples_note(examples, corpus["words"].filter(posts.learnable)))
    if len(sampled) and source not in ("gold", "reviewed"):
        notes.append(f"Your sampled verdicts become the truth once there are {FEWEST}.")
    return Study(
        corpus.select("id", "code", "author", "detected", pl.col("reviewed").fill_null(False)),
        posts,
        truth,
        _known(corpus, judged, target),
        notes,
        size,
    )


def _claims(corpus: pl.DataFrame) -> pl.Series:
    if "also" not in corpus.columns or not corpus["also"].count():
        return corpus["code"]
    return corpus.select(pl.coalesce(pl.concat_str("code", "also", separator=" "), "code")).to_series()


def _with_verdicts(corpus: pl.DataFrame, verdicts: pl.DataFrame | None) -> pl.DataFrame:
    if verdicts is None:
        return corpus.with_columns(sampled=pl.lit(None, pl.String), corrected=pl.lit(None, pl.String))
    for is_sample, column in [(True, "sampled"), (False, "corrected")]:
        given = verdicts.filter((pl.col("queue") == "sample") == is_sample).unique("id", keep="last")
        corpus = corpus.join(
            given.select("id", pl.col("language").alias(column)), "id", "left", maintain_order="left"
        )
    return corpus


def _with_examples(corpus: pl.DataFrame, examples: pl.DataFrame) -> pl.DataFrame:
    """An example is the verdict of its copies among the posts. One that has none is added as a post."""
    examples = examples.select("text", "author", words_of(examples["text"]), corrected="code").drop_nulls(
        "corrected"
    )
    if len(twice := examples.filter(pl.col("corrected").n_unique().over("words") > 1, pl.col("words") != "")):
        raise TweetlangError(f"The examples give two languages for {twice['text'][0]!r:.80}.")
    examples = examples.filter(pl.col("words") != "").unique("words", keep="last", maintain_order=True)
    if examples.is_empty():
        raise TweetlangError("None of the examples has both words and a language.")
    taught = corpus["words"].replace_strict(examples["words"], examples["corrected"], default=None)
    new = examples.join(corpus.select("words"), "words", "anti", maintain_order="left")
    new = new.with_columns(id=pl.format("example {}", pl.int_range(1, pl.len() + 1)))
    return pl.concat([corpus.with_columns(pl.col("corrected").fill_null(taught)), new], how="diagonal")


def _examples_note(examples: pl.DataFrame, learned: pl.Series) -> str:
    codes = examples["code"].filter(words_of(examples["text"]).is_in(learned.implode())).drop_nulls()
    counts = codes.value_counts().sort("count", "code", descending=[True, False])
    taught = ", ".join(f"{count:,} {name(code)}" for code, count in counts.rows()) or "none"
    rest = f" Left out, as truth or for lack of words or a language: {len(examples) - len(codes):,}."
    return f"Examples: {taught}." + rest * (len(codes) < len(examples))


def _answers(claims: pl.Series, target: str) -> pl.Series:
    """What the claims say that a classifier should answer; null where they leave it open."""
    if target != ALL:
        classes = Classes.of_one(target)
        return classes.column(classes.settled_by(claims))
    scored = {code: scored_as(code) for code in claims.drop_nulls().unique() if not code.startswith(NOT)}
    return claims.replace_strict(scored, default=None, return_dtype=pl.String)


def _lack(answers: pl.Series, target: str) -> str | None:
    """Why a classifier that always gives the same answer would be right on all of these posts."""
    if answers.n_unique() > 1:
        return None
    if target == ALL:
        return f"every post as {name(answers[0])}"
    return f"{'every' if answers[0] else 'no'} post as {name(target)}"


def _choose(corpus: pl.DataFrame, target: str, gold: pl.DataFrame | None) -> tuple[str, pl.DataFrame]:
    """The best source of truth there is, and its posts, which may be none."""

    def judged_by(frame: pl.DataFrame, column: str) -> pl.DataFrame:
        return frame.select(
            "id", "text", "words", lang=column, answer=_answers(frame[column], target)
        ).drop_nulls()

    if gold is not None:
        judged = judged_by(gold.with_columns(words_of(gold["text"])), "code")
        if judged.is_empty():
            raise TweetlangError(f"eval.gold has no label that can score target={target}.")
        if target == ALL and (open_to_many := gold["code"].str.starts_with(NOT).sum()):
            raise TweetlangError(
                f"eval.gold says of {open_to_many:,} posts only what they are not: "
                "target=all needs their languages."
            )
        return "gold", judged
    if "planted" in corpus.columns:
        source, judged = "planted", judged_by(corpus.filter("held_out"), "planted")
    else:
        held_out = corpus.filter(pl.Series(_held_out_authors(corpus)) & pl.col("corrected").is_null())
        source, judged = "detected", judged_by(held_out, "detected")
        if len(judged) < FEWEST:
            source, judged = "none", judged.clear()
    if len(reviewed := judged_by(corpus, "sampled")) >= (FEWEST if len(judged) else 1):
        return "reviewed", reviewed
    return source, judged


def _held_out_authors(corpus: pl.DataFrame) -> Mask:
    """Every post of a tenth of the authors whose language the platform detected."""
    authors = corpus["author"].fill_null(corpus["id"])
    candidates = authors.filter(corpus["detected"].is_not_null()).unique()
    chosen = candidates.filter(stable_buckets(candidates, AUTHORS_PER_HELD_OUT, salt="author") == 0)
    return authors.is_in(chosen.implode()).to_numpy()


def _copies(corpus: pl.DataFrame, of: pl.DataFrame) -> Mask:
    return corpus["words"].is_in(of["words"].filter(of["words"] != "").implode()).to_numpy()


def _truth(source: str, judged: pl.DataFrame, target: str) -> Truth:
    half = np.where(stable_buckets(evidence.group_keys(judged["text"]), 2, salt="half"), "report", "select")
    answers = {"lang" if target == ALL else "is_target": judged["answer"]}
    posts = judged.drop("words", "answer").with_columns(**answers, half=pl.Series(half))
    return Truth(source, posts, fingerprint(posts["text"], judged["answer"]))


def _known(corpus: pl.DataFrame, judged: pl.DataFrame, target: str) -> pl.Series:
    by_text = judged.unique("text", keep="first").select("text", "answer")
    of_text = corpus.select("text").join(by_text, on="text", how="left", maintain_order="left")["answer"]
    columns = "sampled", "corrected", "planted" if "planted" in corpus.columns else "detected"
    sampled, corrected, stated = (_answers(corpus[column], target) for column in columns)
    return pl.select(truth=pl.coalesce(sampled, corrected, of_text, stated)).to_series()
