"""Check a model before it replaces the one in production, and stop the command if it is worse.

A *pin* is a run's model that has been promoted to production, and its `Card` is its model card. There can be
two models in use: the pin in this folder, and the version in MLflow's model registry. They differ if someone
has since pinned a model from another folder that shares the MLflow server. The new model must have the same
*target* as both (the one language that a model recognises, or `all`), keep the languages that they learned,
and not be significantly less accurate.

A model knows some languages only from the word lists that ship with tweetlang. Others it has *learned*, from
its training posts or from the user's example posts (`data.examples`). A model that is trained on newer posts
alone forgets a learned language if those posts lack it. The setting `start=MODEL` avoids that, by continuing
from an earlier model.
"""

from contextlib import suppress
from dataclasses import dataclass

import polars as pl
from mlflow import MlflowClient

from experiments.pin import registry
from experiments.pin.card import USUAL_THRESHOLD, Card
from experiments.pin.folder import Pin, kept_pins
from experiments.pin.place import Place
from experiments.pin.quality import WORSE, compare_models, worse_than_mixture
from experiments.records.runs import Run, stored_run
from tweetlang import Classifier, TweetlangError, load
from tweetlang.languages import ALL, name
from tweetlang.languages.table import is_listed
from tweetlang.reading import read_gold

_MOST_NAMED = 5  # The most lost languages that a message lists.
MANY_POSTS = 50  # A language that was learned from this many posts is known better than from its word list.
FEWEST_PROBES, MOST_PROBES = 10, 1000  # Limits on the number of texts with which a language is tested.
KEPT_SHARE = 0.8  # Of the texts that the old model recognises, the new one must recognise this share.


@dataclass
class Guard:
    """The checks on one new model. A failed check stops the command or, with `force`, is only printed."""

    client: MlflowClient
    place: Place
    card: Card
    classifier: Classifier
    force: bool

    def __post_init__(self) -> None:
        self.registered = registry.aliased(self.client, self.place)  # The registry's production version.

    def check_against_mixture(self, run: Run) -> None:
        """Reject the model if the last stage of training made it significantly worse.

        That stage, the *rounds*, relabels posts with the answers of a *judge*, such as a language model. A
        bad judge can leave the model worse than it was after the stage before, which fits a mixture model.
        """
        if evidence := worse_than_mixture(run):
            advice = "Its rounds did harm: run it again with relabel=none, or with a better judge."
            self._reject(f"{run.name} is {WORSE} its own mixture stage: {evidence}. {advice}")

    def check_useful(self) -> None:
        """Reject the model if it is no more accurate than always giving the commonest answer."""
        card = self.card
        if card.quality and not card.quality["beats_baseline"]:
            at = "" if card.threshold == USUAL_THRESHOLD else f" at threshold {card.threshold:g}"
            self._reject(f"{card.title}{at} has {card.measured}.")

    def check_pinned(self, pin: Pin) -> None:
        """Check against the pin in this folder."""
        classifier = load(pin.folder) if pin.is_intact() else None
        self._check(f"the pinned {pin.card.title}", pin.card, classifier, str(pin.folder))

    def check_registered(self, unless_in: list[Pin]) -> None:
        """Check against the registered model, unless it is the model of one of the pins in `unless_in`."""
        if (version := self.registered) is None:
            return
        old, uri = registry.card_of(version), self.place.uri
        if old is None:
            self._reject(f"No pin made version {version.version} at {uri}. To leave it be, pin with --name.")
        elif not any(pin.card.is_model(old.run_id, old.model_sha256) for pin in unless_in):
            self._check(f"the registered {old.title} at {uri}", old, registry.classifier_of(version), uri)

    def _check(self, title: str, old: Card, classifier: Classifier | None, source: str) -> None:
        """Compare the new model with one that is in use.

        `title` names that model in messages, and `old` is its card. `classifier` is the model itself, or None
        if it is damaged. `source` is its folder or URI, which the advice gives as the value of `start=`.
        """
        new = self.card
        if old.run_id == new.run_id:
            return
        if new.target != old.target:
            other = new.target if self.place.name != new.target else "NAME"
            targets = f"{new.run_name} finds {name(new.target)}, and {title} {name(old.target)}"
            advice = f"To have both: python -m experiments.pin {new.run_id[:8]} --name {other}."
            self._reject(f"The targets differ: {targets}. {advice}")
        elif new.synthetic and not old.synthetic:
            self._reject(f"{new.run_name} was trained on the synthetic demo, and {title} on real posts.")
        elif classifier is None:
            print(f"Not compared with {title}: its model is damaged.")
        elif not old.synthetic and (lost := self._lost_languages(old, classifier)):
            more = f" and {len(lost) - _MOST_NAMED} more" if len(lost) > _MOST_NAMED else ""
            finding = f"{new.run_name} has lost what {title} learned: {', '.join(lost[:_MOST_NAMED])}{more}"
            advice = f"To keep that and learn the new posts too, run the sweep again with start={source}"
            self._reject(f"{finding}. {advice}. Give it any data.examples again too.")
        else:
            runs = [run for each in (new, old) if (run := stored_run(self.client, each.run_id))]
            relation, evidence = compare_models(self.classifier, classifier, runs, new.synthetic)
            finding = f"{new.run_name} is {relation}" if relation else "Not compared with"
            report = self._reject if relation == WORSE else print
            report(f"{finding} {title}: {evidence}.")

    def _lost_languages(self, old: Card, classifier: Classifier) -> list[str]:
        """Name each language of the old model that the new one lacks, or too often fails to recognise."""
        if lost := forgotten(classifier, self.classifier):
            return [f"{name(code)} ({code})" for code in lost]
        # Look for test texts in the runs of all earlier pins, because a language may have been learned
        # several pins ago, and passed on by `start=` since.
        ids = dict.fromkeys([old.run_id, *(each.card.run_id for each in kept_pins(self.place).values())])
        runs = [run for each in ids if (run := stored_run(self.client, each))]
        return [
            f"{name(code)} ({code}), of which it recognises {now:,} of the {before:,} texts that the pin does"
            for code, (before, now) in faded(classifier, self.classifier, runs).items()
        ]

    def _reject(self, finding: str) -> None:
        """Raise the finding as an error or, with `force`, print it."""
        if not self.force:
            raise TweetlangError(f"{finding} Nothing was changed; add --force to pin it anyway.")
        print(finding)


