"""`python -m experiments.pin`: make a run the production classifier, list the pins, or roll back."""

from __future__ import annotations

import argparse
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.command import run_command
from experiments.compare import best_run
from experiments.pin import folder, registry
from experiments.pin.card import CARD_FILE, Card
from experiments.pin.folder import (
    CONFIG_FILE,
    MODEL_FILE,
    ROLLBACK_UNDER_WAY,
    Pin,
    in_production,
    kept_pins,
    number_of,
)
from experiments.records import Run, find_run, latest_runs
from experiments.store import open_store
from tweetlang.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient

PREVIOUS = object()


def main() -> None:
    arguments = _parser().parse_args()
    if arguments.list:
        print(listing())
        return
    try:
        if arguments.rollback is not None:
            roll_back(None if arguments.rollback is PREVIOUS else arguments.rollback)
        else:
            client = open_store(create=False)
            run = best_run(latest_runs(client)) if arguments.run is None else find_run(client, arguments.run)
            pin(run, arguments.force)
    except OSError as error:
        where = f" ({error.filename2 or error.filename})" if error.filename else ""
        raise TweetlangError(
            f"Cannot pin in {Path.cwd()}: {error.strerror or error}{where}. Mend that and repeat the command."
        ) from None


def pin(run: Run, force: bool) -> None:
    from tweetlang.classifier import Classifier

    model, config = run.download(f"model/{MODEL_FILE}"), run.download(CONFIG_FILE)
    Classifier.load(model)
    files = {MODEL_FILE: model.read_bytes(), CONFIG_FILE: config.read_bytes()}
    with folder.pinning():
        current = in_production()
        if current is None:
            card = Card.of(run, files[MODEL_FILE], replaced_run=None)
        elif current.card.run_id == run.id:
            card = current.card
        else:
            _check_replaceable(current, run, force)
            card = Card.of(run, files[MODEL_FILE], current.card.run_id)
        _install(run.client, card, files | {CARD_FILE: card.encode()})


def roll_back(number: int | None) -> None:
    if not kept_pins():
        raise TweetlangError("There is no earlier pin in ./pins to roll back to.")
    client = open_store()
    with folder.pinning():
        step = None
        if number is None:
            number = step = _step_back()
        earlier = kept_pins().get(number)
        if earlier is None:
            raise TweetlangError(f"There is no pin {number}. See python -m experiments.pin --list")
        if not earlier.is_whole():
            raise TweetlangError(f"{earlier.folder} is damaged. Pin its run again: {earlier.card.run_id}")
        _install(client, earlier.card, earlier.files(), step)


def listing() -> str:
    current = in_production()
    marked = current and number_of(current.card)
    lines = [_line(each, str(number), number == marked) for number, each in kept_pins().items()]
    lines += [_line(current, "-", True)] if current and not marked else []
    return "\n".join(lines) or "Nothing is pinned here yet. Pin a run with python -m experiments.pin"


def _line(kept: Pin, number: str, marked: bool) -> str:
    card = kept.card
    state = card.summary if kept.is_whole() else "damaged"
    return f"{'*' if marked else ' '} {number:>2}  {card.pinned_at}  {card.title}: {state}"


def _check_replaceable(current: Pin, run: Run, force: bool) -> None:
    from experiments.pin.guard import judge

    judgement = judge(current, run)
    if judgement.needs_force and not force:
        raise TweetlangError(f"{judgement.finding} Nothing was changed; add --force to pin it anyway.")
    print(judgement.finding)


def _step_back() -> int:
    """The pin that the current one replaced; the newest, if `./production` is gone."""
    current, pins = in_production(), kept_pins()
    with suppress(FileNotFoundError, ValueError):
        if (unfinished := int(ROLLBACK_UNDER_WAY.read_text())) in pins:
            return unfinished
    if current is None:
        return max(pins)
    place, replaced = number_of(current.card) or 0, current.card.replaced_run
    earlier = [number for number, each in pins.items() if number < place and each.card.run_id == replaced]
    if not earlier:
        raise TweetlangError(f"There is no pin from before {current.card.title} to roll back to.")
    return max(earlier, key=lambda number: (pins[number].is_whole(), number))


def _install(client: MlflowClient, card: Card, files: dict[str, bytes], step_back: int | None = None) -> None:
    """Every step can be repeated, so the same command finishes what a killed one began."""
    ROLLBACK_UNDER_WAY.write_text(str(step_back or ""))
    unchanged = folder.holds(folder.PRODUCTION, files)
    staged = folder.stage(files)
    version = registry.register(client, card, staged / MODEL_FILE)
    before = registry.aliased(client)
    try:
        registry.set_alias(client, version)
        folder.switch()
    except BaseException:
        with suppress(Exception):  # the store may be what failed
            if not folder.holds(folder.PRODUCTION, files):
                registry.set_alias(client, before)
        raise
    number = folder.keep(files)
    print(f"{'Already pinned:' if unchanged else 'Pinned'} {card.title}: {card.summary}.")
    print(f"./production is pin {number}, and {registry.URI} is version {version}.", flush=True)
    ROLLBACK_UNDER_WAY.unlink()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m experiments.pin",
        description=f"Make a run the production classifier, in ./production and at {registry.URI}.",
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument(
        "run",
        nargs="?",
        metavar="RUN",
        help="a run's name, id or start of an id (default: the latest sweep's best)",
    )
    action.add_argument("--list", action="store_true", help="list the pins; * marks the one in production")
    action.add_argument(
        "--rollback",
        nargs="?",
        const=PREVIOUS,
        type=int,
        metavar="PIN",
        help="go back to the pin with this number (default: the one that the current pin replaced)",
    )
    parser.add_argument(
        "--force", action="store_true", help="pin a significantly worse model, or a demo's over a real one"
    )
    return parser


if __name__ == "__main__":
    run_command(main)
