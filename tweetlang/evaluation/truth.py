"""Choose a run's evaluation set, and keep it and its duplicates out of training.

The evaluation set is called the *truth*. `prepare` takes it from the first of these sources that exists:

1. "gold": a separate file of posts whose languages are known;
2. "reviewed": the user's *verdicts* (answers on the review page) on a random sample of the corpus;
3. "planted": the languages in which the synthetic demo's posts were generated;
4. "detected": the language that the platform itself detected, for the posts of a tenth of the authors.

A run's *target* is the one language that it learns to recognise, or "all". A post's *code* is the noisy
language label that it came with. A label may be negative: `not-en` says only that a post is not in English.
A post's *answer* is what a perfect classifier would say: true or false for one target, and else a language.

Verdicts are of two kinds. *Sampled* ones are on randomly drawn posts, and serve only for evaluation. All
others are *corrections*, which training takes as facts. A post's `words` are its normalised text, so posts
with equal words are duplicates.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.evaluation import evidence
from tweetlang.evaluation.label_check import ALL_CODES, as_scored
from tweetlang.labels.classes import Classes
from tweetlang.labels.memory import Memory
from tweetlang.labels.posts import Posts, fingerprint
from tweetlang.labels.sampling import stable_buckets
from tweetlang.languages import ALL, NOT, name
from tweetlang.method.input_checks import check_posts
from tweetlang.method.judge_answers import interpret
from tweetlang.method.judges import FieldJudge, Judge
from tweetlang.runtime.errors import TweetlangError
from tweetlang.text.words import words_of

AUTHORS_PER_HELD_OUT = 10  # One author in this many is held out, if the platform's detector is the truth.
# The platform's detections serve as the truth only if they cover this many posts. Sampled verdicts replace
# another source of truth once there are this many.
MIN_POSTS = 30

SOURCES = {
    "gold": "the gold labels in eval.gold",
    "reviewed": "your verdicts on a random sample",
    "planted": "the planted languages of the synthetic demo",
    "detected": "the platform's detected language on held-out authors",
}


@dataclass(eq=False)
class Truth:
    """The evaluation set, on which classifiers are scored.

    `posts` has the columns `id`, `text`, `lang` and `half`. The best run is chosen on the half "select", and
    its score is given on the half "report". With one target language, there is also `is_target`. With
    target=all, `lang` merges close relatives such as Malay and Indonesian, and `exact_lang` keeps them apart.
    """

    source: str  # A key of `SOURCES`.
    posts: pl.DataFrame
    fingerprint: str  # A hash of the texts and answers. Runs can be compared only if theirs are equal.

    @property
    def answers(self) -> pl.Series:
        """The right answer for each post: true or false with one target, and otherwise a language code."""
        return self.posts["is_target" if "is_target" in self.posts.columns else "lang"]

    @cached_property
    def groups(self) -> NDArray[np.int64]:
        """A number for each post, which near duplicates share."""
        return evidence.groups(self.posts["text"])

    @property
    def description(self) -> str:
        """The source and size of the set, as a phrase for reports."""
        return f"{SOURCES[self.source]} ({len(self.posts):,} posts)"


@dataclass(eq=False)
class Study:
    """A corpus that is ready for a run: the posts to learn from, and the evaluation set to score it on."""

    # The columns id, code, author, detected and reviewed, with a row for each of `posts`. They are only
    # copied to the output.
    about: pl.DataFrame
    posts: Posts  # The corpus, followed by any labelled examples that the user gave.
    truth: Truth | None
    known: pl.Series  # Each post's right answer, as in `Truth.answers`, or null if nobody knows it.
    notes: list[str]  # Sentences that tell the user how the corpus was split.
    size: int  # The number of posts in the corpus, without the examples.


class LabelTruth(NamedTuple):
    """The right answers for some posts of the corpus itself. They score the corrected labels."""

    description: str
    rows: NDArray[np.int64]
    answers: pl.Series  # One for each of `rows`, as in `Truth.answers`.


def prepare(
    corpus: pl.DataFrame,
    target: str,
    gold: pl.DataFrame | None = None,
    verdicts: pl.DataFrame | None = None,
    examples: pl.DataFrame | None = None,
    memory: Memory | None = None,
) -> Study:
    """Split a corpus into the posts to learn from and the evaluation set.

    Parameters
    ----------
    corpus
        The posts, from `read_posts(...).posts` or `demo_posts()`.
    target
        A language code, or "all".
    gold
        Labelled posts to score on, from `read_gold(...).posts`.
    verdicts
        A row for each reviewed post of the corpus: `id`, `language` and `queue`, the tab of the review page
        that asked about it. Verdicts from the queue "sample" are sampled, and the others are corrections.
    examples
        Labelled posts to learn from, in the same form as `gold`. They count as corrections too.
    memory
        The word counts of an earlier model, or the user's word lists, to start from.
    """
    # Add the columns `words`, `sampled`, `corrected` and `reviewed`, and then the rows of the examples.
    size, corpus = len(corpus), _with_verdicts(corpus.with_columns(words_of(corpus["text"])), verdicts)
    verdict = pl.coalesce("corrected", "sampled")
    corpus = corpus.with_columns(reviewed=verdict.is_not_null())
    corpus = corpus if examples is None else _with_examples(corpus, examples)

    # Choose the evaluation posts, each with its right `answer`. A set with only one answer cannot score
    # anything: that is an error for a gold file, and otherwise leaves the run without truth.
    by_held_out_author = _by_held_out_author(corpus) & corpus["corrected"].is_null()
    source, eval_posts = _choose_truth(corpus, target, gold, by_held_out_author)
    if (flaw := _single_answer(eval_posts["answer"], target)) and gold is not None:
        raise TweetlangError(f"eval.gold marks {flaw}: scoring needs both kinds.")
    eval_posts = eval_posts.clear() if flaw else eval_posts
    truth = _as_truth(source, eval_posts, target) if len(eval_posts) else None

    # Sampled verdicts stay out of training even while they are too few to be the truth.
    is_sampled = corpus["sampled"].is_not_null()
    # Posts are matched by their words, so that the duplicates of an evaluation post are held out too.
    reserved = pl.concat([eval_posts["words"], corpus["words"].filter(is_sampled)])
    held_out = is_sampled | corpus["words"].is_in(reserved.filter(reserved != "").implode())
    if truth and source == "detected":
        held_out |= by_held_out_author
    texts, words, codes, reviews, authors = corpus.select("text", "words", ALL_CODES, verdict, "author")
    memory, n_examples = memory or Memory(), len(corpus) - size
    posts = Posts(target, texts, words, codes, held_out.to_numpy(), reviews, authors, memory, n_examples)
    check_posts(posts)

    # Describe the split for the user.
    notes = [f"Truth is {truth.description}." if truth else "There is no truth, so there is no accuracy."]
    if flaw:
        notes.append(f"Nothing can be scored by {SOURCES[source]}, with {flaw}.")
    notes += _notes_on_posts(posts, source)
    if verdicts is not None and len(verdicts):
        # The queue "copy" marks a post that only inherits the verdict on its duplicate.
        corrections = (~verdicts["queue"].is_in(["sample", "copy"])).sum()
        notes.append(f"Reviews: {is_sampled.sum():,} sampled verdicts, {corrections:,} locked corrections.")
    # `sources` lists the corpora that an earlier model has learned, if training continues from one.
    if truth and posts.memory.sources:
        notes.append("The model in start= may have learned some of this truth, if its own run had another.")
    if examples is not None:
        notes.append(_note_on_examples(examples, words.filter(posts.learnable)))
    if is_sampled.any() and source not in ("gold", "reviewed"):
        notes.append(f"Your sampled verdicts become the truth once there are {MIN_POSTS}.")
    # A post can take its known answer from an evaluation post with the same text. The demo skips that step,
    # because each of its posts has a planted language of its own.
    known = _known_answers(corpus, eval_posts.clear() if source == "planted" else eval_posts, target)
    about = corpus.select("id", "code", "author", "detected", "reviewed")
    return Study(about, posts, truth, known, notes, size)


def choose_label_truth(study: Study, judge: Judge | None) -> LabelTruth | None:
    """Choose what the corrected labels are scored on, or return None if too few answers are known.

    The truth scores the classifier, but scoring the labels needs answers for posts of the corpus itself.
    One candidate is the answers in `study.known`. The other is the `judge`, which training asks about
    doubtful posts. A judge is a candidate only if it reads a field of the posts, as then all its answers are
    at hand. The candidate that covers more posts wins. It must cover `MIN_POSTS`, and half as many as the
    truth has, since a few gold texts that happen to be in the corpus are no fair sample.

    Reviewed posts are left out, because their labels are the verdicts themselves.
    """
    # `source` serves only to tell the user where the answers in `study.known` come from.
    source = "detected" if study.about["detected"].count() else study.truth.source if study.truth else "none"
    # Each candidate is keyed by its description, and has an answer or null for every post.
    candidates = {SOURCES.get(source, "").removesuffix(" on held-out authors"): study.known}
    if isinstance(judge, FieldJudge):
        with suppress(TweetlangError):  # If the field holds no languages, training will report that.
            values = judge.values.drop_nulls().unique()
            codes = interpret(values.to_list(), study.posts.target).claims
            stated = judge.values.replace_strict(values, codes, default=None, return_dtype=pl.String)
            candidates[f"the judge ({judge.description})"] = answers_from_claims(stated, study.posts.target)
    # Only the first `study.size` posts count, since the others are the user's examples.
    description, answers = max(candidates.items(), key=lambda each: each[1].head(study.size).count())
    is_usable = (study.posts.has_words & study.posts.verdicts.is_null().to_numpy())[: study.size]
    rows = np.flatnonzero(is_usable & answers.head(study.size).is_not_null().to_numpy()).astype(np.int64)
    needed = max(MIN_POSTS, len(study.truth.posts) / 2 if study.truth else 0)
    return LabelTruth(description, rows, answers.gather(rows)) if len(rows) >= needed else None


def answers_from_claims(claims: pl.Series, target: str) -> pl.Series:
    """Convert *claims*, which are labels such as `pt` or `not-en`, to the form of `Truth.answers`.

    The result is null where a label leaves the answer open, as `not-pt` does for the target `en`.
    """
    if target == ALL:
        return pl.select(pl.when(~claims.str.starts_with(NOT)).then(as_scored(claims))).to_series()
    # `settled_by` gives each claim's class number (rest or target), and `column` turns it into a boolean.
    classes = Classes.of_one(target)
    return classes.column(classes.settled_by(claims))


def _with_verdicts(corpus: pl.DataFrame, verdicts: pl.DataFrame | None) -> pl.DataFrame:
    """Add the columns `sampled` and `corrected`, each with the language of that kind of verdict, or null."""
    if verdicts is None:
        return corpus.with_columns(sampled=pl.lit(None, pl.String), corrected=pl.lit(None, pl.String))
    is_sample = pl.col("queue") == "sample"
    sampled, corrected = pl.when(is_sample).then("language"), pl.when(~is_sample).then("language")
    verdicts = verdicts.unique("id", keep="last").select("id", sampled=sampled, corrected=corrected)
    return corpus.join(verdicts, "id", "left", maintain_order="left")


def _with_examples(corpus: pl.DataFrame, examples: pl.DataFrame) -> pl.DataFrame:
    """Make each example a correction of the posts with the same words, or append it if there are none."""
    examples = examples.select("text", "author", words_of(examples["text"]), corrected="code")
    examples = examples.drop_nulls("corrected").filter(pl.col("words") != "")
    if examples.is_empty():
        raise TweetlangError("None of the examples has both words and a language.")
    if len(conflicting := examples.filter(pl.col("corrected").n_unique().over("words") > 1)):
        raise TweetlangError(f"The examples give two languages for {conflicting['text'][0]!r:.80}.")
    examples = examples.unique("words", keep="last", maintain_order=True)
    # `taught` is, for each post, the language of the example with the same words, or null.
    taught = corpus["words"].replace_strict(examples["words"], examples["corrected"], default=None)
    new = examples.join(corpus.select("words"), "words", "anti", maintain_order="left")
    new = new.with_columns(id=pl.format("example {}", pl.int_range(1, pl.len() + 1)), reviewed=False)
    return pl.concat([corpus.with_columns(pl.col("corrected").fill_null(taught)), new], how="diagonal")


def _by_held_out_author(corpus: pl.DataFrame) -> pl.Series:
    """Choose a tenth of the authors for whom the platform detected a language, and mark all their posts."""
    authors = corpus["author"].fill_null(corpus["id"])
    candidates = authors.filter(corpus["detected"].is_not_null()).unique()
    chosen = candidates.filter(stable_buckets(candidates, AUTHORS_PER_HELD_OUT, salt="author") == 0)
    return authors.is_in(chosen.implode())


def _choose_truth(
    corpus: pl.DataFrame, target: str, gold: pl.DataFrame | None, by_held_out_author: pl.Series
) -> tuple[str, pl.DataFrame]:
    """Return the best available source of truth, and its posts with their `answer`. There may be none."""

    def answered_by(frame: pl.DataFrame, column: str) -> pl.DataFrame:
        """Return the posts whose label in `column` settles the answer, with that label as `lang`."""
        answers = answers_from_claims(frame[column], target)
        return frame.select("id", "text", "words", lang=column, answer=answers).drop_nulls()

    if gold is not None:
        eval_posts = answered_by(gold.with_columns(words_of(gold["text"])), "code")
        if eval_posts.is_empty():
            raise TweetlangError(f"eval.gold has no label that can score target={target}.")
        if target == ALL and (negative := gold["code"].str.starts_with(NOT).sum()):
            problem = f"eval.gold says of {negative:,} posts only what they are not"
            raise TweetlangError(f"{problem}: target=all needs their languages.")
        return "gold", eval_posts
    # Only the synthetic demo has the column `planted`: the language that each post was generated in.
    if "planted" in corpus.columns:
        source, eval_posts = "planted", answered_by(corpus.filter("held_out"), "planted")
    else:
        source, eval_posts = "detected", answered_by(corpus.filter(by_held_out_author), "detected")
        eval_posts = eval_posts if len(eval_posts) >= MIN_POSTS else eval_posts.clear()
    reviewed = answered_by(corpus, "sampled")
    # Sampled verdicts replace another source once there are MIN_POSTS. If there is no other, one will do.
    needed = MIN_POSTS if len(eval_posts) else 1
    return ("reviewed", reviewed) if len(reviewed) >= needed else (source, eval_posts)


def _single_answer(answers: pl.Series, target: str) -> str | None:
    """If all the answers are the same, which makes scores meaningless, return a phrase that says so."""
    if answers.n_unique() != 1:
        return None
    if target == ALL:
        return f"every post as {name(answers[0])}"
    return f"{'every' if answers[0] else 'no'} post as {name(target)}"


def _as_truth(source: str, posts: pl.DataFrame, target: str) -> Truth:
    """Build the evaluation set from posts with an `answer`. Near duplicates fall into the same half."""
    half = np.where(stable_buckets(evidence.group_keys(posts["text"]), 2, salt="half"), "report", "select")
    # This maps each new column of `Truth.posts` to the column of `posts` that it copies.
    answers = {"lang": "answer", "exact_lang": "lang"} if target == ALL else {"is_target": "answer"}
    table = posts.with_columns(**answers, half=pl.Series(half)).drop("words", "answer")
    return Truth(source, table, fingerprint(posts["text"], posts["answer"]))


def _known_answers(corpus: pl.DataFrame, eval_posts: pl.DataFrame, target: str) -> pl.Series:
    """Return each post's right answer from the most reliable source that has one, or null.

    In order, these are a verdict, an evaluation post with the same text, and the planted or detected
    language.
    """
    by_text = eval_posts.unique("text", keep="first").select("text", "answer")
    of_text = corpus.select("text").join(by_text, on="text", how="left", maintain_order="left")["answer"]
    columns = "sampled", "corrected", "planted" if "planted" in corpus.columns else "detected"
    sampled, corrected, stated = (answers_from_claims(corpus[column], target) for column in columns)
    return pl.select(truth=pl.coalesce(sampled, corrected, of_text, stated)).to_series()


def _notes_on_posts(posts: Posts, source: str) -> Iterator[str]:
    """Tell the user what the posts lack, and how many of them will not be learned from."""
    if not posts.codes.count():
        yield "No post has a language label. If a field holds one, name it with data.label."
    if posts.without_author and source != "planted":
        fact = f"{posts.without_author:,} posts have no author, and each counts as an author of its own."
        risk = "the model may hold one person's words"
        yield f"{fact} So the rule that a stored word needs three authors is weaker: {risk}."
    if posts.already_learned.any():
        yield f"The model in start= has learned {posts.already_learned.sum():,} of these posts already."
    if posts.held_out.any():
        yield f"{posts.held_out.sum():,} posts are kept out of training: truth, and copies of it."


def _note_on_examples(examples: pl.DataFrame, learned_words: pl.Series) -> str:
    """Say how many examples of each language will be learned, and how many are left out."""
    codes = examples["code"].filter(words_of(examples["text"]).is_in(learned_words.implode())).drop_nulls()
    counts = codes.value_counts().sort("count", "code", descending=[True, False])
    taught = ", ".join(f"{count:,} {name(code)}" for code, count in counts.rows()) or "none"
    rest = f" Left out, as truth or for lack of words or a language: {len(examples) - len(codes):,}."
    return f"Examples: {taught}." + (rest if len(codes) < len(examples) else "")
