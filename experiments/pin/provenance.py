"""Record which data and which versions of the libraries a model was trained with.

Each training run stores this record as a file. When its model is promoted to production, or *pinned*, the
record is copied into the model card. A user who retrains with that pin's config can then be told whether the
data has changed.
"""

import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from experiments.pin.card import Card
from tweetlang.labels.posts import Posts
from tweetlang.reading.fingerprint import fingerprint

_LIBRARIES = ("tweetlang", "ftfy", "langcodes", "numba", "numpy", "polars", "scipy", "vowpalwabbit", "mlflow")

_fingerprint = cache(fingerprint)  # The runs of one command usually read the same files.


def describe_training(data_path: str | None, posts: Posts) -> dict[str, Any]:
    """Describe the posts that a run learned from, for the `training` key of a model card.

    `data_path` is None for the synthetic demo. The fingerprint depends on the files' bytes and not on their
    names. `posts` in the result counts the learnable posts: those that have words, are not held out, and were
    not learned by an earlier model. `privacy` is a warning if some real posts had no author, and is otherwise
    empty.
    """
    # `posts.memory` describes the training data of the model that this run continued from (`start=`), if any.
    anonymous = posts.without_author + posts.memory.without_author
    warning = (
        f"{anonymous:,} training posts had no author, and each counted as an author of its own. So the rule "
        "that a stored word needs three authors is weaker: the model may hold words that one person wrote."
    )
    return {
        "fingerprint": _fingerprint(data_path) if data_path else None,
        "posts": int(posts.learnable.sum()),
        "posts_without_author": anonymous,
        "privacy": warning if anonymous and data_path else "",
        "libraries": {"python": platform.python_version()} | {each: version(each) for each in _LIBRARIES},
    }


def data_change(config_path: str, data_path: str) -> str | None:
    """Return a warning if the config is that of a pin that was trained on other data than `data_path`."""
    path = Path(config_path).expanduser()
    folder = path if path.is_dir() else path.parent
    card = Card.read(folder)
    before = card.training["fingerprint"] if card and card.training else None
    if before is None or before == (now := _fingerprint(data_path)):
        return None
    evidence = f"{data_path} has the fingerprint {now}, and the pin's card has {before}"
    return f"The data differs from what the pin in {folder} was trained on: {evidence}."
