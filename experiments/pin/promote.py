"""Promote a model to production, or roll back to an earlier one.

Promoting a model is called *pinning* it, and the result is a *pin*. Pinning has four steps:

1. Fill in a model card (`Card`), with any decision threshold that the user asked for.
2. Check the new model against the current pin and the registry's production model (`Guard`).
3. Register it in MLflow's model registry, and move the alias `production` to it (`registry`).
4. Swap its files into the production folder, and keep a numbered copy for rollbacks (`folder`).

A `Place` holds the folders and the registry name of one classifier. Every step is idempotent, so repeating a
killed command finishes it.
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

_ROLLBACK_UNDER_WAY = ".rollback"  # This file holds the number of the pin that a rollback is restoring.


class ThresholdOptions(NamedTuple):
    """The values of --threshold, --precision and --language. Each is None if it was not given."""

    threshold: float | None
    precision: float | None
    language: str | None


def pin(place: Place, run: Run | None, options: ThresholdOptions, force: bool) -> None:
    """Put a run's model in production. `options` may give its threshold, or a precision that it must reach.

    Without a run, the model in production is pinned again, so that its threshold can be changed. A run that
    is already pinned keeps the thresholds that `options` does not change. `force` overrides the guard's
    checks.
    """
    client = run.client if run else open_store()
    with folder.pinning(place) as current:
        if run:
            card = Card.of(run)
            source, config = run.download(f"model/{MODEL_FILE}"), run.download(CONFIG_FILE)
        else:
            current = _intact(current, "Nothing is pinned here yet.")
            card, run = replace(current.card), stored_run(client, current.card.run_id)
            source, config = current.folder / MODEL_FILE, current.folder / CONFIG_FILE
        classifier = load(source)
        if current and current.card.run_id == card.run_id:
            old = current.card
            card.threshold, card.thresholds, card.precision = old.threshold, old.thresholds, old.precision
        _set_threshold(card, classifier, run, options)
        files = {CONFIG_FILE: config.read_bytes(), MODEL_FILE: source.read_bytes()}
        # The model file stores its thresholds, so it must be written again if they have changed.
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
    if not any(options) and current and current.card.run_id != card.run_id:
        for flags in current.card.threshold_options:
            say(f"The last pin's threshold was for its own model. To set it again: {place.command} {flags}")


def _set_threshold(card: Card, classifier: Classifier, run: Run | None, options: ThresholdOptions) -> None:
    """Write the threshold that the options ask for into the card."""
    # `codes[0]` is the language that the options apply to, and the rest are close relatives that count as it.
    # The list is empty if no --language was given and the model names every language, rather than answering
    # yes or no for one.
    threshold, codes = options.threshold, classifier.wanted(options.language)
    if any(options):  # A new threshold voids the precision that was recorded for the old one.
        card.precision = {code: each for code, each in card.precision.items() if code not in codes}
    if options.precision:
        if not (codes and run):
            need = "--language for a model of every language" if run else "the pin's run, which is gone"
            raise TweetlangError(f"--precision needs {need}.")
        card.precision[codes[0]] = for_precision(run, classifier, codes[0], options.precision)
        threshold = card.precision[codes[0]]["threshold"]
    if threshold and options.language and classifier.target == ALL:
        # In a model of every language, set this language's threshold and keep those of the others.
        others = {code: each for code, each in card.thresholds.items() if code not in codes}
        card.thresholds = dict(sorted((others | {codes[0]: threshold}).items()))
    elif threshold:
        card.threshold = threshold


def _promote(guard: Guard, run: Run | None, current: Pin | None, files: dict[str, bytes]) -> None:
    """Run the guard's checks on the new model, and install its `files` together with its card.

    If this very model is in production already, its card is kept, so that no new pin is made.
    """
    card = guard.card
    if run and not (current and current.card.run_id == run.id):
        guard.check_against_mixture(run)  # Did the last stage of training make the model worse?
    if current:
        guard.check_pinned(current)
    # The registered model is usually the current pin, which has just been checked.
    guard.check_registered(unless_in=[current] if current and current.is_intact() else [])
    is_same = current is not None and current.card.is_model(card.run_id, card.model_sha256)
    if current and is_same and current.card.precision == card.precision:
        guard.card, encoded = current.card, (current.folder / CARD_FILE).read_bytes()
    else:
        guard.check_useful()
        encoded = card.encode()
    _install(guard, files | {CARD_FILE: encoded})


def roll_back(place: Place, number: int | None, force: bool) -> None:
    """Restore the earlier pin with this number or, by default, the one that the current pin replaced.

    A rollback may restore a worse model, so the guard normally does not check it. It does if the registered
    model is none of this folder's pins, which means that someone else has since moved the registry's alias.
    """
    if not kept_pins(place):
        raise TweetlangError(f"There is no earlier pin in ./{place.pins} to roll back to.")
    client = open_store()
    with folder.pinning(place) as current:
        pins, resume_at = kept_pins(place), None
        if number is None:
            number = resume_at = _rollback_target(place, current, pins)
        earlier = _intact(pins.get(number), f"There is no pin {number}. See {place.command} --list")
        guard = Guard(client, place, earlier.card, load(earlier.folder), force)
        guard.check_registered(unless_in=[*pins.values(), current] if current else list(pins.values()))
        _install(guard, earlier.files(), resume_at)


def _intact(found: Pin | None, if_missing: str) -> Pin:
    """Return the pin. Raise if it is missing, lacks a file, or has a model that fails its checksum."""
    if found is None:
        raise TweetlangError(if_missing)
    if not found.is_intact():
        raise TweetlangError(f"{found.folder} is damaged. Pin its run again: {found.card.run_id}")
    return found


def _rollback_target(place: Place, current: Pin | None, pins: dict[int, Pin]) -> int:
    """Return the number of the pin that the current one replaced, or the newest if none is in use.

    If a rollback was interrupted, return its target, so that repeating it does not go back two pins.
    """
    with suppress(FileNotFoundError, ValueError):
        if (unfinished := int((place.pins / _ROLLBACK_UNDER_WAY).read_text())) in pins:
            return unfinished
    if current is None:
        return max(pins)
    card, current_number = current.card, number_of(place, current.card) or 0
    matches = [n for n, kept in pins.items() if kept.card.is_model(card.replaced_run, card.replaced_sha256)]
    earlier = [number for number in matches if number < current_number]
    if not earlier:
        raise TweetlangError(f"There is no pin from before {card.title} to roll back to.")
    # The same model may have been pinned several times. Prefer an undamaged copy, and then the newest.
    return max(earlier, key=lambda number: (pins[number].is_intact(), number))


def _install(guard: Guard, files: dict[str, bytes], resume_at: int | None = None) -> None:
    """Register the files, move the alias, and switch the folder. If the switch fails, the alias goes back.

    `guard` has done its checks, and holds the card and the place. `resume_at` is the number of the pin that a
    `--rollback` without a number goes to. It stays in a file until the end, so that `_rollback_target` can
    resume an interrupted rollback.
    """
    client, place, card = guard.client, guard.place, guard.card
    # `guard.registered` is the registry's version that had the alias when the checks began.
    old_version = str(guard.registered.version) if guard.registered else None
    (place.pins / _ROLLBACK_UNDER_WAY).write_text(str(resume_at or ""))
    unchanged = folder.holds(place.production, files)
    version = registry.register(client, place, card, folder.stage(place, files))
    # If someone has moved the alias in the meantime, the guard checked against an outdated model.
    if (latest := registry.aliased(client, place)) and str(latest.version) not in (old_version, version):
        raise TweetlangError(f"Another pin has just moved {place.uri}. Repeat this one, to compare the two.")
    try:
        registry.set_alias(client, place, version)
        folder.switch(place)
    except BaseException:
        with suppress(Exception):  # MLflow may be what failed, and must not hide the first error.
            if not folder.holds(place.production, files):
                registry.set_alias(client, place, old_version)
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
    # If their evaluation posts were deleted, the runs cannot be ranked again, so take the winner that was
    # saved in `sweep.record`, the extra MLflow run that stands for the sweep as a whole.
    recorded = [run for run in sweep.runs if sweep.record and run.id == sweep.record.tags.get(WINNER_TAG)]
    if recorded and not all(run.has("truth.parquet") for run in sweep.runs):
        return recorded[0]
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
