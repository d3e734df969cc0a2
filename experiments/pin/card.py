"""Read and write card.json, the model card that says where a production model came from and how good it is.

Promoting a training run's model to production is called *pinning* it, and the result is a *pin*. Each pin has
a card, which holds no post's text.

The *truth* is the run's evaluation set: held-out posts whose languages are known. It is split into a
*selection half*, on which a run or a threshold is chosen, and a *report half*, which gives the figures on the
card. A *threshold* is the lowest probability at which a post counts as being in a language. A *fingerprint*
is a hash of some data's content.
"""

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
# The run's artifacts from which the card's `profile` and `training` are copied.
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
    thresholds: dict[str, float] = field(default_factory=dict)  # Overrides of `threshold`, by language code.
    # Training may ask a *judge*, such as a large language model, for the languages of doubtful posts. The
    # value `MODEL` means that there was none. `verdicts` is the number of answers that the judge gave.
    judge: str = MODEL
    verdicts: int = 0
    quality: dict[str, Any] | None = None  # The scores on the truth, from `quality.quality_of`.
    # The run id and the model checksum of the pin that this one replaced, to which a rollback returns.
    replaced_run: str | None = None
    replaced_sha256: str = ""
    # Statistics of the model's scores on the run's posts, against which `tweetlang audit` detects drift.
    profile: dict[str, Any] | None = None
    training: dict[str, Any] | None = None  # The data and libraries, from `provenance.describe_training`.
    # For each language whose threshold was chosen with --precision, the result of `precision.for_precision`.
    precision: dict[str, dict[str, Any]] = field(default_factory=dict)
    credits: str = ""  # The sources and licence of the data in the model.

    @classmethod
    def of(cls, run: Run) -> "Card":
        """Start a card with what the run recorded in its tags and files. Pinning adds the rest."""
        card = cls(run.id, run.name, run.target, run.synthetic, judge=run.judge, verdicts=run.verdicts)
        card.data_fingerprint, card.code_version = run.tags["data_fingerprint"], run.tags["code_version"]
        card.truth, card.truth_fingerprint = run.tags["truth"], run.truth_fingerprint
        card.profile = json.loads(run.download(PROFILE).read_bytes()) if run.has(PROFILE) else None
        card.training = json.loads(run.download(TRAINING).read_bytes()) if run.has(TRAINING) else None
        return card

    @classmethod
    def read(cls, folder: Path) -> "Card | None":
        """Read a folder's card, of any format up to the present one. None if it has no valid card."""
        try:
            stored = json.loads((folder / CARD_FILE).read_bytes())
            if stored[FORMAT_KEY] > PIN_FORMAT:
                raise TweetlangError(f"{folder} was pinned by a newer tweetlang. Upgrade tweetlang.")
            # Format 1 has only some of the keys of `quality`, so derive the others.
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
        """Tell whether this card describes that run's model. Checksums are compared if both are known."""
        both_known = self.model_sha256 and model_sha256
        return self.run_id == run_id and (not both_known or self.model_sha256 == model_sha256)

    @property
    def title(self) -> str:
        """The run's name and the start of its id, for use in a message."""
        return f"{self.run_name} (run {self.run_id[:8]})"

    @property
    def threshold_options(self) -> list[str]:
        """The command-line options that would set each of the chosen thresholds again."""
        general = [] if self.threshold == USUAL_THRESHOLD else [f"--threshold {self.threshold:g}"]
        per_code = {code: f"--threshold {each:g}" for code, each in self.thresholds.items()}
        per_code |= {code: f"--precision {each['wanted']:g}" for code, each in self.precision.items()}
        options = [f"{option} --language {code}" for code, option in per_code.items()]
        # In a model of one language, an option for that language already sets the general threshold.
        return options if self.target in per_code else general + options

    @property
    def notes(self) -> list[str]:
        """Sentences to print after pinning: how each --precision threshold does, and any privacy warning."""
        notes = []
        for code, each in self.precision.items():
            kept = counted(each["report_half_kept"], "post")
            notes.append(
                f"Threshold {each['threshold']:g} reaches a precision of {100 * each['wanted']:g}% for "
                f"{name(code)} on the selection half of {each['truth']}. On the report half it keeps {kept}, "
                f"with precision {_share(each['precision'])} and recall {_share(each['recall'])}."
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
    """Build the card's `quality` from the metrics that a run logged, which are over its whole truth.

    The baseline here always answers "no, not the target language". It makes TP + FN errors, and the model
    makes FP + FN. So the model beats it exactly if TP > FP, which means that its precision is over a half.
    """
    accuracy, beats_no = whole_truth["accuracy"], whole_truth.get("precision", 1) > 0.5
    score = {"threshold": USUAL_THRESHOLD, "metric": "accuracy", "value": accuracy, "interval_95": None}
    against_baseline = {"accuracy": accuracy, "baseline_answer": "no", "beats_baseline": beats_no}
    return score | against_baseline | {"whole_truth": whole_truth}


def _share(value: float | None) -> str:
    """Format a share that may be unknown."""
    return "unknown" if value is None else f"{value:.1%}"
