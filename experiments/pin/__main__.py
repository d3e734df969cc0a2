"""`python -m experiments.pin`: promote a run's model to production, list earlier models, or roll back.

A promoted model is called a *pin*. Each pin is kept under a number, so that a rollback can return to it. A
project can have several production classifiers, which `--name` tells apart. A `Place` holds the folders of
one of them, and its name in MLflow's model registry. A pin's `card` is its model card.
"""

import argparse
from pathlib import Path

from experiments.command import run_command
from experiments.pin.folder import Pin, in_production, kept_pins, number_of
from experiments.pin.place import Place, places
from experiments.records import find_run
from experiments.store import open_store
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import one_language

PREVIOUS = object()  # the value of a bare --rollback


def main() -> None:
    """Check the options, and do what they ask."""
    parser = _parser()
    arguments = parser.parse_args()
    sets_threshold = arguments.threshold is not None or arguments.precision is not None
    if sets_threshold and (arguments.list or arguments.rollback is not None):
        parser.error("--threshold and --precision go with a run or alone, not with --list or --rollback")
    if arguments.language is not None and not sets_threshold:
        parser.error("--language goes with --threshold or --precision")
    if arguments.precision is not None and not 0 < arguments.precision < 1:
        parser.error("--precision is a share above 0 and below 1, such as 0.95")
    place = Place(arguments.name)
    if arguments.list:
        found = "\n\n".join(filter(None, map(listing, places() if arguments.name is None else [place])))
        print(found or f"Nothing is pinned here yet. Pin a run with {place.command}")
        return
    try:
        _change(place, arguments)
    except OSError as error:
        problem = f"{error.strerror or error} ({error.filename2 or error.filename or Path.cwd()})"
        raise TweetlangError(f"Cannot pin: {problem}. Fix that and repeat the command.") from None


def listing(place: Place) -> str:
    """Return a line for each kept pin, with a star at the one in production."""
    current = in_production(place)
    in_use = number_of(place, current.card) if current else None
    lines = [_line(each, str(number), number == in_use) for number, each in kept_pins(place).items()]
    # The model in production has no number if its kept copy was deleted, or if it was copied from elsewhere.
    lines += [_line(current, "-", marked=True)] if current and not in_use else []
    heading = [f"--name {place.name}, in ./{place.production}:"] if place.name and lines else []
    return "\n".join(heading + lines)


def _line(kept: Pin, number: str, marked: bool) -> str:
    """Describe one pin in the list."""
    card = kept.card
    state = card.summary if kept.is_intact() else "damaged"
    return f"{'*' if marked else ' '} {number:>2}  {card.pinned_at}  {card.title}: {state}"


def _change(place: Place, arguments: argparse.Namespace) -> None:
    """Pin or roll back. The imports are here so that `--list` starts without MLflow."""
    from experiments.pin.promote import ThresholdOptions, latest_winner, pin, roll_back
    from tweetlang.classifier import check_threshold

    language = None if arguments.language is None else one_language(arguments.language, "--language ")
    threshold = None if arguments.threshold is None else check_threshold(arguments.threshold)
    cutoff = ThresholdOptions(threshold, arguments.precision, language)
    if arguments.rollback is not None:
        roll_back(place, None if arguments.rollback is PREVIOUS else arguments.rollback, arguments.force)
    elif arguments.run is None and any(cutoff) and in_production(place):
        # A threshold without a run applies to the model that is already in production.
        pin(place, None, cutoff, arguments.force)
    else:
        client = open_store(create=False)
        run = latest_winner(client, place) if arguments.run is None else find_run(client, arguments.run)
        pin(place, run, cutoff, arguments.force)


def _parser() -> argparse.ArgumentParser:
    """Build the parser. RUN, --list and --rollback exclude each other, as do --threshold and --precision."""
    about = f"Make a run the production classifier, in ./production and at {Place().uri}."
    parser = argparse.ArgumentParser("python -m experiments.pin", description=about)
    # Each of these two functions adds an option to its own mutually exclusive group.
    action, cutoff = (parser.add_mutually_exclusive_group().add_argument for _ in range(2))
    action("run", nargs="?", metavar="RUN", help="a run's name or id; default: the latest sweep's best")
    action("--list", action="store_true", help="list the pins; * marks the one in production")
    back = "go back to the pin with this number; default: the one that the current pin replaced"
    action("--rollback", nargs="?", const=PREVIOUS, type=int, metavar="PIN", help=back)
    cutoff("--threshold", type=float, metavar="X", help="store this threshold; without RUN, for the pin")
    cutoff("--precision", type=float, metavar="P", help="store the lowest threshold that is this precise")
    add = parser.add_argument
    add("--language", metavar="CODE", help="set the threshold for this language alone")
    add("--name", help=f"a further classifier, in ./production-NAME and at {Place('NAME').uri}")
    add("--force", action="store_true", help="pin a model that the checks object to, such as a worse one")
    return parser


if __name__ == "__main__":
    run_command(main)
