"""The mixture stage: infer each post's hidden language from its words and its code, and label it by that.

Each language with a word list is anchored by it, so that it cannot drift into another. A language without one
starts from the posts that carry its code. `hidden.py` has the model.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.cache import Cache, digest
from tweetlang.languages import same_language
from tweetlang.method.mixture.hidden import Evidence, HiddenLanguages
from tweetlang.method.mixture.lexicon import Tokens, starts_in
from tweetlang.method.mixture.samples import cut_fragments, draw_from_lists, with_invented_words
from tweetlang.method.mixture.wordlists import WordList, all_word_lists
from tweetlang.method.posts import UNLABELLED, Labels, Mask, Posts, Samples
from tweetlang.settings import MixtureSettings
from tweetlang.text.alphabet import usual_scripts
from tweetlang.text.words import without_kinds, words_of

OTHER = "other"  # the language of posts that none of the rest explains
SURE = 0.8  # a post is labelled with the target language from this probability
FEWEST_POSTS, MOST_UNLISTED = 30, 20  # for a code without a word list to become a language
RESPELL_FROM = 300  # posts from which a listed language also learns spelling from the corpus
RESPELLING = 0.1  # the weight of that spelling beside the list
FRAGMENTS_A_POST = 2  # at most
CLEAR = 0.2  # how far from one half a fragment's probability must be for the classifier to learn it


@dataclass(eq=False)
class Mixture:
    languages: pl.Series  # each post's likeliest language; null for a post without words
    probability: NDArray[np.float32]  # that each post is in the target language
    table: pl.DataFrame  # code, language, posts: who writes what
    wrong_share: float  # expected, among the labelled posts that have words
    samples: Samples
    target_is_commonest: bool


def estimate_mixture(
    posts: Posts, foreign: Mask, settings: MixtureSettings, workers: int, cache: Cache
) -> Mixture:
    """`foreign` marks the posts that the prefilter has ruled out."""
    key = digest("mixture", posts.key, foreign, settings.iterations, settings.samples, settings.fragments)
    found = cache.remember(key, lambda: _estimate(posts, foreign, settings, workers))
    languages = pl.Series("language", found["languages"]).gather(found["likeliest"])
    languages = languages.scatter(np.flatnonzero(~posts.has_words), None)
    table = pl.DataFrame({"code": posts.codes, "language": languages}).drop_nulls("language")
    table = table.group_by("code", "language").len("posts").sort("code", "language")
    judged = posts.has_words & (posts.given != UNLABELLED)
    wrong_share = float(np.abs(posts.given - found["probability"])[judged].mean())
    texts = pl.read_ipc(found["sample_texts"].tobytes()).to_series()
    samples = Samples(texts, found["sample_labels"])
    return Mixture(languages, found["probability"], table, wrong_share, samples, bool(found["commonest"]))


def apply_mixture(labels: Labels, mixture: Mixture, target_weight: float) -> Labels:
    """Label every post. The less sure the mixture is of a label, the less the post counts in training."""
    is_target = mixture.probability >= SURE
    certainty = np.maximum(np.where(is_target, 1, -1) * (2 * mixture.probability - 1), 0)
    certainty = np.where(labels.locked, 1, certainty).astype(np.float32)
    labels = labels.change(np.ones(len(is_target), bool), is_target, "mixture")
    weight = target_weight if mixture.target_is_commonest else 1.0
    return replace(labels, certainty=certainty, samples=mixture.samples, target_weight=weight)


def _estimate(
    posts: Posts, foreign: Mask, settings: MixtureSettings, workers: int
) -> dict[str, NDArray[Any]]:
    """Fragments go through the model as posts without a code, from which nothing is learned."""
    learnable = ~posts.held_out & posts.has_words
    wanted = min(settings.fragments, FRAGMENTS_A_POST * int(learnable.sum()))
    fragments = cut_fragments(posts.texts.filter(learnable), wanted)
    lists = all_word_lists()
    unlisted = _unlisted_languages(posts, learnable, lists)
    languages = [*(each.language for each in lists), OTHER, *unlisted]

    evidence = _evidence(posts, learnable, foreign, words_of(fragments), languages, len(lists) + 1)
    model = _fit(evidence, lists, unlisted, settings.iterations, workers)

    count = len(posts)
    probability = np.minimum(model.probability, 1) * (np.diff(evidence.tokens.bounds) > 0)
    clear = np.abs(probability[count:] - 0.5) > CLEAR
    found = np.bincount(model.likeliest[:count][learnable], minlength=len(languages))
    sources = dict(zip(lists, found, strict=False))
    if posts.target in unlisted:
        own = evidence.tokens.word_list(posts.target, (evidence.weights > 0) & (probability >= SURE))
        sources |= {with_invented_words(own): found[-1]} if len(own.words) else {}
    drawn = draw_from_lists(sources, posts.target, posts.scripts, settings.samples)
    texts = pl.concat([drawn.texts, fragments.filter(clear)]).to_frame()
    return {
        "languages": np.array(languages),
        "commonest": evidence.is_target[found.argmax()],
        "likeliest": model.likeliest[:count],
        "probability": probability[:count],
        "sample_texts": np.frombuffer(texts.write_ipc(None).getvalue(), np.uint8),
        "sample_labels": np.r_[drawn.labels, probability[count:][clear] > 0.5],
    }


def _unlisted_languages(posts: Posts, learnable: Mask, lists: list[WordList]) -> dict[str, list[str]]:
    """The target, and the commonest codes, that have no word list; and their scripts."""
    listed = {each.language for each in lists}
    counts = posts.codes.filter(learnable).drop_nulls().to_frame("code").group_by("code").len()
    common = counts.filter(pl.col("len") >= FEWEST_POSTS).sort("len", "code", descending=True)["code"]
    own = same_language(posts.target)
    codes = [
        code for code in common if code not in listed and code not in own and not code.startswith("not-")
    ]
    others = {code: usual_scripts(code) for code in codes[:MOST_UNLISTED]}
    return others if listed.intersection(own) else others | {posts.target: posts.scripts}


def _evidence(
    posts: Posts, learnable: Mask, foreign: Mask, fragments: pl.Series, languages: list[str], listed: int
) -> Evidence:
    codes = posts.codes.drop_nulls().unique().sort()
    code_rows = posts.codes.cast(pl.Enum(codes)).to_physical().cast(pl.Int64).fill_null(len(codes))
    bare = pl.DataFrame({"words": without_kinds(posts.words), "learnable": learnable})
    copies = bare.select(pl.col("learnable").sum().over("words")).to_series().to_numpy()
    required = np.where(posts.locked != UNLABELLED, posts.locked, np.where(foreign, 0, -1))

    def with_fragments(values: Any, theirs: int) -> NDArray[Any]:
        return np.pad(values, (0, len(fragments)), constant_values=theirs)

    return Evidence(
        tokens=Tokens.of(pl.concat([posts.words, fragments])),
        codes=with_fragments(code_rows.to_numpy(), len(codes)),
        names=np.array([*codes, ""])[:, None] == np.array(languages),
        weights=with_fragments(learnable / np.maximum(copies, 1), 0),
        required=with_fragments(required, -1).astype(np.int8),
        is_target=np.isin(languages, same_language(posts.target)),
        listed=np.arange(len(languages)) < listed,
    )


def _fit(
    evidence: Evidence, lists: list[WordList], unlisted: dict[str, list[str]], iterations: int, workers: int
) -> HiddenLanguages:
    tokens, learned = evidence.tokens, evidence.weights > 0
    log_words = np.empty((len(tokens.vocabulary), len(evidence.listed)), np.float32)
    with ThreadPoolExecutor(workers) as pool:
        for language, column in enumerate(pool.map(tokens.log_listed, lists)):
            log_words[:, language] = column
    log_words[:, len(lists) :] = tokens.log_unknown(lists)[:, None]

    first = np.full(len(learned), -1)
    for language, (code, scripts) in enumerate(unlisted.items(), len(lists) + 1):
        coded = evidence.names[evidence.codes, language] & learned
        words = tokens.word_list(code, coded).words
        words = words.filter(starts_in(words, scripts))
        log_words[:, language] = np.logaddexp(log_words[:, language], tokens.log_spelling(words)) - np.log(2)
        first[coded] = language

    model = HiddenLanguages(evidence, log_words, first)
    model.expect()
    for iteration in range(iterations):
        model.maximise()
        if iteration == 0:
            _respell(model, tokens, learned, lists)
        model.expect()
    return model


def _respell(model: HiddenLanguages, tokens: Tokens, learned: Mask, lists: list[WordList]) -> None:
    """Let the listed languages that have enough posts learn how those are spelled."""
    for language, listed in enumerate(lists):
        theirs = learned & (model.likeliest == language)
        if theirs.sum() >= RESPELL_FROM:
            words = tokens.word_list(listed.language, theirs).words
            model.add_spelling(language, tokens.log_spelling(words) + np.log(RESPELLING))
