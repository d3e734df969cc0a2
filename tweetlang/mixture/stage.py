"""The mixture stage: infer each post's hidden language from its words and its code, and label it by that.

Each language with a word list is anchored by it, so that it cannot drift into another. A language without one
starts from the posts that carry its code. `hidden.py` has the model.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.classifier.file import as_arrays, from_arrays
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.labels.classes import Values
from tweetlang.labels.labels import Labels, Samples, Start
from tweetlang.labels.posts import Posts, fingerprint
from tweetlang.languages import ALL, name
from tweetlang.mixture.export import export
from tweetlang.mixture.hidden import HiddenLanguages
from tweetlang.mixture.labelling import Findings, read_off
from tweetlang.mixture.observing import observe
from tweetlang.mixture.samples import make_samples
from tweetlang.runtime.cache import Cache, digest
from tweetlang.runtime.progress import Progress
from tweetlang.settings import FeatureSettings, MixtureSettings, Settings
from tweetlang.text.alphabet import alphabet
from tweetlang.text.features import Featuriser


@dataclass(eq=False)
class Mixture:
    posts: Posts
    findings: Findings
    varieties: list[str]  # the language of each
    lesson: Samples | Start

    def relabel(self, labels: Labels) -> Labels:
        """Label every post that has words. The less sure of a label, the less the post counts in training."""
        certainty = np.where(labels.locked, np.float32(1), self.findings.certainty)
        labels = labels.change(self.posts.has_words, self.findings.values, "mixture")
        return replace(labels, certainty=certainty, lesson=self.lesson)

    def languages(self, values: Values) -> pl.Series:
        """The language of each post, as far as it has these labels: the first class holds many."""
        named = pl.Series("language", self.posts.classes.names).gather(np.maximum(values, 0))
        return named.zip_with(
            pl.Series(values > 0), pl.Series(self.varieties).gather(self.findings.other_varieties)
        )

    @property
    def table(self) -> pl.DataFrame:
        """code, language, posts: who writes what."""
        table = pl.DataFrame({"code": self.posts.codes, "language": self.languages(self.findings.values)})
        return (
            table.filter(self.posts.has_words)
            .group_by("code", "language")
            .len("posts")
            .sort("code", "language")
        )

    @property
    def wrong_share(self) -> float | None:
        """The expected share of the given labels that name the wrong class."""
        return self._mean(self.findings.wrong_class)

    @property
    def note(self) -> str:
        if self.wrong_share is None:
            return "the posts had no labels, and were given some"
        share = self._mean(self.findings.wrong_language)
        wrong = f"an estimated {share:.1%} of the given labels name the wrong language"
        if self.posts.target == ALL:
            return wrong
        return f"{wrong}, and {self.wrong_share:.1%} are wrong about {name(self.posts.target)} or not"

    def _mean(self, chances: NDArray[np.float32]) -> float | None:
        judged = self.posts.has_words & self.posts.codes.is_not_null().to_numpy()
        return float(chances[judged].mean(dtype=float)) if judged.any() else None


def estimate_mixture(
    posts: Posts, labels: Labels, settings: Settings, workers: int, cache: Cache, progress: Progress
) -> Mixture:
    # The lexicon takes whole words, whatever VW's features are.
    own = settings.features if settings.corrects_lexicon else FeatureSettings()
    features = FeatureSettings(
        hashtag_weight=own.hashtag_weight, name_weight=own.name_weight, place_weight=own.place_weight
    )
    shaping = replace(settings.mixture, lexicon=True, samples=0, fragments=0)
    key = digest("mixture", posts.key, fingerprint(labels.limits), shaping, features)

    def estimate() -> dict[str, NDArray[Any]]:
        progress(f"mixture: reading the word lists and {len(posts):,} posts")
        featuriser = Featuriser(features, 0, alphabet())
        model = HiddenLanguages(*observe(posts, labels.limits, featuriser), shaping, workers, progress)
        for iteration in range(shaping.iterations):
            model.expect(f"mixture: iteration {iteration + 1} of {shaping.iterations}")
            model.maximise()
        lexicon, _, order = export(model, featuriser, shaping, posts.target)
        return read_off(model, posts, labels.limits)._asdict() | as_arrays(lexicon) | {"order": order}

    found = cache.remember(key, estimate)
    findings, lexicon = Findings(*(found[each] for each in Findings._fields)), from_arrays(found)[0]
    assert isinstance(lexicon, Lexicon)
    if settings.corrects_lexicon:
        lesson: Samples | Start = Start(key, lexicon, findings.candidates, findings.log_odds)
    else:
        lesson = make_samples(posts, lexicon, found["order"], settings.mixture)
    return Mixture(posts, findings, [lexicon.languages[at] for at in found["order"].argsort()], lesson)


def from_lists_alone() -> Lexicon:
    """The lexicon of a mixture that has seen no post."""
    nothing = pl.Series(dtype=pl.String)
    posts = Posts(ALL, nothing, nothing, nothing, np.zeros(0, bool), nothing, nothing)
    featuriser, settings = Featuriser(FeatureSettings(), 0, alphabet()), MixtureSettings()
    return export(
        HiddenLanguages(*observe(posts, nothing, featuriser), settings, 1, Progress()),
        featuriser,
        settings,
        ALL,
    ).lexicon
