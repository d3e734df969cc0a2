"""Detect drift: whether the audited posts are harder for a model than the posts that it was trained on.

A model that was *pinned* (promoted to `./production` or to MLflow's registry) has a model card. The card
stores a `Profile` of how the model responded to posts from its training source. This module loads that
profile, and compares it with the profile of the audited posts on four measures:

- `scores`: the total variation distance between the two histograms of the model's probabilities.
- `unsure`: the share of the posts whose answer has a probability under `SURE`.
- `unknown_words`: the mean share of a post's words that the model does not know.
- `disagreement`: the share of the posts' own language labels that the model contradicts.
"""

from hashlib import file_digest
from pathlib import Path

import msgspec
import numpy as np

from tweetlang.classifier import MODEL_FILE
from tweetlang.evaluation.label_check import SURE
from tweetlang.evaluation.profile import EDGES, FORMAT, Profile
from tweetlang.languages import ALL

# How far each measure may rise beyond sampling noise. Other authors from the same source can cause this much.
TOLERANCE = {"scores": 0.1, "unsure": 0.07, "unknown_words": 0.05, "disagreement": 0.05}
# The tolerance is this much larger if the card describes training posts, which any model finds easier.
TRAINING_POSTS_FACTOR = 1.5


class Change(msgspec.Struct):
    """One measure in the card and now, and whether it has risen by more than is tolerated.

    The measure `scores` is itself a distance between the two, so its `card` and `now` are None.
    """

    card: float | None
    now: float | None
    change: float
    drifted: bool | None


class Drift(msgspec.Struct):
    """The result of the comparison.

    `drifted` is None if the card describes posts that the model has memorised. Any new posts would look
    harder than those, so drift cannot be judged.
    """

    drifted: bool | None
    changes: dict[str, Change]
    card: Profile


def pinned_profile(model: str) -> Profile | None:
    """Load the profile in the card of a model's folder, file or URI. Return None if it has no usable one."""
    try:
        if model.startswith("models:/"):
            from tweetlang.classifier.mlflow_model import registered_profile

            stored: object = registered_profile(model)
        else:
            # The starter is the model that ships with the package, and has no card.
            stored = None if model == "starter" else _profile_beside(Path(model).expanduser())
        found = msgspec.convert(stored, Profile)
    except (OSError, ValueError, KeyError, TypeError, msgspec.DecodeError):
        return None
    return found if found.format == FORMAT and len(found.scores) == len(EDGES) + 1 and found.posts else None


def _profile_beside(model: Path) -> object:
    """Read the profile from the card next to a model file, unless the card's checksum is another model's."""
    path = model / MODEL_FILE if model.is_dir() else model
    card = msgspec.json.decode(path.with_name("card.json").read_bytes())
    with path.open("rb") as file:
        return card["profile"] if file_digest(file, "sha256").hexdigest() == card["model_sha256"] else None


def drift(card: Profile, now: Profile, target: str) -> Drift:
    """Compare two profiles. A measure has drifted if it rose by more than its tolerance plus noise.

    `card.basis` says which posts the card describes: held-out posts ("unseen"), training posts that the model
    cannot have memorised ("forgotten"), or training posts that it may have ("learned"). `target` is the one
    language that the model tells from the rest, or "all".
    """
    factor = 1 if card.basis == "unseen" else TRAINING_POSTS_FACTOR
    # The two histograms of scores, as the share of the posts in each bin. `EDGES` separates the bins.
    before, after = (np.array(each.scores) / each.posts for each in (card, now))

    # The unsure posts are those in the bins below `SURE`. With one target, a probability under 1 - SURE is a
    # confident no, so the bins below that are left out.
    unsure_bins = slice(0 if target == ALL else EDGES.index(round(1 - SURE, 9)) + 1, EDGES.index(SURE) + 1)
    # `measures` maps a name to: the share in the card, the share now, and the two numbers of posts.
    posts = card.posts, now.posts
    measures = {"unsure": (float(before[unsure_bins].sum()), float(after[unsure_bins].sum()), posts)}
    if card.unknown_words is not None and now.unknown_words is not None:
        measures["unknown_words"] = card.unknown_words, now.unknown_words, posts
    if card.labelled and now.labelled:
        shares = card.disagreements / card.labelled, now.disagreements / now.labelled
        measures["disagreement"] = *shares, (card.labelled, now.labelled)

    def exceeds(measure: str, rise: float, noise: float) -> bool | None:
        return None if card.basis == "learned" else rise > factor * TOLERANCE[measure] + noise

    # The total variation distance between the histograms. Its noise is summed over the bins in the same way.
    distance = float(np.abs(after - before).sum() / 2)
    noise = sum(_noise(old, new, posts) for old, new in zip(before, after, strict=True)) / 2
    changes = {"scores": Change(None, None, distance, exceeds("scores", distance, noise))}
    for measure, (old, new, sizes) in measures.items():
        changes[measure] = Change(old, new, new - old, exceeds(measure, new - old, _noise(old, new, sizes)))
    drifted = None if card.basis == "learned" else any(each.drifted for each in changes.values())
    return Drift(drifted, changes, card)


def _noise(before: float, after: float, posts: tuple[int, int]) -> float:
    """Return two standard errors of the difference between two shares, given their numbers of posts."""
    mean = (before + after) / 2
    return float(2 * np.sqrt(max(mean * (1 - mean), 0) * sum(1 / count for count in posts)))
