"""The entry point of the mixture stage, which `method/pipeline.py` calls.

It infers each post's hidden language from its words and its *code*, the language field that it came with. The
result is a label for each post, and a *lexicon*: the tables of word and n-gram log-odds that score new texts.
`tweetlang.learner` goes on to train the *correction*, a linear model on top of the lexicon's scores.

A *variety* is one way of writing a language, and one component of the mixture. A label is the number of a
*class*. Class 0 stands for every language without a class of its own, so with one target language it means
"not the target".

The mixture is fitted by expectation-maximisation (EM). Most varieties start from a *list*, a shipped table of
word frequencies. A *learned* variety has no list, and starts from the posts that name its language.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.classifier import Classifier
from tweetlang.classifier.code_switching import learn_mixing
from tweetlang.classifier.file import as_arrays, from_arrays
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.classifier.spans import holds
from tweetlang.labels.classes import Values
from tweetlang.labels.labels import Labels
from tweetlang.labels.memory import language_of
from tweetlang.labels.posts import Posts, fingerprint
from tweetlang.languages import ALL, name
from tweetlang.mixture.em import TEMPERING, MixtureModel
from tweetlang.mixture.export import export
from tweetlang.mixture.listed import read_lists
from tweetlang.mixture.observations import observe
from tweetlang.mixture.post_labels import Findings, label_posts
from tweetlang.mixture.select_varieties import FEWEST_POSTS, choose_varieties
from tweetlang.mixture.spelling import Grams
from tweetlang.mixture.storable import storable
from tweetlang.mixture.varieties import Varieties
from tweetlang.runtime.arrays import from_table_arrays, table_arrays
from tweetlang.runtime.cache import Arrays, Cache, digest
from tweetlang.runtime.parallel import in_threads
from tweetlang.runtime.progress import Progress
from tweetlang.settings import FeatureSettings, MixtureSettings, Settings
from tweetlang.text.alphabet import alphabet
from tweetlang.text.features import Featuriser
from tweetlang.text.vocabulary import Vocabulary


@dataclass(eq=False)
class Mixture:
    """The result of the stage."""

    posts: Posts
    varieties: list[str]  # The language of each variety that took part in EM.
    too_rare: list[str]  # Codes without a list that too few posts carry for their language to be learned.
    has_full_list: NDArray[np.bool_]  # (variety,): whether its list covers most running words.
    lexicon: Lexicon
    findings: Findings
    words: Vocabulary  # The words of the lexicon's rows.
    grams: Grams  # The n-grams of its spelling model.

    def relabel(self, labels: Labels) -> Labels:
        """Give every post with words the mixture's label, and its certainty as a training weight."""
        certainty = np.where(labels.locked, np.float32(1), self.findings.certainty)
        labels = labels.change(self.posts.has_words, self.findings.values, "mixture")
        return replace(labels, certainty=certainty)

    def languages(self, values: Values) -> pl.Series:
        """Return each post's language under these labels.

        Class 0 covers many languages, so a post with that label gets the likeliest of them.
        """
        labelled = pl.Series("language", self.posts.classes.names).gather(np.maximum(values, 0))
        others = pl.Series(self.varieties).gather(self.findings.other_varieties)
        return labelled.zip_with(pl.Series(values > 0), others)

    @property
    def table(self) -> pl.DataFrame:
        """The number of `posts` for each pair of a given `code` and an inferred `language`."""
        table = pl.DataFrame({"code": self.posts.codes, "language": self.languages(self.findings.values)})
        counts = table.filter(self.posts.has_words).group_by("code", "language").len("posts")
        return counts.sort("code", "language")

    @property
    def wrong_share(self) -> float | None:
        """The expected share of the given labels that name the wrong class."""
        return self._mean(self.findings.wrong_class)

    @property
    def note(self) -> str:
        """A sentence on the result, for the run's log."""
        rare = (
            f"; not learned, with no list and under {FEWEST_POSTS} posts: {', '.join(self.too_rare)} "
            "(give examples to teach them)"
        )
        return self._wrong_labels + rare * bool(self.too_rare)

    @property
    def _wrong_labels(self) -> str:
        """The part of `note` that estimates how many of the given labels are wrong."""
        if self.wrong_share is None:
            return "the posts had no labels, and were given some"
        share = self._mean(self.findings.wrong_language)
        wrong = f"an estimated {share:.1%} of the given labels name the wrong language"
        if self.posts.target == ALL:
            return wrong
        return f"{wrong}, and {self.wrong_share:.1%} are wrong about {name(self.posts.target)} or not"

    def _mean(self, probabilities: NDArray[np.float32]) -> float | None:
        """Return the mean over the posts that have both words and a code, if there are any."""
        coded = self.posts.has_words & self.posts.codes.is_not_null().to_numpy()
        return float(probabilities[coded].mean(dtype=float)) if coded.any() else None


