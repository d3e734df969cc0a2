"""A pin's card.json, which says where its model came from and how good it is. It holds no post."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any, TypedDict

from experiments.compare.number_format import figure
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


class Training(TypedDict):
    """What a run trained on. The module `provenance` writes it."""

    fingerprint: str | None  # Of the bytes of the files, whatever their names. None for the demo.
    posts: int
    posts_without_author: int
    privacy: str  # A warning if posts had no author, or else empty.
    libraries: dict[str, str]


@dataclass
class Card:
    """The keys of card.json, as docs/pinning.md describes them. A key that a card lacks takes its default."""

    run_id: str
    run_name: str
    target: str
    synthetic: bool  # Whether it was trained on the demo corpus.
    model_sha256: str = ""
    data_fingerprint: str = ""
    code_version: str = ""
    truth: str = ""
    truth_fingerprint: str | None = None
    pinned_at: str = ""
    threshold: float = USUAL_THRESHOLD
    thresholds: dict[str, float] = field(default_factory=dict)  # Of single languages.
    judge: str = MODEL
    verdicts: int = 0  # That the judge gave.
    quality: dict[str, Any] | None = None
    replaced_run: str | None = None  # The pin that a rollback goes to.
    replaced_sha256: str = ""
    profile: dict[str, Any] | None = None  # The reference for drift in `tweetlang audit`.
    training: Training | None = None
    precision: dict[str, dict[str, Any]] = field(default_factory=dict)  # By language, from --precision.
    credits: str = ""  # The sources and licence of the data in the model.

    @classmethod
    def of(cls, run: Run) -> Card:
        """Start a card with what the run recorded. Pinning adds the rest."""
        return cls(
            run_id=run.id,
            run_name=run.name,
            target=run.target,
            synthetic=run.synthetic,
            data_fingerprint=run.tags["data_fingerprint"],
            code_version=run.tags["code_version"],
            truth=run.tags["truth"],
            truth_fingerprint=run.truth_fingerprint,
            judge=run.judge,
            verdicts=run.verdicts,
            profile=json.loads(run.download(PROFILE).read_bytes()) if run.has(PROFILE) else None,
            training=json.loads(run.download(TRAINING).read_bytes()) if run.has(TRAINING) else None,
        )

    def describe(self, model: bytes, credits: str, replaced: Card | None) -> None:
        """Add what is known once the model's file is final."""
        self.model_sha256, self.credits = sha256(model).hexdigest(), credits
        self.pinned_at = datetime.now(UTC).isoformat(timespec="seconds")
        if replaced:
            self.replaced_run, self.replaced_sha256 = replaced.run_id, replaced.model_sha256

    @classmethod
    def read(cls, folder: Path) -> Card | None:
        """Read a folder's card, of any format up to the present one. None if it has no valid card."""
        try:
            stored = json.loads((folder / CARD_FILE).read_bytes())
            if stored[FORMAT_KEY] > PIN_FORMAT:
                raise TweetlangError(f"{folder} was pinned by a newer tweetlang. Upgrade tweetlang.")
            if stored[FORMAT_KEY] == 1 and (old := stored["quality"]):
                stored["quality"] = (
                    quality_from_metrics(old["whole_truth"]) | old | {"value": old["accuracy"]}
                )
            return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return None

    def encode(self) -> bytes:
        stored = {FORMAT_KEY: PIN_FORMAT, **asdict(self)}
        return f"{json.dumps(stored, indent=2, ensure_ascii=False)}\n".encode()

    def is_model(self, run_id: str | None, model_sha256: str) -> bool:
        """Tell whether this card is for that model file. Cards without a checksum go by the run alone."""
        return self.run_id == run_id and (
            self.model_sha256 == model_sha256 or not (self.model_sha256 and model_sha256)
        )

    @property
    def title(self) -> str:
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
            found = {
                key: "unknown" if each[key] is None else f"{each[key]:.1%}" for key in ("precision", "recall")
            }
            notes.append(
                f"Threshold {each['threshold']:g} reaches a precision of {100 * each['wanted']:g}% for "
                f"{name(code)} on the selection half of {each['truth']}. On the report half it keeps "
                f"{counted(each['report_half_kept'], 'post')}, "
                f"with precision {found['precision']} and recall {found['recall']}."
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
    return {
        "threshold": USUAL_THRESHOLD,
        "metric": "accuracy",
        "value": whole_truth["accuracy"],
        "interval_95": None,
        "accuracy": whole_truth["accuracy"],
        "baseline_answer": "no",
        "beats_baseline": whole_truth.get("precision", 1) > 0.5,
        "whole_truth": whole_truth,
    }
