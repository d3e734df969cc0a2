"""Whether a model may take the place of those in use: the folder's pin, and the registered model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import tweetlang
from experiments.pin import registry
from experiments.pin.card import USUAL_THRESHOLD, Card
from experiments.pin.contest import Contender, Judgement, contest
from experiments.pin.folder import Pin, in_production, kept_pins
from experiments.pin.place import Place
from tweetlang.languages import name
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import ModelVersion


@dataclass
class Incumbent:
    title: str
    contender: Contender | None  # None for a registered model that no pin made


def incumbents(place: Place, current: Pin | None, registered: ModelVersion | None) -> list[Incumbent]:
    """What a pin would replace. On a shared store these can be two models."""
    if current is None:
        return _unless_among(place, registered, [])
    classifier = tweetlang.load(current.folder) if current.is_whole() else None
    pinned = Incumbent(f"the pinned {current.card.title}", Contender(current.card, classifier))
    return [pinned, *_unless_among(place, registered, [current] if classifier else [])]


def registered_by_others(place: Place, registered: ModelVersion | None) -> list[Incumbent]:
    """The registered model, unless it is one of this folder's own pins, which a rollback may always undo."""
    return _unless_among(
        place, registered, [*kept_pins(place).values(), *filter(None, [in_production(place)])]
    )


def check(client: MlflowClient, place: Place, new: Contender, olds: list[Incumbent], force: bool) -> None:
    for old in olds:
        if old.contender is None or old.contender.identity.run_id != new.identity.run_id:
            _enforce(_judge(client, place, new, old), force)


def check_useful(card: Card, force: bool) -> None:
    if card.quality and not card.quality["beats_baseline"]:
        at = "" if card.threshold == USUAL_THRESHOLD else f" at threshold {card.threshold:g}"
        _enforce(Judgement(f"{card.title}{at} has {card.measured}.", needs_force=True), force)


def _unless_among(place: Place, registered: ModelVersion | None, pins: list[Pin]) -> list[Incumbent]:
    if registered is None:
        return []
    identity = registry.identity_of(registered)
    if identity is None:
        return [Incumbent(f"version {registered.version} at {place.uri}", None)]
    if any(each.card.is_model(identity.run_id, identity.model_sha256) for each in pins):
        return []
    contender = Contender(identity, registry.classifier_of(registered))
    return [Incumbent(f"the registered {identity.title} at {place.uri}", contender)]


def _enforce(judgement: Judgement, force: bool) -> None:
    if judgement.needs_force and not force:
        raise TweetlangError(f"{judgement.finding} Nothing was changed; add --force to pin it anyway.")
    print(judgement.finding)


def _judge(client: MlflowClient, place: Place, new: Contender, old: Incumbent) -> Judgement:
    if old.contender is None:
        return Judgement(f"No pin made {old.title}. To leave it as it is, pin with --name.", True)
    ours, theirs = new.identity, old.contender.identity
    if ours.target != theirs.target:
        other = ours.target if place.name != ours.target else "NAME"
        return Judgement(
            f"The targets differ: {ours.run_name} finds {name(ours.target)}, "
            f"and {old.title} {name(theirs.target)}. "
            f"To have both: python -m experiments.pin {ours.run_id[:8]} --name {other}.",
            True,
        )
    if ours.synthetic and not theirs.synthetic:
        return Judgement(
            f"{ours.run_name} was trained on the synthetic demo, and {old.title} on real posts.", True
        )
    return contest(client, new, old.contender, old.title)
