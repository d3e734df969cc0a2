"""What is known before any post is read, beyond the shipped lists: a user's words, or an earlier model's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.classifier import Classifier
from tweetlang.languages import same_language
from tweetlang.languages.table import VARIETIES
from tweetlang.runtime.cache import digest
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import one_language
from tweetlang.text.alphabet import OTHER_SCRIPT, SCRIPT, SCRIPT_SHIFT, SCRIPTS, alphabet
from tweetlang.text.words import words_of

Arrays = dict[str, NDArray[Any]]

USES = 3.0  # a word of a user's list counts as much as so many uses in posts
_SCHEMA = pl.Schema({"variety": pl.String, "word": pl.String, "count": pl.Float32})


def learned_tag(language: str, script: str) -> str:
    """The name of a variety that has no shipped list, such as `kk-Latn-x`."""
    return f"{language}-{script}-x"


def language_of(tag: str) -> str:
    return tag.partition("-")[0]


def scripts_of(words: pl.Series) -> pl.Series:
    """For each line of words, the first script other than Latin in which it has two letters, or Latin."""
    letters = words.str.extract(r"([^\x00-\x{2ff}\x{1e00}-\x{1eff}]){2}").fill_null("a")
    names, table = ["Latn", *SCRIPTS, OTHER_SCRIPT], alphabet()
    found = {each: names[(table[ord(each)] & SCRIPT) >> SCRIPT_SHIFT] for each in letters.unique()}
    return letters.replace_strict(found, return_dtype=pl.String)


@dataclass(frozen=True, eq=False)
class Memory:
    counts: pl.DataFrame = field(default_factory=_SCHEMA.to_frame)  # how often each variety used each word
    posts: dict[str, float] = field(default_factory=dict)  # of each variety that it knows
    borrowing: dict[str, float] = field(default_factory=dict)  # of those that had posts
    taught: tuple[str, ...] = ()  # languages that a user gave words of, now or for an earlier model
    sources: tuple[str, ...] = ()  # fingerprints of the corpora that earlier models learned
    correction: Arrays = field(default_factory=dict)  # see `learner.correction`

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys(map(language_of, self.posts)))

    @property
    def key(self) -> str:
        return digest(*self.as_arrays().values())

    def with_words(self, lists: Mapping[str, Iterable[str]]) -> Memory:
        """Each list goes to its language's variety in the list's own script."""
        if not isinstance(lists, Mapping):
            raise TweetlangError(
                'words= takes a list for each language, as in {"gv": ["moghrey", "fastyr"]}.'
            )
        parts, posts, taught = [self.counts], dict(self.posts), list(self.taught)
        for written, entries in lists.items():
            taught.append(language := one_language(str(written), "words="))
            entries = entries if isinstance(entries, Iterable) and not isinstance(entries, str) else [entries]
            lines = pl.Series([each for each in entries if isinstance(each, str)], dtype=pl.String)
            words = words_of(lines).str.extract_all(r"\S+").explode().drop_nulls().unique().sort()
            if words.is_empty():
                raise TweetlangError(f"The words given for {written} hold no word.")
            script = scripts_of(words).mode().sort()[0]
            listed = (tag for tag, each in VARIETIES.items() if each.language == language)
            tag = next((tag for tag in listed if script in VARIETIES[tag].scripts), None)
            posts.setdefault(tag := tag or learned_tag(language, script), 0)
            parts.append(pl.select(variety=pl.lit(tag), word=words, count=USES).cast(_SCHEMA))
        return replace(self, counts=pl.concat(parts), posts=posts, taught=tuple(dict.fromkeys(taught)))

    def commonest_words(self, language: str, count: int) -> str:
        """As one text."""
        own = self.counts.filter(pl.col("variety").str.split("-").list.first().is_in(same_language(language)))
        return " ".join(own.sort("count", "word", descending=True)["word"].head(count))

    def as_arrays(self) -> Arrays:
        """For a model's file."""
        return {
            "tags": np.array(list(self.posts), str),
            "posts": np.array(list(self.posts.values()), np.float32),
            "borrowing": np.array([self.borrowing.get(tag, 0) for tag in self.posts], np.float32),
            "taught": np.array(self.taught, str),
            "sources": np.array(self.sources, str),
            "varieties": self.counts["variety"].cast(pl.Enum(list(self.posts))).to_physical().to_numpy(),
            "words": np.frombuffer(" ".join(self.counts["word"]).encode(), np.uint8),
            "counts": self.counts["count"].to_numpy(),
            **{f"correction.{name}": array for name, array in self.correction.items()},
        }

    @classmethod
    def of(cls, classifier: Classifier) -> Memory:
        """What `as_arrays` gave the classifier's model."""
        arrays = getattr(classifier.model, "memory", None)
        if not arrays:
            raise TweetlangError(
                "start= needs a model that was trained with the mixture, by release 0.3.0 or later: "
                "no other keeps its word counts. Every run starts from what the starter knows."
            )
        tags, words = arrays["tags"], arrays["words"].tobytes().decode().split()
        columns = [tags[arrays["varieties"]].tolist(), words, arrays["counts"]]
        return cls(
            pl.DataFrame(columns, _SCHEMA, orient="col"),
            dict(zip(tags.tolist(), arrays["posts"].tolist(), strict=True)),
            dict(zip(tags.tolist(), arrays["borrowing"].tolist(), strict=True)),
            tuple(arrays["taught"].tolist()),
            tuple(arrays["sources"].tolist()),
            {name.partition(".")[2]: arrays[name] for name in arrays if name.startswith("correction.")},
        )
