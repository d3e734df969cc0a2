"""Generate a synthetic corpus of posts whose true languages are known, for trying tweetlang without data.

Each post is labelled with the language setting of its author's profile, which is often English whatever the
post's language. The mix of languages and the rate of such wrong labels follow Twitter's public sample stream.
The texts are words drawn at random from each language's frequency list, so they have no grammar or topics.
"""

from itertools import pairwise

import numpy as np
import polars as pl

from tweetlang.languages.lists import separator_of, word_list

# For each language: its share of all posts, and the share of its posts whose author has an English profile.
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
_MEAN_WORDS = 7  # Words in a post.
_ENGLISH_SHARE_BETA = (0.5, 5)  # A post's share of English loanwords is drawn from this beta distribution.
_ABBREVIATED_SHARE = 0.1  # This share of the words loses a vowel, as in "pls".
# The forms that a post takes around its text. A third of the posts are the text alone.
_FORMS = 3 * ["{}"] + ["@friend {}", "RT @news: {}", "{} https://example.org/a1", "{} #tbt", "{} 😂", "{}!"]


def demo_posts(size: int = 30_000, seed: int = 0) -> pl.DataFrame:
    """Generate synthetic posts whose true languages are known.

    Parameters
    ----------
    size : int
        The number of posts.
    seed : int
        The same seed gives the same posts.

    Returns
    -------
    polars.DataFrame
        It has the columns `id`, `text`, `code`, `detected` and `author`, as `read_posts` gives them. `code`
        is the profile language, which is wrong for about a fifth of the posts. `detected` (a platform's own
        guess at the language) and `author` are null. `planted` is each post's true language, and `held_out`
        marks every fourth post as a test post.

    Examples
    --------
    >>> posts = demo_posts(1000)
    >>> round((posts["code"] != posts["planted"]).mean(), 1)
    0.2
    """
    rng = np.random.default_rng(seed)
    languages = list(_LANGUAGES)
    shares, english_profile_rate = np.array(list(_LANGUAGES.values())).T
    planted = rng.choice(len(languages), size, p=shares / shares.sum())

    texts = np.empty(size, object)
    for number, language in enumerate(languages):
        texts[planted == number] = _texts(language, int((planted == number).sum()), rng)
    forms = rng.choice(_FORMS, size)

    # Each post gets an English profile (language 0) at its language's rate. Otherwise its profile names its
    # own language or, if the post is in English, a random other one.
    other_profile = np.where(planted == 0, rng.integers(1, len(languages), size), planted)
    codes = np.where(rng.random(size) < english_profile_rate[planted], 0, other_profile)
    return pl.DataFrame(
        {
            "id": [f"synthetic-{number}" for number in range(size)],
            "text": [form.format(text) for form, text in zip(forms, texts, strict=True)],
            "code": pl.Series(languages).gather(codes),
            "detected": pl.repeat(None, size, dtype=pl.String, eager=True),
            "author": pl.repeat(None, size, dtype=pl.String, eager=True),
            "held_out": np.arange(size) % 4 == 0,
            "planted": pl.Series(languages).gather(planted),
        }
    )


def _texts(language: str, count: int, rng: np.random.Generator) -> list[str]:
    """Draw `count` texts in one language, with some English loanwords and some abbreviations."""
    if not count:
        return []
    lengths = rng.geometric(1 / _MEAN_WORDS, count)
    total = int(lengths.sum())
    # Draw the words of all the texts at once, and cut them into texts at the end. Hindi is in Latin letters.
    # In polars, `a.zip_with(mask, b)` takes `a` where the mask is true, and `b` elsewhere.
    own = pl.Series(word_list("hi-Latn" if language == "hi" else language).draw(total, rng))
    borrowed = rng.random(total) < np.repeat(rng.beta(*_ENGLISH_SHARE_BETA, count), lengths)
    words = pl.Series(word_list("en").draw(total, rng)).zip_with(pl.Series(borrowed), own)
    abbreviated = words.str.replace(r"\B[aeiou]", "")
    words = abbreviated.zip_with(pl.Series(rng.random(total) < _ABBREVIATED_SHARE), words)
    drawn, bounds = words.to_list(), [0, *lengths.cumsum().tolist()]
    return [separator_of(language).join(drawn[start:end]) for start, end in pairwise(bounds)]
