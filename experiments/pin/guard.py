"""Whether a model may take the place of those in use: the folder's pin, and the registered model."""

from __future__ import annotations

from dataclasses import dataclass

from mlflow import MlflowClient

import tweetlang
from experiments.pin import registry
from experiments.pin.card import USUAL_THRESHOLD, Card
from experiments.pin.contest import WORSE, contest
from experiments.pin.folder import Pin
from experiments.pin.place import Place
from experiments.records.runs import stored_run
from tweetlang.classifier import Classifier
from tweetlang.languages import ALL, name
from tweetlang.runtime.errors import TweetlangError

MANY_POSTS = 50  # from which a language is known better than from its word list
_MOST_NAMED = 5


@dataclass
class Guard:
    """Checks one model. An objection stops the command, and with `force` is only printed."""

    client: MlflowClient
    place: Place
    card: Card
    classifier: Classifier
    force: bool

    def __post_init__(self) -> None:
        self.registered = registry.aliased(self.client, self.place)

    def check_useful(self) -> None:
        card = self.card
        if card.quality and not card.quality["beats_baseline"]:
            at = "" if card.threshold == USUAL_THRESHOLD else f" at threshold {card.threshold:g}"
            self._object(f"{card.title}{at} has {card.measured}.")

    def check_pinned(self, pin: Pin) -> None:
        classifier = tweetlang.load(pin.folder) if pin.is_whole() else None
        self._check(f"the pinned {pin.card.title}", pin.card, classifier, str(pin.folder))

    def check_registered(self, but_for: list[Pin]) -> None:
        """On a shared store, the registered model may be none of this folder's pins."""
        if (version := self.registered) is None:
            return
        old, uri = registry.card_of(version), self.place.uri
        if old is None:
            self._object(f"No pin made version {version.version} at {uri}. To leave it be, pin with --name.")
        elif not any(pin.card.is_model(old.run_id, old.model_sha256) for pin in but_for):
            self._check(f"the registered {old.title} at {uri}", old, registry.classifier_of(version), uri)

    def _check(self, title: str, old: Card, classifier: Classifier | None, source: str) -> None:
        new = self.card
        if old.run_id == new.run_id:
            return
        if new.target != old.target:
            other = new.target if self.place.name != new.target else "NAME"
            self._object(
                f"The targets differ: {new.run_name} finds {name(new.target)}, "
                f"and {title} {name(old.target)}. "
                f"To have both: python -m experiments.pin {new.run_id[:8]} --name {other}."
            )
        elif new.synthetic and not old.synthetic:
            self._object(f"{new.run_name} was trained on the synthetic demo, and {title} on real posts.")
        elif classifier is None:
            print(f"Not compared with {title}: its model is damaged.")
        elif not old.synthetic and (lost := forgotten(classifier, self.classifier)):
            more = f" and {len(lost) - _MOST_NAMED} more" * (len(lost) > _MOST_NAMED)
            self._object(
                f"{new.run_name} has not learned what {title} learned: "
                f"{', '.join(f'{name(code)} ({code})' for code in lost[:_MOST_NAMED])}{more}. "
                f"To keep that and learn the new posts too, run the sweep again with start={source}."
            )
        else:
            runs = [run for each in (new, old) if (run := stored_run(self.client, each.run_id))]
            relation, evidence = contest(self.classifier, classifier, runs, new.synthetic)
            finding = f"{new.run_name} is {relation}" if relation else "Not compared with"
            (self._object if relation == WORSE else print)(f"{finding} {title}: {evidence}.")

    def _object(self, finding: str) -> None:
        if not self.force:
            raise TweetlangError(f"{finding} Nothing was changed; add --force to pin it anyway.")
        print(finding)


def forgotten(old: Classifier, new: Classifier) -> list[str]:
    """The languages that the old model learned and the new one lacks or, despite many posts, only lists.

    A count of 0 is that of a language from a user's own word list, or from a file that kept no counts.
    """
    lost = [
        code
        for code, posts in old.learned.items()
        if old.target in (ALL, code)
        and code not in new.learned
        and (code not in new.languages or not 0 < posts < MANY_POSTS)
    ]
    return sorted(lost, key=lambda code: -old.learned[code])
