"""A pin's card: where its model came from and how good it is. Pin format 2. It holds no post."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.compare.figures import figure
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from experiments.records import Run

CARD_FILE = "card.json"
PIN_FORMAT = 2
FORMAT_KEY = "tweetlang_pin_format"
PROFILE_ARTIFACT = "model/profile.json"
USUAL_THRESHOLD = 0.5


@dataclass
class Identity:
    """What the folder and the registry both know of a pinned model."""

    run_id: str
    run_name: str
    target: str
    synthetic: bool  # trained on the demo corpus
    model_sha256: str  # empty where it is not known

    @property
    def title(self) -> str:
        return f"{self.run_name} (run {self.run_id[:8]})"

    def is_model(self, run_id: str | None, model_sha256: str) -> bool:
        """Pins of one run differ in their thresholds. Before there were checksums, there were none."""
        return self.run_id == run_id and (
            self.model_sha256 == model_sha256 or not (self.model_sha256 and model_sha256)
        )


@dataclass
class Card(Identity):
    pinned_at: str
    threshold: float
    data_fingerprint: str
    code_version: str
    truth: str
    truth_fingerprint: str | None
    quality: dict[str, Any] | None
    replaced_run: str | None  # where a rollback leads
    replaced_sha256: str
    profile: dict[str, Any] | None  # how the model took its own posts, for `tweetlang audit`

    @classmethod
    def of(cls, run: Run, model: bytes, threshold: float, quality: dict[str, Any] | None) -> Card:
        has_profile = run.has(PROFILE_ARTIFACT)
        return cls(
            run_id=run.id,
            run_name=run.name,
            pinned_at=_now(),
            threshold=threshold,
            target=run.target,
            synthetic=run.synthetic,
            model_sha256=sha256(model).hexdigest(),
            data_fingerprint=run.data_fingerprint,
            code_version=run.tags["code_version"],
            truth=run.truth_description,
            truth_fingerprint=run.truth_fingerprint,
            quality=quality,
            replaced_run=None,
            replaced_sha256="",
            profile=json.loads(run.download(PROFILE_ARTIFACT).read_bytes()) if has_profile else None,
        )

    def with_threshold(self, model: bytes, threshold: float) -> Card:
        """For a pin whose run is gone. Its quality stays that of the threshold that it was measured at."""
        return replace(self, pinned_at=_now(), threshold=threshold, model_sha256=sha256(model).hexdigest())

    def replacing(self, other: Card) -> Card:
        return replace(self, replaced_run=other.run_id, replaced_sha256=other.model_sha256)

    @classmethod
    def read(cls, folder: Path) -> Card | None:
        """None if the folder holds no card of ours."""
        try:
            stored = json.loads((folder / CARD_FILE).read_bytes())
            if stored[FORMAT_KEY] > PIN_FORMAT:
                raise TweetlangError(f"{folder} was pinned by a newer tweetlang. Upgrade tweetlang.")
            if stored[FORMAT_KEY] == 1:
                stored = _from_format_1(stored)
            return cls(**{each.name: stored[each.name] for each in fields(cls)})
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return None

    def encode(self) -> bytes:
        return (
            f"{json.dumps({FORMAT_KEY: PIN_FORMAT, **asdict(self)}, indent=2, ensure_ascii=False)}\n".encode()
        )

    @property
    def summary(self) -> str:
        setting = f"target {self.target}"
        setting += "" if self.threshold == USUAL_THRESHOLD else f", threshold {self.threshold:g}"
        setting += ", trained on the synthetic demo" if self.synthetic else ""
        return f"{setting}; {self.measured}"

    @property
    def measured(self) -> str:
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
    """A model makes fewer errors than always answering no only if most of what it takes is right."""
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


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    if quality := stored["quality"]:
        quality = quality_from_metrics(quality["whole_truth"]) | quality | {"value": quality["accuracy"]}
    return stored | {"threshold": USUAL_THRESHOLD, "quality": quality, "replaced_sha256": "", "profile": None}


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
