"""Pin a model, or roll back. Every step is idempotent, so repeating a killed command finishes it.

To *pin* a model is to promote it to production: it is copied to the production folder with a model card,
registered in MLflow, and given the registry's alias. Earlier pins are numbered and kept, for rollback. A
`Place` says where one classifier is pinned, and a `Guard` checks the new model against those in use.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

from mlflow import MlflowClient

from experiments.command import say
from experiments.compare.winner import best_run
from experiments.pin import folder, registry
from experiments.pin.card import CARD_FILE, Card
from experiments.pin.folder import CONFIG_FILE, MODEL_FILE, Pin, kept_pins, number_of
from experiments.pin.guard import Guard
from experiments.pin.place import Place
from experiments.pin.precision import for_precision
from experiments.pin.quality import quality_of
from experiments.processes import scratch_folder
from experiments.records.runs import Run, stored_run
from experiments.records.sweeps import WINNER_TAG, Sweep, last_sweep
from experiments.store import open_store
from tweetlang import Classifier, TweetlangError, load
from tweetlang.languages import ALL

_ROLLBACK_UNDER_WAY = ".rollback"  # A file that holds the pin number to which a rollback is going back.


class Cutoff(NamedTuple):
    """The options that set a threshold: directly or through a precision, for one language or for all."""

    threshold: float | None
    precision: float | None
    language: str | None


def pin(place: Place, run: Run | None, cutoff: Cutoff, force: bool) -> None:
    """Put a run's model in production, optionally with a threshold or one that reaches a precision.

    Without a run, the model in production is pinned again. A run that is already pinned keeps its thresholds.
    """
    client = run.client if run else open_store()
    with folder.pinning(place) as current:
        if run:
            card = Card.of(run)
            source, config = run.download(f"model/{MODEL_FILE}"), run.download(CONFIG_FILE)
        else:
            current = _whole(current, "Nothing is pinned here yet.")
            card, run = replace(current.card), stored_run(client, current.card.run_id)
            source, config = current.folder / MODEL_FILE, current.folder / CONFIG_FILE
        classifier = load(source)
        if current and current.card.run_id == card.run_id:
            old = current.card
            card.threshold, card.thresholds, card.precision = old.threshold, old.thresholds, old.precision
        _set_threshold(card, classifier, run, cutoff)
        files = {CONFIG_FILE: config.read_bytes(), MODEL_FILE: source.read_bytes()}
        if (classifier.threshold, classifier.thresholds) != (card.threshold, card.thresholds):
            classifier.threshold, classifier.thresholds = card.threshold, card.thresholds
            classifier.save(scratch_folder())
            files[MODEL_FILE] = (scratch_folder() / MODEL_FILE).read_bytes()
        card.model_sha256, card.credits = sha256(files[MODEL_FILE]).hexdigest(), classifier.credits
        card.pinned_at = datetime.now(UTC).isoformat(timespec="seconds")
        if current:
            card.replaced_run, card.replaced_sha256 = current.card.run_id, current.card.model_sha256
        # If the run's evaluation posts have been deleted, a card keeps the figures that it already has.
        if run and (card.quality is None or run.has("truth.parquet")):
            card.quality = quality_of(run, classifier)
        _promote(Guard(client, place, card, classifier, force), run, current, files)
    for note in card.notes:
        print(note)
    if not any(cutoff) and current and current.card.run_id != card.run_id:
        for options in current.card.threshold_options:
            say(f"The last pin's threshold was for its own model. To set it again: {place.command} {options}")


def _set_threshold(card: Card, classifier: Classifier, run: Run | None, cutoff: Cutoff) -> None:
    """Write the threshold that the options ask for into the card."""
    # `codes` holds the language that the options apply to. It is empty if they apply to every language.
    threshold, codes = cutoff.threshold, classifier.wanted(cutoff.language)
    if any(cutoff):
        card.precision = {code: each for code, each in card.precision.items() if code not in codes}
    if cutoff.precision:
        if not (codes and run):
            need = "--language for a model of every language" if run else "the pin's run, which is gone"
            raise TweetlangError(f"--precision needs {need}.")
        card.precision[codes[0]] = for_precision(run, classifier, codes[0], cutoff.precision)
        threshold = card.precision[codes[0]]["threshold"]
    if threshold and cutoff.language and classifier.target == ALL:
        others = {code: each for code, each in card.thresholds.items() if code not in codes}
        card.thresholds = dict(sorted((others | {codes[0]: threshold}).items()))
    elif threshold:
        card.threshold = threshold


def _promote(guard: Guard, run: Run | None, current: Pin | None, files: dict[str, bytes]) -> None:
    """Check the model against those in use, and install it. If nothing changes, the old card stays."""
    card = guard.card
    if run and not (current and current.card.run_id == run.id):
        guard.check_against_mixture(run)
    if current:
        guard.check_pinned(current)
    guard.check_registered(but_for=[current] if current and current.is_whole() else [])
    is_same = current is not None and current.card.is_model(card.run_id, card.model_sha256)
    if current and is_same and current.card.precision == card.precision:
        guard.card, encoded = current.card, (current.folder / CARD_FILE).read_bytes()
    else:
        guard.check_useful()
        encoded = card.encode()
    _install(guard, files | {CARD_FILE: encoded})


def roll_back(place: Place, number: int | None, force: bool) -> None:
    """Go back to a kept pin: by default, the one that the current pin replaced.

    The pin is compared with the registered model only if that model is none of this folder's pins, which
    means that someone has since moved the registry's alias from elsewhere.
    """
    if not kept_pins(place):
        raise TweetlangError(f"There is no earlier pin in ./{place.pins} to roll back to.")
    client = open_store()
    with folder.pinning(place) as current:
        pins, step = kept_pins(place), None
        if number is None:
            number = step = _step_back(place, current, pins)
        earlier = _whole(pins.get(number), f"There is no pin {number}. See {place.command} --list")
        guard = Guard(client, place, earlier.card, load(earlier.folder), force)
        guard.check_registered(but_for=[*pins.values(), *filter(None, [current])])
        _install(guard, earlier.files(), step)


def _whole(found: Pin | None, if_missing: str) -> Pin:
    """Return the pin. Raise if it is missing, lacks a file, or has a model that fails its checksum."""
    if found is None:
        raise TweetlangError(if_missing)
    if not found.is_whole():
        raise TweetlangError(f"{found.folder} is damaged. Pin its run again: {found.card.run_id}")
    return found


def _step_back(place: Place, current: Pin | None, pins: dict[int, Pin]) -> int:
    """Return the number of the pin that the current one replaced, or the newest if none is in use.

    If a rollback was interrupted, return its target, so that repeating it does not go back two pins.
    """
    with suppress(FileNotFoundError, ValueError):
        if (unfinished := int((place.pins / _ROLLBACK_UNDER_WAY).read_text())) in pins:
            return unfinished
    if current is None:
        return max(pins)
    card, own = current.card, number_of(place, current.card) or 0
    replaced = card.replaced_run, card.replaced_sha256
    earlier = [number for number, each in pins.items() if number < own and each.card.is_model(*replaced)]
    if not earlier:
        raise TweetlangError(f"There is no pin from before {card.title} to roll back to.")
    return max(earlier, key=lambda number: (pins[number].is_whole(), number))


def _install(checked: Guard, files: dict[str, bytes], step: int | None = None) -> None:
    """Register the files, move the alias, and switch the folder. If the switch fails, the alias goes back.

    `step` is the number of the pin that a plain `--rollback` goes to. It stays in a file until the end, so
    that `_step_back` can resume an interrupted rollback.
    """
    client, place, card = checked.client, checked.place, checked.card
    before = str(checked.registered.version) if checked.registered else None
    (place.pins / _ROLLBACK_UNDER_WAY).write_text(str(step or ""))
    unchanged = folder.holds(place.production, files)
    version = registry.register(client, place, card, folder.stage(place, files))
    if (latest := registry.aliased(client, place)) and str(latest.version) not in (before, version):
        raise TweetlangError(f"Another pin has just moved {place.uri}. Repeat this one, to compare the two.")
    try:
        registry.set_alias(client, place, version)
        folder.switch(place)
    except BaseException:
        with suppress(Exception):  # The store may be what failed.
            if not folder.holds(place.production, files):
                registry.set_alias(client, place, before)
        raise
    number = folder.keep(place, files)
    print(f"{'Already pinned:' if unchanged else 'Pinned'} {card.title}: {card.summary}.")
    print(f"./{place.production} is pin {number}, and {place.uri} is version {version}.", flush=True)
    (place.pins / _ROLLBACK_UNDER_WAY).unlink()


def latest_winner(client: MlflowClient, place: Place) -> Run:
    """Return the best run of the latest sweep, which is the last `python -m experiments.run` command.

    If that sweep failed or is unfinished, this raises an error. Silently taking an older sweep's best run
    would put an unexpected model in production.
    """
    sweep = last_sweep(client)
    if sweep.status != "finished" or not sweep.runs:
        command = f" ({sweep.command})" if sweep.command else ""
        advice = f"or name a run: {place.command} RUN. Nothing was changed."
        raise TweetlangError(f"The latest sweep{command} {_trouble(sweep)}, {advice}")
    if not sweep.is_from_here:
        where = f", started in {sweep.folder}" if sweep.folder else ""
        say(f"No sweep was started in this folder, so this is the store's latest: {sweep.id}{where}.")
    if sweep.failed:
        say(f"These jobs failed, and are not among the runs: {', '.join(job for job, _ in sweep.failed)}.")
    recorded = [run for run in sweep.runs if sweep.record and run.id == sweep.record.tags.get(WINNER_TAG)]
    if recorded and not all(run.has("truth.parquet") for run in sweep.runs):
        return recorded[0]  # Without their evaluation posts, the runs cannot be ranked again.
    return best_run(sweep.runs)


def _trouble(sweep: Sweep) -> str:
    """Say what became of an unfinished sweep, and what to do about it."""
    progress = f", with {len(sweep.runs)} of {len(sweep.jobs)} jobs finished" if sweep.jobs else ""
    stop = "" if sweep.cause.endswith((".", "?")) else "."
    return {
        "running": f"is still running{progress}. Wait for it",
        "killed": f"was killed{progress}. Repeat it to finish it",
        "refused": f"was refused: {sweep.cause}{stop} Fix and repeat it",
        "finished": "has no finished run. Repeat it",
    }[sweep.status]
