"""Changing what is in production. Every step can be repeated, to finish what a killed command began."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import tweetlang
from experiments.command import say
from experiments.pin import folder, registry
from experiments.pin.card import CARD_FILE, Card
from experiments.pin.folder import CONFIG_FILE, MODEL_FILE, Pin, in_production, kept_pins, number_of
from experiments.pin.guard import Guard
from experiments.pin.place import Place
from experiments.pin.quality import quality_of
from experiments.records.runs import Run, stored_run
from experiments.store import open_store
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

_ROLLBACK_UNDER_WAY = ".rollback"  # holds the number that an unfinished rollback was heading for


def pin(place: Place, run: Run | None, threshold: float | None, force: bool) -> None:
    """Without a run, pin the model in production again. A run that is pinned keeps its threshold."""
    client = run.client if run else open_store()
    with folder.pinning(place) as drafts:
        current = in_production(place)
        if run:
            card, source, config = (
                Card.of(run),
                run.download(f"model/{MODEL_FILE}"),
                run.download(CONFIG_FILE),
            )
        else:
            current = _whole(current, "Nothing is pinned here yet.")
            card, source, config = (
                replace(current.card),
                current.folder / MODEL_FILE,
                current.folder / CONFIG_FILE,
            )
            run = stored_run(client, card.run_id)
        classifier = tweetlang.load(source)
        if current and current.card.run_id == card.run_id:
            card.threshold = current.card.threshold
        card.threshold = threshold or card.threshold
        if classifier.threshold != card.threshold:
            classifier.threshold, source = card.threshold, drafts / "thresholded.npz"
            classifier.save(source)
        files = {MODEL_FILE: source.read_bytes(), CONFIG_FILE: config.read_bytes()}
        card.model_sha256 = sha256(files[MODEL_FILE]).hexdigest()
        card.pinned_at = datetime.now(UTC).isoformat(timespec="seconds")
        if run and (card.quality is None or run.has("truth.parquet")):
            card.quality = quality_of(run, classifier)

        guard, registered = Guard(client, place, card, classifier, force), registry.aliased(client, place)
        if current:
            guard.check_pinned(current)
            card.replaced_run, card.replaced_sha256 = current.card.run_id, current.card.model_sha256
        guard.check_registered(registered, but_for=[current] if current and current.is_whole() else [])
        if current and current.card.is_model(card.run_id, card.model_sha256):
            guard.card, files[CARD_FILE] = current.card, (current.folder / CARD_FILE).read_bytes()
        else:
            guard.check_useful()
            files[CARD_FILE] = card.encode()
        _install(guard, files, drafts, registered)
    if threshold is None and current and current.card.threshold != card.threshold:
        say(
            f"The last pin's threshold of {current.card.threshold:g} was for its own model. "
            f"To give this one the same: {place.command} --threshold {current.card.threshold:g}"
        )


def roll_back(place: Place, number: int | None, force: bool) -> None:
    """Without a number, to the pin that the current one replaced. A folder may always undo its own pins."""
    if not kept_pins(place):
        raise TweetlangError(f"There is no earlier pin in ./{place.pins} to roll back to.")
    client = open_store()
    with folder.pinning(place) as drafts:
        step = None
        if number is None:
            number = step = _step_back(place)
        pins, registered = kept_pins(place), registry.aliased(client, place)
        earlier = _whole(pins.get(number), f"There is no pin {number}. See {place.command} --list")
        guard = Guard(client, place, earlier.card, tweetlang.load(earlier.folder), force)
        guard.check_registered(registered, but_for=[*pins.values(), *filter(None, [in_production(place)])])
        _install(guard, earlier.files(), drafts, registered, step)


def _whole(found: Pin | None, if_missing: str) -> Pin:
    if found is None:
        raise TweetlangError(if_missing)
    if not found.is_whole():
        raise TweetlangError(f"{found.folder} is damaged. Pin its run again: {found.card.run_id}")
    return found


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
    checked: Guard,
    files: dict[str, bytes],
    drafts: Path,
    registered: ModelVersion | None,
    step: int | None = None,
) -> None:
    """`registered` is the version that had the alias when the guard looked, and `step` a rollback's pin."""
    client, place, card = checked.client, checked.place, checked.card
    before = str(registered.version) if registered else None
    (place.pins / _ROLLBACK_UNDER_WAY).write_text(str(step or ""))
    unchanged = folder.holds(place.production, files)
    version = registry.register(client, place, card, folder.stage(place, files), drafts)
    if (latest := registry.aliased(client, place)) and str(latest.version) not in (before, version):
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
