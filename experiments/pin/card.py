"""Read and write card.json, the model card that says where a production model came from and how good it is.

A *pin* is a run's model that has been promoted to production. Each pin has a card, which holds no post's
text. The *truth* is the held-out set of posts whose languages are known. It is split into a *selection half*,
on which a run or a threshold is chosen, and a *report half*, which gives the figures on the card.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from experiments.compare.metrics import figure
from experiments.records import Run
from tweetlang.languages import name
from tweetlang.output.phrases import counted
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import MODEL

CARD_FILE = "card.json"
PIN_FORMAT = 4
FORMAT_KEY = "tweetlang_pin_format"
PROFILE = "model/profile.json"
TRAINING = "model/training.json"
USUAL_THRESHOLD = 0.5


@dataclass
class Card:
    """The keys of card.json, as docs/pinning.md describes them. A key that a card lacks takes its default."""

    run_id: str
    run_name: str
    target: str  # The code of the one language that the model recognises, or `all`.
    synthetic: bool  # Whether it was trained on the demo corpus.
    model_sha256: str = ""
    data_fingerprint: str = ""
    code_version: str = ""
    truth: str = ""  # Where the truth came from, in words.
    truth_fingerprint: str | None = None
    pinned_at: str = ""
    threshold: float = USUAL_THRESHOLD
    thresholds: dict[str, float] = field(default_factory=dict)  # Those of single languages, by code.
    judge: str = MODEL  # What training asked about doubtful posts: the value of `relabel.judge`.
    verdicts: int = 0  # How many answers the judge gave.
    quality: dict[str, Any] | None = None  # From `quality.quality_of`.
    replaced_run: str | None = None  # This and the next identify the pin that a rollback goes to.
    replaced_sha256: str = ""
    profile: dict[str, Any] | None = None  # The reference for drift in `tweetlang audit`.
    training: dict[str, Any] | None = None  # From `provenance.describe_training`.
    precision: dict[str, dict[str, Any]] = field(default_factory=dict)  # By language, from --precision.
    credits: str = ""  # The sources and licence of the data in the model.

    @classmethod
    def of(cls, run: Run) -> Card:
        """Start a card with what the run recorded in its tags and files. Pinning adds the rest."""
        card = cls(run.id, run.name, run.target, run.synthetic, judge=run.judge, verdicts=run.verdicts)
        card.data_fingerprint, card.code_version = run.tags["data_fingerprint"], run.tags["code_version"]
        card.truth, card.truth_fingerprint = run.tags["truth"], run.truth_fingerprint
        card.profile = json.loads(run.download(PROFILE).read_bytes()) if run.has(PROFILE) else None
        card.training = json.loads(run.download(TRAINING).read_bytes()) if run.has(TRAINING) else None
        return card

    @classmethod
    def read(cls, folder: Path) -> Card | None:
        """Read a folder's card, of any format up to the present one. None if it has no valid card."""
        try:
            stored = json.loads((folder / CARD_FILE).read_bytes())
            if stored[FORMAT_KEY] > PIN_FORMAT:
                raise TweetlangError(f"{folder} was pinned by a newer tweetlang. Upgrade tweetlang.")
            if stored[FORMAT_KEY] == 1 and (old := stored["quality"]):
                old["value"] = old["accuracy"]
                stored["quality"] = quality_from_metrics(old["whole_truth"]) | old
            return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return None

    def encode(self) -> bytes:
        """Return the contents of card.json."""
        stored = {FORMAT_KEY: PIN_FORMAT, **asdict(self)}
        return f"{json.dumps(stored, indent=2, ensure_ascii=False)}\n".encode()

    def is_model(self, run_id: str | None, model_sha256: str) -> bool:
        """Tell whether this card is for that model file. Cards without a checksum go by the run alone."""
        checksums = {self.model_sha256, model_sha256} - {""}
        return self.run_id == run_id and len(checksums) < 2

    @property
    def title(self) -> str:
        """The run's name and the start of its id, for use in a message."""
        return f"{self.run_name} (run {self.run_id[:8]})"

    @property
    def threshold_options(self) -> list[str]:
        """The command-line options that would set each of the chosen thresholds again."""
        general = [f"--threshold {self.threshold:g}"] * (self.threshold != USUAL_THRESHOLD)
        own = {code: f"--threshold {each:g}" for code, each in self.thresholds.items()}
        own |= {code: f"--precision {each['wanted']:g}" for code, each in self.precision.items()}
        options = [f"{option} --language {code}" for code, option in own.items()]
        return options if self.target in own else general + options

    @property
    def notes(self) -> list[str]:
        """Sentences on each threshold that was chosen for a precision, and on posts without an author."""
        notes = []
        for code, each in self.precision.items():
            right, found = (_share(each[key]) for key in ("precision", "recall"))
            notes.append(
                f"Threshold {each['threshold']:g} reaches a precision of {100 * each['wanted']:g}% for "
                f"{name(code)} on the selection half of {each['truth']}. On the report half it keeps "
                f"{counted(each['report_half_kept'], 'post')}, with precision {right} and recall {found}."
            )
        return notes + ([self.training["privacy"]] if self.training and self.training.get("privacy") else [])

    @property
    def summary(self) -> str:
        """The pin's settings and quality in one line."""
        setting = f"target {self.target}"
        setting += "" if self.threshold == USUAL_THRESHOLD else f", threshold {self.threshold:g}"
        setting += "".join(f", threshold {each:g} for {code}" for code, each in self.thresholds.items())
        setting += "" if self.judge == MODEL else f", {counted(self.verdicts, 'verdict')} from {self.judge}"
        setting += ", trained on the synthetic demo" if self.synthetic else ""
        return f"{setting}; {self.measured}"

    @property
    def measured(self) -> str:
        """The model's quality in words."""
        if self.quality is None:
            return "accuracy not measured"
        metric, threshold = self.quality["metric"], self.quality["threshold"]
        text = f"{metric} {figure(metric, self.quality['value'])}"
        if threshold != self.threshold:
            text += f" at threshold {threshold:g}"
        if interval := self.quality["interval_95"]:
            low, high = (figure(metric, end) for end in interval)
            text += f" (95% interval {low} to {high}) on the report half of {self.truth}"
        else:
            text += f" on {self.truth}"
        if not self.quality["beats_baseline"]:
            text += f", and is no more accurate than always answering {self.quality['baseline_answer']}"
        return text


def quality_from_metrics(whole_truth: dict[str, float]) -> dict[str, Any]:
    """Build the card's `quality` from a run's logged metrics, when its truth posts are not at hand.

    A model makes fewer errors than always answering no exactly if its precision is over a half.
    """
    accuracy, beats_no = whole_truth["accuracy"], whole_truth.get("precision", 1) > 0.5
    score = {"threshold": USUAL_THRESHOLD, "metric": "accuracy", "value": accuracy, "interval_95": None}
    against_baseline = {"accuracy": accuracy, "baseline_answer": "no", "beats_baseline": beats_no}
    return score | against_baseline | {"whole_truth": whole_truth}


def _share(value: float | None) -> str:
    """Format a share that may be unknown."""
    return "unknown" if value is None else f"{value:.1%}"
