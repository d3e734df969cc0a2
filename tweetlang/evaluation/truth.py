"""Choose the truth that a run is scored against, and keep it and its copies out of training."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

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
from tweetlang.method.judge_answers import interpret
from tweetlang.method.judges import FieldJudge, Judge
from tweetlang.runtime.errors import TweetlangError
from tweetlang.text.words import words_of

AUTHORS_PER_HELD_OUT = 10
FEWEST = 30  # The platform's detections, or verdicts that replace another truth, must cover this many posts.

SOURCES = {
    "gold": "the gold labels in eval.gold",
    "reviewed": "your verdicts on a random sample",
    "planted": "the planted languages of the synthetic demo",
    "detected": "the platform's detected language on held-out authors",
}


@dataclass(eq=False)
class Truth:
    """The posts on which classifiers are scored."""

    source: str  # a key of SOURCES
    # The columns are id, text, lang and half ("select" or "report"). One target adds is_target. For
    # target=all, lang merges close relatives and exact_lang keeps them apart.
    posts: pl.DataFrame
    fingerprint: str

    @property
    def answers(self) -> pl.Series:
        """The right answers: true or false for one target, and otherwise codes."""
        return self.posts["is_target" if "is_target" in self.posts.columns else "lang"]

    @cached_property
    def groups(self) -> NDArray[np.int64]:
        return evidence.groups(self.posts["text"])

    @property
    def description(self) -> str:
        return f"{SOURCES[self.source]} ({len(self.posts):,} posts)"


@dataclass(eq=False)
class Study:
    """A corpus, split into what the method may see and the truth that it is scored on."""

    about: pl.DataFrame  # id, code, author, detected, reviewed: copied to the output, never learned
    posts: Posts
    truth: Truth | None
    known: pl.Series  # each post's true label, as in `Truth.answers`; null where nobody knows
    notes: list[str]  # sentences that tell the user how the corpus was split
    size: int  # how many posts the corpus has; in `posts`, the examples come after them


class LabelTruth(NamedTuple):
    """The true languages of posts within the corpus, by which the corrected labels are scored."""

    description: str
    rows: NDArray[np.int64]
    answers: pl.Series  # for those rows, as in `Truth.answers`


def choose_label_truth(study: Study, judge: Judge | None) -> LabelTruth | None:
    """Choose whichever covers more posts: the languages that are known, or the field that is the judge.

    Reviewed posts are left out, as their labels are the verdicts themselves. A source must cover half as many
    posts as the truth has, since the few gold texts that are in the corpus by chance are no fair sample.
    """
    source = "detected" if study.about["detected"].count() else study.truth.source if study.truth else "none"
    sources = {SOURCES.get(source, "").removesuffix(" on held-out authors"): study.known}
    if isinstance(judge, FieldJudge):
        with suppress(TweetlangError):  # the rounds report a field that holds no languages
            values = judge.values.drop_nulls().unique()
            claims = interpret(values.to_list(), study.posts.target).claims
            stated = judge.values.replace_strict(values, claims, default=None, return_dtype=pl.String)
            sources[f"the judge ({judge.description})"] = answers_from_claims(stated, study.posts.target)
    description, answers = max(sources.items(), key=lambda each: each[1].head(study.size).count())
    rows = answers.head(study.size).is_not_null().arg_true().to_numpy().astype(np.int64)
    rows = rows[(study.posts.has_words & study.posts.verdicts.is_null().to_numpy())[rows]]
    least = max(FEWEST, len(study.truth.posts) / 2 if study.truth else 0)
    return LabelTruth(description, rows, answers.gather(rows)) if len(rows) >= least else None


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
        len(corpus) - size,
    )
    check_posts(posts)

    truth = _truth(source, judged, target) if len(judged) else None
    notes = [f"Truth is {truth.description}." if truth else "There is no truth, so there is no accuracy."]
    if lack:
        notes.append(f"Nothing can be scored by {SOURCES[source]}, with {lack}.")
    if not corpus["code"].count():
        notes.append("No post has a language label. If a field holds one, name it with data.label.")
    if posts.without_author and source != "planted":
        notes.append(
            f"{posts.without_author:,} posts have no author, and each counts as an author of its own. So the "
            "rule that a stored word needs three authors is weaker: the model may hold one person's words."
        )
    if posts.already_learned.any():
        notes.append(
            f"The model in start= has learned {posts.already_learned.sum():,} of these posts already."
        )
    if held_out.any():
        notes.append(f"{held_out.sum():,} posts are kept out of training: truth, and copies of it.")
    if verdicts is not None and len(verdicts):
        corrections = (~verdicts["queue"].is_in(["sample", "copy"])).sum()
        notes.append(f"Reviews: {len(sampled):,} sampled verdicts, {corrections:,} locked corrections.")
    if truth and posts.memory.sources:
        notes.append("The model in start= may have learned some of this truth, if its own run had another.")
    if examples is not None:
        notes.append(_examples_note(examples, corpus["words"].filter(posts.learnable)))
    if len(sampled) and source not in ("gold", "reviewed"):
        notes.append(f"Your sampled verdicts become the truth once there are {FEWEST}.")
    return Study(
        corpus.select("id", "code", "author", "detected", pl.col("reviewed").fill_null(False)),
        posts,
        truth,
        _known(corpus, judged.clear() if source == "planted" else judged, target),
        notes,
        size,
    )


def _claims(corpus: pl.DataFrame) -> pl.Series:
    """Join all the language codes that each post carries, separated by spaces."""
    if "also" not in corpus.columns or not corpus["also"].count():
        return corpus["code"]
    return corpus.select(pl.coalesce(pl.concat_str("code", "also", separator=" "), "code")).to_series()


def _with_verdicts(corpus: pl.DataFrame, verdicts: pl.DataFrame | None) -> pl.DataFrame:
    if verdicts is None:
        return corpus.with_columns(sampled=pl.lit(None, pl.String), corrected=pl.lit(None, pl.String))
    for is_sample, column in [(True, "sampled"), (False, "corrected")]:
        given = verdicts.filter((pl.col("queue") == "sample") == is_sample).unique("id", keep="last")
        given = given.select("id", pl.col("language").alias(column))
        corpus = corpus.join(given, "id", "left", maintain_order="left")
    return corpus


def _with_examples(corpus: pl.DataFrame, examples: pl.DataFrame) -> pl.DataFrame:
    """Make each example a verdict on its copies among the posts, or add it as a post if it has none."""
    examples = examples.drop_nulls("code")
    examples = examples.select("text", "author", words_of(examples["text"]), corrected="code")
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


def answers_from_claims(claims: pl.Series, target: str) -> pl.Series:
    """Turn claims such as `pt` or `not-en` into the right answers, with null where a claim allows several."""
    if target != ALL:
        classes = Classes.of_one(target)
        return classes.column(classes.settled_by(claims))
    scored = {code: scored_as(code) for code in claims.drop_nulls().unique() if not code.startswith(NOT)}
    return claims.replace_strict(scored, default=None, return_dtype=pl.String)


def _lack(answers: pl.Series, target: str) -> str | None:
    """Describe the truth if all its posts have the same answer, which would make any score meaningless."""
    if answers.n_unique() > 1:
        return None
    if target == ALL:
        return f"every post as {name(answers[0])}"
    return f"{'every' if answers[0] else 'no'} post as {name(target)}"


def _choose(corpus: pl.DataFrame, target: str, gold: pl.DataFrame | None) -> tuple[str, pl.DataFrame]:
    """Return the best available source of truth and its posts, which may be empty."""

    def judged_by(frame: pl.DataFrame, column: str) -> pl.DataFrame:
        answers = answers_from_claims(frame[column], target)
        return frame.select("id", "text", "words", lang=column, answer=answers).drop_nulls()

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
    """Mark every post of a tenth of the authors for whom the platform detected a language."""
    authors = corpus["author"].fill_null(corpus["id"])
    candidates = authors.filter(corpus["detected"].is_not_null()).unique()
    chosen = candidates.filter(stable_buckets(candidates, AUTHORS_PER_HELD_OUT, salt="author") == 0)
    return authors.is_in(chosen.implode()).to_numpy()


def _copies(corpus: pl.DataFrame, of: pl.DataFrame) -> Mask:
    return corpus["words"].is_in(of["words"].filter(of["words"] != "").implode()).to_numpy()


def _truth(source: str, judged: pl.DataFrame, target: str) -> Truth:
    half = np.where(stable_buckets(evidence.group_keys(judged["text"]), 2, salt="half"), "report", "select")
    answers = {"lang": "answer", "exact_lang": "lang"} if target == ALL else {"is_target": "answer"}
    posts = judged.with_columns(**answers, half=pl.Series(half)).drop("words", "answer")
    return Truth(source, posts, fingerprint(posts["text"], judged["answer"]))


def _known(corpus: pl.DataFrame, judged: pl.DataFrame, target: str) -> pl.Series:
    """Return each post's true label from the most reliable source that has one."""
    by_text = judged.unique("text", keep="first").select("text", "answer")
    of_text = corpus.select("text").join(by_text, on="text", how="left", maintain_order="left")["answer"]
    columns = "sampled", "corrected", "planted" if "planted" in corpus.columns else "detected"
    sampled, corrected, stated = (answers_from_claims(corpus[column], target) for column in columns)
    return pl.select(truth=pl.coalesce(sampled, corrected, of_text, stated)).to_series()
