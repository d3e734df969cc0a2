"""A pin's card: where its model came from and how good it is. Pin format 1. It holds no post."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, fields
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tweetlang.errors import TweetlangError

if TYPE_CHECKING:
    from experiments.records import Run

CARD_FILE = "card.json"
PIN_FORMAT = 1
FORMAT_KEY = "tweetlang_pin_format"


@dataclass
class Card:
    run_id: str
    run_name: str
    pinned_at: str
    target: str
    synthetic: bool  # trained on the demo corpus
    model_sha256: str
    data_fingerprint: str
    code_version: str
    truth: str
    truth_fingerprint: str | None
    quality: dict[str, Any] | None
    replaced_run: str | None  # where a rollback leads

    @classmethod
    def of(cls, run: Run, model: bytes, replaced_run: str | None) -> Card:
        return cls(
            run_id=run.id,
            run_name=run.name,
            pinned_at=datetime.now(UTC).isoformat(timespec="seconds"),
            target=run.target,
            synthetic=run.synthetic,
            model_sha256=sha256(model).hexdigest(),
            data_fingerprint=run.data_fingerprint,
            code_version=run.tags["code_version"],
            truth=run.truth_description,
            truth_fingerprint=run.truth_fingerprint,
            quality=_quality(run),
            replaced_run=replaced_run,
        )

    @classmethod
    def read(cls, folder: Path) -> Card | None:
        """None if the folder holds no card of ours."""
        try:
            stored = json.loads((folder / CARD_FILE).read_bytes())
            if stored[FORMAT_KEY] > PIN_FORMAT:
                raise TweetlangError(f"{folder} was pinned by a newer tweetlang. Upgrade tweetlang.")
            return cls(**{each.name: stored[each.name] for each in fields(cls)})
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return None

    def encode(self) -> bytes:
        return (
            f"{json.dumps({FORMAT_KEY: PIN_FORMAT, **asdict(self)}, indent=2, ensure_ascii=False)}\n".encode()
        )

    @property
    def title(self) -> str:
        return f"{self.run_name} (run {self.run_id[:8]})"

    @property
    def summary(self) -> str:
        demo = ", trained on the synthetic demo" if self.synthetic else ""
        if self.quality is None:
            return f"target {self.target}{demo}; accuracy not measured"
        low, high = self.quality["interval_95"]
        return (
            f"target {self.target}{demo}; accuracy {self.quality['accuracy']:.2%} "
            f"(95% interval {low:.2%} to {high:.2%}) on the report half of {self.truth}"
        )


def _quality(run: Run) -> dict[str, Any] | None:
    from experiments.compare.leaderboard import rank

    entry = rank([run])[0].winner
    if entry is None:
        return None
    whole = ("accuracy", "precision", "recall", "f1", "calibration_error")
    return {
        "accuracy": round(entry.accuracy, 6),
        "interval_95": [round(end, 6) for end in entry.interval],
        "report_half_posts": len(entry.report),
        "whole_truth": {key: round(run.metrics[key], 6) for key in whole},
    }
