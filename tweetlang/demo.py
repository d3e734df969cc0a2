"""A synthetic corpus with planted languages, for trying tweetlang without data."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import polars as pl

from tweetlang.languages.lists import separator_of, word_list

# Language: its share of the posts, and the share of its posts that come from an `en` profile.
# Both are rounded from Twitter's sample stream.
_LANGUAGES = {
    "en": (0.37, 0.92),
    "ja": (0.18, 0.08),
    "es": (0.11, 0.15),
    "pt": (0.06, 0.22),
    "id": (0.07, 0.65),
    "ar": (0.05, 0.35),
    "ko": (0.03, 0.15),
    "fr": (0.03, 0.18),
    "tr": (0.02, 0.15),
    "ru": (0.02, 0.20),
    "tl": (0.02, 0.87),
    "hi": (0.01, 0.98),
    "de": (0.01, 0.25),
    "it": (0.01, 0.20),
    "nl": (0.01, 0.45),
}
_WORDS = 7  # in the average post
_BORROWED = (0.5, 5)  # the beta distribution of a post's share of English words
_CLIPPED = 0.1  # of the words lose a vowel, as in "pls"
_SUBJECTS = slice(500, 3500, 10)  # the English words that the community favours
_IN_PIDGIN, _ON_SUBJECT = 0.1, 0.5  # shares of its words
_DECORATIONS = [
    "{}",
    "{}",
    "{}",
    "@friend {}",
    "RT @news: {}",
    "{} https://example.org/a1",
    "{} #tbt",
    "{} 😂",
    "{}!",
]


def demo_posts(size: int = 30_000, seed: int = 0, community: float = 0) -> pl.DataFrame:
    """Posts shaped like `read_posts(...).posts`, with the true language in `planted`. 1 in 4 is held out.

    A share of them can come from a `community` that writes Nigerian Pidgin from English profiles. Most of its
    words are English ones, on subjects of its own, so it takes a judge to tell its posts from English.
    """
    rng = np.random.default_rng(seed)
    languages = list(_LANGUAGES)
    shares, from_english = np.array(list(_LANGUAGES.values())).T
    planted = rng.choice(len(languages), size, p=shares / shares.sum())

    texts = np.empty(size, object)
    for number, language in enumerate(languages):
        texts[planted == number] = _texts(language, int((planted == number).sum()), rng)
    decorations = rng.choice(_DECORATIONS, size)

    elsewhere = np.where(planted == 0, rng.integers(1, len(languages), size), planted)
    codes = np.where(rng.random(size) < from_english[planted], 0, elsewhere)
    members = np.flatnonzero(rng.random(size) < community)
    texts[members], planted[members], codes[members] = _pidgin(len(members), rng), len(languages), 0
    languages.append("pcm")
    return pl.DataFrame(
        {
            "id": [f"synthetic-{number}" for number in range(size)],
            "text": [decoration.format(text) for decoration, text in zip(decorations, texts, strict=True)],
            "code": pl.Series(languages).gather(codes),
            "detected": pl.repeat(None, size, dtype=pl.String, eager=True),
            "author": pl.repeat(None, size, dtype=pl.String, eager=True),
            "held_out": np.arange(size) % 4 == 0,
            "planted": pl.Series(languages).gather(planted),
        }
    )


def _texts(language: str, count: int, rng: np.random.Generator) -> list[str]:
    if not count:
        return []
    lengths = rng.geometric(1 / _WORDS, count)
    total = int(lengths.sum())
    own = pl.Series(word_list("hi-Latn" if language == "hi" else language).draw(total, rng))
    borrowed = rng.random(total) < np.repeat(rng.beta(*_BORROWED, count), lengths)
    words = pl.Series(word_list("en").draw(total, rng)).zip_with(pl.Series(borrowed), own)
    clipped = words.str.replace(r"\B[aeiou]", "")
    words = clipped.zip_with(pl.Series(rng.random(total) < _CLIPPED), words)
    drawn, bounds = words.to_list(), [0, *lengths.cumsum().tolist()]
    return [separator_of(language).join(drawn[start:end]) for start, end in pairwise(bounds)]


def _pidgin(count: int, rng: np.random.Generator) -> list[str]:
    bounds, english = [0, *(3 + rng.geometric(1 / _WORDS, count)).cumsum().tolist()], word_list("en")
    total = bounds[-1]
    sources = (
        word_list("pcm").draw(total, rng),
        rng.choice(english.words[_SUBJECTS], total),
        english.draw(total, rng),
    )
    source = rng.choice(3, total, p=[_IN_PIDGIN, _ON_SUBJECT, 1 - _IN_PIDGIN - _ON_SUBJECT])
    words = [sources[each][at] for at, each in enumerate(source)]
    return [" ".join(words[start:end]) for start, end in pairwise(bounds)]
