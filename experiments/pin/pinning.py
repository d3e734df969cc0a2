"""Changing what is in production. Every step can be repeated, to finish what a killed command began."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import tweetlang
from experiments.command import say
from experiments.pin import folder, registry
from experiments.pin.card import CARD_FILE, Card
from experiments.pin.folder import CONFIG_FILE, MODEL_FILE, Pin, in_production, kept_pins, number_of
from experiments.pin.place import Place
from experiments.records import Run
from experiments.store import open_store
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import ModelVersion

    from tweetlang.classifier import Classifier

_ROLLBACK_UNDER_WAY = ".rollback"  # holds the number that an unfinished rollback was heading for


def pin(place: Place, run: Run, threshold: float | None, force: bool) -> None:
    """Without a threshold, the run that is pinned already keeps the one that it has."""
    from experiments.pin.quality import quality_of

    source, config = run.download(f"model/{MODEL_FILE}"), run.download(CONFIG_FILE).read_bytes()
    with folder.pinning(place) as drafts:
        current = in_production(place)
        if threshold is None and current and current.card.run_id == run.id:
            threshold = current.card.threshold
        classifier, model = _with_threshold(source, threshold, drafts)
        card = Card.of(run, model, classifier.threshold, quality_of(run, classifier))
        files = {MODEL_FILE: model, CONFIG_FILE: config}
        _promote(run.client, place, card, files, classifier, drafts, force)
    if threshold is None and current and current.card.threshold != card.threshold:
        say(
            f"The last pin's threshold of {current.card.threshold:g} was for its own model. "
            f"To give this one the same: {place.command} --threshold {current.card.threshold:g}"
        )


def set_threshold(place: Place, threshold: float, force: bool) -> None:
    """Pin the model in production again. That needs nothing of its run but the truth, to measure it by."""
    from experiments.pin.quality import quality_of, stored_run

    client = open_store()
    with folder.pinning(place) as drafts:
        current = _whole(in_production(place), "Nothing is pinned here yet.")
        classifier, model = _with_threshold(current.folder / MODEL_FILE, threshold, drafts)
        card = current.card.with_threshold(model, threshold)
        if (run := stored_run(client, card.run_id)) and run.has("truth.parquet"):
            card.quality = quality_of(run, classifier)
        _promote(client, place, card, current.files() | {MODEL_FILE: model}, classifier, drafts, force)


def roll_back(place: Place, number: int | None, force: bool) -> None:
    from experiments.pin.contest import Contender
    from experiments.pin.guard import check, registered_by_others

    if not kept_pins(place):
        raise TweetlangError(f"There is no earlier pin in ./{place.pins} to roll back to.")
    client = open_store()
    with folder.pinning(place) as drafts:
        step = None
        if number is None:
            number = step = _step_back(place)
        earlier = _whole(
            kept_pins(place).get(number), f"There is no pin {number}. See {place.command} --list"
        )
        registered = registry.aliased(client, place)
        if rivals := registered_by_others(place, registered):
            check(client, place, Contender(earlier.card, tweetlang.load(earlier.folder)), rivals, force)
        _install(client, place, earlier.card, earlier.files(), drafts, registered, step)


def _whole(found: Pin | None, if_missing: str) -> Pin:
    if found is None:
        raise TweetlangError(if_missing)
    if not found.is_whole():
        raise TweetlangError(f"{found.folder} is damaged. Pin its run again: {found.card.run_id}")
    return found


def _with_threshold(source: Path, threshold: float | None, drafts: Path) -> tuple[Classifier, bytes]:
    """The classifier, and the content of its file."""
    classifier = tweetlang.load(source)
    if threshold is not None and threshold != classifier.threshold:
        classifier.threshold, source = threshold, drafts / "thresholded.npz"
        classifier.save(source)
    return classifier, source.read_bytes()


def _promote(
    client: MlflowClient,
    place: Place,
    card: Card,
    files: dict[str, bytes],
    classifier: Classifier,
    drafts: Path,
    force: bool,
) -> None:
    from experiments.pin.contest import Contender
    from experiments.pin.guard import check, check_useful, incumbents

    current, registered = in_production(place), registry.aliased(client, place)
    is_repeat = current is not None and current.card.is_model(card.run_id, card.model_sha256)
    check(client, place, Contender(card, classifier), incumbents(place, current, registered), force)
    if current and is_repeat:
        card, encoded = current.card, (current.folder / CARD_FILE).read_bytes()
    else:
        check_useful(card, force)
        card = card.replacing(current.card) if current else card
        encoded = card.encode()
    _install(client, place, card, files | {CARD_FILE: encoded}, drafts, registered)


def _step_back(place: Place) -> int:
    """The pin that the current one replaced; the newest, if none is in production."""
    current, pins = in_production(place), kept_pins(place)
    with suppress(FileNotFoundError, ValueError):
        if (unfinished := int((place.pins / _ROLLBACK_UNDER_WAY).read_text())) in pins:
            return unfinished
    if current is None:
        return max(pins)
    card, own = current.card, number_of(place, current.card) or 0
    earlier = [
        number
        for number, each in pins.items()
        if number < own and each.card.is_model(card.replaced_run, card.replaced_sha256)
    ]
    if not earlier:
        raise TweetlangError(f"There is no pin from before {card.title} to roll back to.")
    return max(earlier, key=lambda number: (pins[number].is_whole(), number))


def _install(
    client: MlflowClient,
    place: Place,
    card: Card,
    files: dict[str, bytes],
    drafts: Path,
    registered: ModelVersion | None,
    step_back: int | None = None,
) -> None:
    """`registered` is the version that had the alias when the guard looked."""
    before = str(registered.version) if registered else None
    (place.pins / _ROLLBACK_UNDER_WAY).write_text(str(step_back or ""))
    unchanged = folder.holds(place.production, files)
    staged = folder.stage(place, files)
    version = registry.register(client, place, card, staged / MODEL_FILE, drafts)
    if (now := registry.aliased(client, place)) and str(now.version) not in (before, version):
        raise TweetlangError(f"Another pin has just moved {place.uri}. Repeat this one, to compare the two.")
    try:
        registry.set_alias(client, place, version)
        folder.switch(place)
    except BaseException:
        with suppress(Exception):  # the store may be what failed
            if not folder.holds(place.production, files):
                registry.set_alias(client, place, before)
        raise
    number = folder.keep(place, files)
    print(f"{'Already pinned:' if unchanged else 'Pinned'} {card.title}: {card.summary}.")
    print(f"./{place.production} is pin {number}, and {place.uri} is version {version}.", flush=True)
    (place.pins / _ROLLBACK_UNDER_WAY).unlink()
