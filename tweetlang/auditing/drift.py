"""How far these posts are from the ones that a pinned model was made for."""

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

# The rise, beyond chance, that other authors of the same kind may cause.
ALLOWED = {"scores": 0.1, "unsure": 0.07, "unknown_words": 0.05, "disagreement": 0.05}
FOR_LEARNED = 1.5  # times as much where the card is of learned posts, which any model finds a little easier


class Change(msgspec.Struct):
    card: float | None  # none for `scores`, whose `change` is the share of the posts that would have to move
    now: float | None
    change: float
    drifted: bool | None


class Drift(msgspec.Struct):
    drifted: bool | None  # none: the card is of learned posts, beside which any others look harder
    changes: dict[str, Change]
    card: Profile


def pinned_profile(model: str) -> Profile | None:
    """From the model's card, if it has one that this release can read."""
    if model == "starter":
        return None
    try:
        if model.startswith("models:/"):
            from tweetlang.classifier.mlflow_model import registered_profile

            stored: object = registered_profile(model)
        else:
            stored = _beside(Path(model))
        found = msgspec.convert(stored, Profile)
    except (OSError, ValueError, KeyError, TypeError, msgspec.DecodeError):
        return None
    return found if found.format == FORMAT and len(found.scores) == len(EDGES) + 1 and found.posts else None


def _beside(model: Path) -> object:
    """The profile in the card beside the model's file, if that card is this model's."""
    path = model.expanduser()
    path = path / MODEL_FILE if path.is_dir() else path
    card = msgspec.json.decode(path.with_name(CARD_FILE).read_bytes())
    with path.open("rb") as file:
        return card["profile"] if file_digest(file, "sha256").hexdigest() == card["model_sha256"] else None


def drift(card: Profile, now: Profile, target: str) -> Drift:
    allowed = {name: rise * (1 if card.basis == "unseen" else FOR_LEARNED) for name, rise in ALLOWED.items()}

    def change(measure: str, before: float, after: float, posts: tuple[int, int]) -> Change:
        rise = after - before
        return Change(before, after, rise, rise > allowed[measure] + _chance(before, after, posts))

    posts = card.posts, now.posts
    before, after = (np.array(each.scores) / each.posts for each in (card, now))
    moved = float(np.abs(after - before).sum() / 2)
    by_chance = sum(_chance(*band, posts) for band in zip(before, after, strict=True)) / 2
    unsure = slice(0 if target == ALL else EDGES.index(round(1 - SURE, 9)) + 1, EDGES.index(SURE) + 1)
    changes = {
        "scores": Change(None, None, moved, moved > allowed["scores"] + by_chance),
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


def _chance(before: float, after: float, posts: tuple[int, int]) -> float:
    """Two standard errors of the difference."""
    middle = (before + after) / 2
    return float(2 * np.sqrt(max(middle * (1 - middle), 0) * sum(1 / count for count in posts)))
