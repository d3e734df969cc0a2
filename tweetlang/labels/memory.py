"""The word counts that a run starts from: those of an earlier model, or of a user's own word lists.

They let a model go on learning without its old posts. A trained model stores its `Memory` in its file, and
`start=` reads it back. Classifying needs none of it. `mixture/storable.py` decides what may be stored.

The counts are kept for each *variety*, which is one way of writing a language, such as Kazakh in Latin
letters. A variety's name is called its *tag*. Most varieties have a *list* of word frequencies that ships
with tweetlang. The counts come from the *mixture*, the naive Bayes mixture model that a run fits to its
posts, and the *correction* is the linear model that the run then learns on top of it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.classifier import Classifier
from tweetlang.classifier.evidence import SHARE
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.languages import same_language
from tweetlang.languages.table import VARIETIES
from tweetlang.runtime.cache import Arrays, digest
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import one_language
from tweetlang.text.alphabet import OTHER_SCRIPT, SCRIPT, SCRIPT_SHIFT, SCRIPTS, alphabet
from tweetlang.text.words import words_of

USES = 3.0  # A word of a user's list counts as much as this many uses in posts.
_WORDS = pl.Schema({"variety": pl.String, "word": pl.String, "count": pl.Float32})
_GRAMS = pl.Schema({"variety": pl.String, "key": pl.UInt64, "count": pl.Float32})
_BY_VARIETY = ("posts", "borrowing", "dropped")


def learned_tag(language: str, script: str) -> str:
    """Return the tag of a variety that has no shipped list, such as `kk-Latn-x`."""
    return f"{language}-{script}-x"


def language_of(tag: str) -> str:
    """Return the language code of a variety's tag."""
    return tag.partition("-")[0]


def scripts_of(words: pl.Series) -> pl.Series:
    """Return, for each line of words, the first non-Latin script in which it has two letters, else Latin."""
    # The pattern finds two adjacent characters outside the Latin ranges, and captures the second.
    letters = words.str.extract(r"([^\x00-\x{2ff}\x{1e00}-\x{1eff}]){2}").fill_null("a")
    names, table = ["Latn", *SCRIPTS, OTHER_SCRIPT], alphabet()
    # The table's entry for a code point packs several fields, one of which is the number of its script.
    found = {each: names[(table[ord(each)] & SCRIPT) >> SCRIPT_SHIFT] for each in letters.unique()}
    return letters.replace_strict(found, return_dtype=pl.String)


