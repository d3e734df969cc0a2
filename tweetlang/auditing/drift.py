"""Detect drift: whether a dump is harder for a pinned model than the posts that it was trained on.

A pin's card stores a profile of the model on its training posts (see `evaluation.profile`). This module loads
that profile and compares it with the profile of the audited posts.
"""

from __future__ import annotations

from hashlib import file_digest
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from tweetlang.classifier import MODEL_FILE
from tweetlang.evaluation.profile import EDGES, FORMAT, Profile
from tweetlang.evaluation.question import SURE
from tweetlang.languages import ALL

CARD_FILE = "card.json"

# How far each measure may rise beyond sampling noise, as it does with other authors from the same source.
TOLERANCE = {"scores": 0.1, "unsure": 0.07, "unknown_words": 0.05, "disagreement": 0.05}
# The tolerance is this much larger if the card describes training posts, which any model finds easier.
TRAINING_POSTS_FACTOR = 1.5


class Change(msgspec.Struct):
    """One measure in the card and now. For `scores`, `change` alone is set: a total variation distance."""

    card: float | None
    now: float | None
    change: float
    drifted: bool | None


class Drift(msgspec.Struct):
    """The result of the comparison. `drifted` is None if the card describes memorised posts."""

    drifted: bool | None
    changes: dict[str, Change]
    card: Profile


def pinned_profile(model: str) -> Profile | None:
    """Load the profile in the model's card. Return None if there is none that this release can read."""
    if model == "starter":
        return None
    try:
        if model.startswith("models:/"):
            from tweetlang.classifier.mlflow_model import registered_profile

            stored: object = registered_profile(model)
        else:
            stored = _profile_beside(Path(model))
        found = msgspec.convert(stored, Profile)
    except (OSError, ValueError, KeyError, TypeError, msgspec.DecodeError):
        return None
    return found if found.format == FORMAT and len(found.scores) == len(EDGES) + 1 and found.posts else None


def _profile_beside(model: Path) -> object:
    """Read the profile from the card next to a model file, unless the card's checksum is another model's."""
    path = model.expanduser()
    path = path / MODEL_FILE if path.is_dir() else path
    card = msgspec.json.decode(path.with_name(CARD_FILE).read_bytes())
    with path.open("rb") as file:
        return card["profile"] if file_digest(file, "sha256").hexdigest() == card["model_sha256"] else None


def drift(card: Profile, now: Profile, target: str) -> Drift:
    """Compare two profiles. A measure has drifted if it rose by more than its tolerance plus noise."""
    factor = 1 if card.basis == "unseen" else TRAINING_POSTS_FACTOR

    def change(measure: str, before: float, after: float, posts: tuple[int, int]) -> Change:
        rise = after - before
        return Change(before, after, rise, rise > factor * TOLERANCE[measure] + _noise(before, after, posts))

    posts = card.posts, now.posts
    before, after = (np.array(each.scores) / each.posts for each in (card, now))
    distance = float(np.abs(after - before).sum() / 2)
    noise = sum(_noise(*band, posts) for band in zip(before, after, strict=True)) / 2
    unsure = slice(0 if target == ALL else EDGES.index(round(1 - SURE, 9)) + 1, EDGES.index(SURE) + 1)
    changes = {
        "scores": Change(None, None, distance, distance > factor * TOLERANCE["scores"] + noise),
        "unsure": change("unsure", float(before[unsure].sum()), float(after[unsure].sum()), posts),
    }
    if card.unknown_words is not None and now.unknown_words is not None:
        changes["unknown_words"] = change("unknown_words", card.unknown_words, now.unknown_words, posts)
    if card.labelled and now.labelled:
        shares = card.disagreements / card.labelled, now.disagreements / now.labelled
        changes["disagreement"] = change("disagreement", *shares, (card.labelled, now.labelled))
    if card.basis == "learned":
        return Drift(None, {measure: replace(each, drifted=None) for measure, each in changes.items()}, card)
    return Drift(any(each.drifted for each in changes.values()), changes, card)


def _noise(before: float, after: float, posts: tuple[int, int]) -> float:
    """Return two standard errors of the difference between two shares, given their numbers of posts."""
    mean = (before + after) / 2
    return float(2 * np.sqrt(max(mean * (1 - mean), 0) * sum(1 / count for count in posts)))
