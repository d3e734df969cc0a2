"""Find the languages that the model in production has learned, and that a new model has lost.

A model knows some languages only from the word lists that ship with tweetlang, and has *learned* others from
its training posts or from the user's examples. A model that is trained on newer posts alone loses a learned
language if those posts lack it. `experiments.pin.guard` then refuses to promote the new model.
"""

from contextlib import suppress

import polars as pl

from experiments.records import Run
from tweetlang import Classifier, TweetlangError
from tweetlang.languages import ALL
from tweetlang.languages.table import is_listed
from tweetlang.reading import read_gold

MANY_POSTS = 50  # From so many posts on, a model knows a language better than its word list does.
FEWEST_PROBES, MOST_PROBES = 10, 1000  # Limits on the texts with which a language is tested.
KEPT_SHARE = 0.8  # Of the texts that the old model recognises, the new one must recognise this share.


def forgotten(old: Classifier, new: Classifier) -> list[str]:
    """Return the languages that the old model learned, and that the new one lacks or has only a list for.

    A classifier's `learned` gives the number of training posts in each language. A count of 0 belongs to a
    language from a user's own word list, or from an old model file.
    """
    dropped = [code for code in old.learned if old.target in (ALL, code) and code not in new.learned]
    lost = [code for code in dropped if code not in new.languages or not 0 < old.learned[code] < MANY_POSTS]
    return sorted(lost, key=lambda code: -old.learned[code])


def faded(old: Classifier, new: Classifier, runs: list[Run]) -> dict[str, tuple[int, int]]:
    """Return the languages that the user taught, and that the new model names but seldom recognises.

    A language counts as taught if it had example posts in one of the `runs`, which are those of the earlier
    production models, or if no shipped word list covers it. Each result holds the number of its texts that
    the old model recognises, and how many of those the new one does.
    """
    probes = pl.DataFrame(schema={"text": pl.String, "code": pl.String})
    for path in sorted({run.params.get("data.examples", "None") for run in runs} - {"None"}):
        with suppress(TweetlangError, OSError):  # The file may be gone.
            probes = probes.vstack(read_gold(path, keys=None).posts.select("text", "code"))
    unlisted = {code for code in old.learned if not is_listed(code)}
    taught = unlisted.union(probes["code"]).intersection(old.languages, new.languages)
    for run in runs:
        if taught and run.has("labels.parquet"):
            labels = pl.scan_parquet(run.download("labels.parquet"), glob=False)
            labels = labels.select("text", code="language").filter(pl.col("code").is_in(taught))
            probes = probes.vstack(labels.collect())
    found = {}
    for code in sorted(taught):
        texts = probes.filter(code=code)["text"].unique(maintain_order=True).head(MOST_PROBES)
        known = texts.filter(old.predict(texts, 0.5, code))
        still = int(new.predict(known, 0.5, code).sum())
        if len(known) >= FEWEST_PROBES and still < KEPT_SHARE * len(known):
            found[code] = len(known), still
    return found