@dataclass(frozen=True, eq=False)
class Memory:
    """The sufficient statistics of earlier posts. The dictionaries are keyed by a variety's tag."""

    counts: pl.DataFrame = field(default_factory=_WORDS.to_frame)  # The words that may be stored whole.
    spelling: pl.DataFrame = field(default_factory=_GRAMS.to_frame)  # N-gram counts of the other words.
    posts: dict[str, float] = field(default_factory=dict)  # The number of posts of each variety.
    borrowing: dict[str, float] = field(default_factory=dict)  # The rate of words from other languages.
    dropped: dict[str, float] = field(default_factory=dict)  # The total count of the words not in `counts`.
    taught: tuple[str, ...] = ()  # The languages that a user gave a list of words for.
    sources: tuple[str, ...] = ()  # A fingerprint of each corpus that was learned.
    # A hash of each learned post's *outline* (its length and its words' initials), to recognise it again.
    outlines: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(0, np.uint32))
    without_author: int = 0  # The number of learned posts whose author was unknown.
    correction: Arrays = field(default_factory=dict)  # The weights that Vowpal Wabbit learned.
    # The earlier model's prior probability of each variety that has no shipped list. It is read from the
    # model's own tables, so `as_arrays` leaves it out.
    shares: dict[str, float] = field(default_factory=dict)

    @property
    def languages(self) -> list[str]:
        """The codes of the languages that it knows."""
        return list(dict.fromkeys(map(language_of, self.posts)))

    @property
    def key(self) -> str:
        """A hash of the contents, for caching."""
        return digest(*self.as_arrays().values(), self.shares)

    def with_words(self, lists: Mapping[str, Iterable[str]]) -> "Memory":
        """Add a user's words, given as a list for each language. Their script decides their variety."""
        if not isinstance(lists, Mapping):
            raise TweetlangError('words= takes a list for each language, as in {"gv": ["moghrey", "ta"]}.')
        parts, posts, taught = [self.counts], dict(self.posts), list(self.taught)
        for written, entries in lists.items():
            taught.append(language := one_language(str(written), "words="))
            entries = entries if isinstance(entries, Iterable) and not isinstance(entries, str) else [entries]
            lines = pl.Series([each for each in entries if isinstance(each, str)], dtype=pl.String)
            words = words_of(lines).str.extract_all(r"\S+").explode().drop_nulls().unique().sort()
            if words.is_empty():
                raise TweetlangError(f"The words given for {written} hold no word.")
            # The words join the language's shipped variety in their commonest script, or else start a new
            # one. Each word is doubled, so that a word of a single character shows its script too.
            script = scripts_of(words + words).mode().sort()[0]
            listed = (tag for tag, each in VARIETIES.items() if each.language == language)
            tag = next((tag for tag in listed if script in VARIETIES[tag].scripts), None)
            posts.setdefault(tag := tag or learned_tag(language, script), 0)
            parts.append(pl.select(variety=pl.lit(tag), word=words, count=USES).cast(_WORDS))
        return replace(self, counts=pl.concat(parts), posts=posts, taught=tuple(dict.fromkeys(taught)))

    def commonest_words(self, language: str, count: int) -> str:
        """Return the language's most frequent remembered words, joined into one text."""
        own = self.counts.filter(pl.col("variety").str.split("-").list.first().is_in(same_language(language)))
        return " ".join(own.sort("count", "word", descending=True)["word"].head(count))

    def as_arrays(self) -> Arrays:
        """Return the arrays that a model file stores under `memory/`.

        The arrays named in `_BY_VARIETY` have an entry for each of `tags`. `varieties`, `words` and `counts`
        are the columns of `self.counts`, and the `gram_` arrays are those of `self.spelling`. A variety is
        stored as its position in `tags`, and the words as one UTF-8 string with spaces between them.
        """
        tags = pl.Enum(list(self.posts))
        by_variety = {name: [getattr(self, name).get(tag, 0) for tag in self.posts] for name in _BY_VARIETY}
        return {
            "tags": np.array(list(self.posts), str),
            **{name: np.array(values, np.float32) for name, values in by_variety.items()},
            "taught": np.array(self.taught, str),
            "sources": np.array(self.sources, str),
            "outlines": self.outlines,
            "without_author": np.array([self.without_author]),
            "varieties": self.counts["variety"].cast(tags).to_physical().to_numpy(),
            "words": np.frombuffer(" ".join(self.counts["word"]).encode(), np.uint8),
            "counts": self.counts["count"].to_numpy(),
            "gram_varieties": self.spelling["variety"].cast(tags).to_physical().to_numpy(),
            "gram_keys": self.spelling["key"].to_numpy(),
            "gram_counts": self.spelling["count"].to_numpy(),
            **{f"correction.{name}": array for name, array in self.correction.items()},
        }

    @classmethod
    def of(cls, classifier: Classifier) -> "Memory":
        """Read the memory of a trained classifier."""
        model = classifier.model
        if not isinstance(model, Lexicon) or not model.memory:
            raise TweetlangError(
                "start= needs a model that was trained with the mixture, by release 0.3.0 or later: "
                "no other keeps its word counts. Every run starts from what the starter knows."
            )
        arrays = cls().as_arrays() | model.memory  # An array that an older format lacks is empty.
        tags, words = arrays["tags"], arrays["words"].tobytes().decode().split()
        grams = [tags[arrays["gram_varieties"]].tolist(), arrays["gram_keys"], arrays["gram_counts"]]
        columns = (arrays[name].tolist() for name in _BY_VARIETY)
        posts, borrowing, dropped = (dict(zip(tags.tolist(), each, strict=False)) for each in columns)
        # The model's tables do not hold tags, so a variety is recognised by its language and its posts.
        varieties = zip(model.languages, model.posts.tolist(), strict=True)
        shares = dict(zip(varieties, np.exp(model.numbers[SHARE]).tolist(), strict=True))
        return cls(
            pl.DataFrame([tags[arrays["varieties"]].tolist(), words, arrays["counts"]], _WORDS, orient="col"),
            pl.DataFrame(grams, _GRAMS, orient="col"),
            posts,
            borrowing,
            dropped,
            tuple(arrays["taught"].tolist()),
            tuple(arrays["sources"].tolist()),
            arrays["outlines"],
            int(arrays["without_author"][0]),
            {name.partition(".")[2]: arrays[name] for name in arrays if name.startswith("correction.")},
            {tag: shares.get((language_of(tag), posts[tag]), 0) for tag in posts if tag not in VARIETIES},
        )