def forgotten(old: Classifier, new: Classifier) -> list[str]:
    """Return the languages that the old model learned and the new one has lost, those with most posts first.

    A classifier's `learned` maps each learned language to its number of training posts. A language that the
    new model has not learned is lost, unless the new model has a word list for it and the old one learned it
    from fewer than `MANY_POSTS` posts. A count of 0 means that the language came from the user's own word
    list, or that the count is unknown, so the exception does not apply to it.
    """
    dropped = [code for code in old.learned if old.target in (ALL, code) and code not in new.learned]
    lost = [code for code in dropped if code not in new.languages or not 0 < old.learned[code] < MANY_POSTS]
    return sorted(lost, key=lambda code: -old.learned[code])


def faded(old: Classifier, new: Classifier, runs: list[Run]) -> dict[str, tuple[int, int]]:
    """Return the languages that the user taught, and that the new model still lists but often misses.

    `runs` are those of the earlier production models. A language counts as taught if one of them had example
    posts in it, or if the old model learned it and no shipped word list covers it. It is tested on those
    examples and on the runs' posts in that language.

    The result maps a language's code to two counts: the texts that the old model recognises, and how many of
    those the new one recognises too.
    """
    probes = pl.DataFrame(schema={"text": pl.String, "code": pl.String})
    for path in sorted({run.params.get("data.examples", "None") for run in runs} - {"None"}):
        with suppress(TweetlangError, OSError):  # The file may be gone.
            probes = probes.vstack(read_gold(path, keys=None).posts.select("text", "code"))
    unlisted = {code for code in old.learned if not is_listed(code)}
    taught = unlisted.union(probes["code"]).intersection(old.languages, new.languages)
    for run in runs:
        if taught and run.has("labels.parquet"):
            labels = pl.scan_parquet(run.download("labels.parquet"), glob=False)
            labels = labels.select("text", code="language").filter(pl.col("code").is_in(taught))
            probes = probes.vstack(labels.collect())
    found = {}
    for code in sorted(taught):
        texts = probes.filter(code=code)["text"].unique(maintain_order=True).head(MOST_PROBES)
        recognised = texts.filter(old.predict(texts, threshold=0.5, language=code))
        still_recognised = int(new.predict(recognised, threshold=0.5, language=code).sum())
        if len(recognised) >= FEWEST_PROBES and still_recognised < KEPT_SHARE * len(recognised):
            found[code] = len(recognised), still_recognised
    return found
