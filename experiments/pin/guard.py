"""Check a model before it replaces the one in production, and stop the command if it is worse.

A *pin* is a run's model that has been promoted to production. The model in use may be the pin in this folder
or the version in MLflow's model registry, and on a shared store the two can differ. The new model must
recognise the same language, keep the languages that the old one learned, and not be significantly less
accurate.
"""

from dataclasses import dataclass

from mlflow import MlflowClient

from experiments.pin import registry
from experiments.pin.card import USUAL_THRESHOLD, Card
from experiments.pin.folder import Pin, kept_pins
from experiments.pin.lost_languages import faded, forgotten
from experiments.pin.place import Place
from experiments.pin.quality import WORSE, compare_models, worse_than_mixture
from experiments.records.runs import Run, stored_run
from tweetlang import Classifier, TweetlangError, load
from tweetlang.languages import name

_MOST_NAMED = 5


@dataclass
class Guard:
    """Checks one new model. An objection stops the command, or with `force` is only printed."""

    client: MlflowClient
    place: Place
    card: Card
    classifier: Classifier
    force: bool

    def __post_init__(self) -> None:
        self.registered = registry.aliased(self.client, self.place)

    def check_against_mixture(self, run: Run) -> None:
        """Object if the last stage of training made the model significantly worse.

        That stage, the *rounds*, relabels posts with the answers of a *judge*, such as a language model. A
        bad judge can leave the model worse than it was after the stage before, which fits a mixture model.
        """
        if evidence := worse_than_mixture(run):
            advice = "Its rounds did harm: run it again with relabel=none, or with a better judge."
            self._object(f"{run.name} is {WORSE} its own mixture stage: {evidence}. {advice}")

    def check_useful(self) -> None:
        """Object if the model is no more accurate than always giving the commonest answer."""
        card = self.card
        if card.quality and not card.quality["beats_baseline"]:
            at = "" if card.threshold == USUAL_THRESHOLD else f" at threshold {card.threshold:g}"
            self._object(f"{card.title}{at} has {card.measured}.")

    def check_pinned(self, pin: Pin) -> None:
        """Check against the pin in this folder."""
        classifier = load(pin.folder) if pin.is_whole() else None
        self._check(f"the pinned {pin.card.title}", pin.card, classifier, str(pin.folder))

    def check_registered(self, but_for: list[Pin]) -> None:
        """Check against the registered model, unless it is one of these pins, as on an unshared store."""
        if (version := self.registered) is None:
            return
        old, uri = registry.card_of(version), self.place.uri
        if old is None:
            self._object(f"No pin made version {version.version} at {uri}. To leave it be, pin with --name.")
        elif not any(pin.card.is_model(old.run_id, old.model_sha256) for pin in but_for):
            self._check(f"the registered {old.title} at {uri}", old, registry.classifier_of(version), uri)

    def _check(self, title: str, old: Card, classifier: Classifier | None, source: str) -> None:
        """Compare with one model in use. `source` is what `start=` would name to continue from it."""
        new = self.card
        if old.run_id == new.run_id:
            return
        if new.target != old.target:
            other = new.target if self.place.name != new.target else "NAME"
            targets = f"{new.run_name} finds {name(new.target)}, and {title} {name(old.target)}"
            advice = f"To have both: python -m experiments.pin {new.run_id[:8]} --name {other}."
            self._object(f"The targets differ: {targets}. {advice}")
        elif new.synthetic and not old.synthetic:
            self._object(f"{new.run_name} was trained on the synthetic demo, and {title} on real posts.")
        elif classifier is None:
            print(f"Not compared with {title}: its model is damaged.")
        elif not old.synthetic and (lost := self._lost_languages(old, classifier)):
            more = f" and {len(lost) - _MOST_NAMED} more" * (len(lost) > _MOST_NAMED)
            finding = f"{new.run_name} has lost what {title} learned: {', '.join(lost[:_MOST_NAMED])}{more}"
            advice = f"To keep that and learn the new posts too, run the sweep again with start={source}"
            self._object(f"{finding}. {advice}. Give it any data.examples again too.")
        else:
            runs = [run for each in (new, old) if (run := stored_run(self.client, each.run_id))]
            relation, evidence = compare_models(self.classifier, classifier, runs, new.synthetic)
            finding = f"{new.run_name} is {relation}" if relation else "Not compared with"
            (self._object if relation == WORSE else print)(f"{finding} {title}: {evidence}.")

    def _lost_languages(self, old: Card, classifier: Classifier) -> list[str]:
        """Name each language of the old model that the new one lacks, or too often fails to recognise."""
        if lost := forgotten(classifier, self.classifier):
            return [f"{name(code)} ({code})" for code in lost]
        # A language may have been taught several pins ago, and carried along by `start=` since.
        ids = dict.fromkeys([old.run_id, *(each.card.run_id for each in kept_pins(self.place).values())])
        runs = [run for each in ids if (run := stored_run(self.client, each))]
        return [
            f"{name(code)} ({code}), of which it recognises {now:,} of the {before:,} texts that the pin does"
            for code, (before, now) in faded(classifier, self.classifier, runs).items()
        ]

    def _object(self, finding: str) -> None:
        """Raise the finding as an error or, with `force`, print it."""
        if not self.force:
            raise TweetlangError(f"{finding} Nothing was changed; add --force to pin it anyway.")
        print(finding)