def estimate_mixture(
    posts: Posts, labels: Labels, settings: Settings, workers: int, cache: Cache, progress: Progress
) -> Mixture:
    """Fit the mixture to the posts, or load the result of an identical fit from the cache."""
    # Settings that the mixture does not read are reset, so that they do not change the cache key or the file.
    features = settings.features if settings.corrects_lexicon else FeatureSettings()
    features, options = replace(features, fold_scripts=True), replace(settings.mixture, lexicon=True)

    def compute() -> Arrays:
        progress(f"mixture: reading the word lists and {len(posts):,} posts")
        return _fit(posts, labels.limits, Featuriser(features, 0, alphabet()), options, workers, progress)

    key = digest("mixture", posts.key, fingerprint(labels.limits), options, features)
    found = cache.remember(key, compute)
    parts = (from_table_arrays(kind, found) for kind in (Findings, Vocabulary, Grams))
    lexicon = from_arrays(found)[0]
    assert isinstance(lexicon, Lexicon)
    varieties, too_rare = found["present"].tolist(), found["too_rare"].tolist()
    return Mixture(posts, varieties, too_rare, found["has_full_list"], lexicon, *parts)


def _fit(
    posts: Posts,
    limits: pl.Series,
    featuriser: Featuriser,
    settings: MixtureSettings,
    workers: int,
    progress: Progress,
) -> Arrays:
    """Run the whole stage, and return the fields of a `Mixture` as arrays that can be cached.

    Only the varieties that the posts hold take part in EM. The lexicon gets the others from their lists.
    `limits` holds, for each post, the languages that a reviewer or the prefilter (a check of its script or
    characters) still allows.
    """
    listed, features = read_lists(), featuriser.settings
    jobs: list[Any] = [lambda: listed.spelling(features), lambda: choose_varieties(posts, listed)]
    spelling, choice = in_threads(lambda job: job(), jobs, workers)
    data = observe(posts, limits, listed, spelling, choice, featuriser)
    list_costs = spelling.costs
    del spelling  # Its counts are large, and `data` has those that are needed.
    model = MixtureModel(data, settings, workers, progress)
    model.fit()

    progress("mixture: making the lexicon")
    # Drop the rare words, which could identify their author. `memory` holds the counts from which a later run
    # can go on training. `places` is the position in `estimate` of each variety that took part in EM.
    (estimate, memory), places = storable(model.estimate, data, workers), np.arange(len(model.varieties))
    if settings.every_language:
        # Add the listed varieties that took no part in EM, which changes the positions of those that did.
        everything = Varieties(listed, list(map(language_of, choice.learned)), features)
        places = np.r_[np.flatnonzero(choice.listed), len(listed.tags) : len(everything)]
        estimate = estimate.extended_to(everything, list_costs, places)
    del list_costs  # The spelling tables are the largest arrays of a small run.
    # A variety without a list keeps the prior that it had in the model that this run started from. Otherwise
    # a taught language would fade as the posts of later updates, which lack it, outnumber its examples.
    least_shares = np.bincount(places, data.by_variety(posts.memory.shares)).astype(np.float32)
    lexicon, words, order = export(estimate, featuriser, posts.target, workers, least_shares)
    del estimate
    # `prior` is the log prior in the scores that the correction is trained on. For one target, the lexicon's
    # prior is deliberately smoothed towards the world's language shares, as later posts will hold languages
    # that this corpus lacks. Trained on that prior, the correction would learn to undo the smoothing, so it
    # gets the prior that was fitted to the corpus instead.
    # `argsort(order)` undoes the lexicon's reordering of the varieties, and `places` picks those of EM.
    prior = np.log(lexicon.shares)[np.argsort(order)][places]
    if posts.target != ALL:
        prior = np.log(model.shares) - model.varieties.penalty - model.estimate.new_penalty
    # `word_scale` is the factor by which the lexicon scales the words' evidence, relative to EM.
    word_scale = lexicon.tempering.inverse_temperature / TEMPERING.inverse_temperature
    findings = label_posts(model, posts, limits, prior, word_scale)
    # Estimate how often pairs of languages are mixed within one post (code-switching).
    lexicon = learn_mixing(lexicon, posts.texts.filter(posts.is_original))
    return {
        "present": np.array(model.varieties.languages),
        "too_rare": np.array(choice.too_rare, str),
        "has_full_list": model.varieties.is_full,
        **table_arrays(_excusing_mixed(findings, posts, Classifier(ALL, lexicon)), words, data.speller.grams),
        **as_arrays(replace(lexicon, memory=memory.as_arrays())),
    }


def _excusing_mixed(findings: Findings, posts: Posts, classifier: Classifier) -> Findings:
    """Count a code that is probably wrong as right, if a substantial span of its post is in that language.

    Of a post with several codes, only the first is checked. The arrays of `findings` are changed in place.
    """
    disputed = np.flatnonzero((findings.wrong_language > 0.5) & posts.codes.is_not_null().to_numpy())
    codes = posts.codes.gather(disputed).str.split(" ").list.first()
    excused = disputed[holds(classifier, posts.texts.gather(disputed), codes.to_list())]
    findings.wrong_class[excused] = findings.wrong_language[excused] = 0
    return findings
