"""One job of a sweep: run the method, and record what it yields."""

from __future__ import annotations

from collections.abc import Sequence

from experiments.command import describe, say, stop_if_interrupted
from experiments.run.artifacts import Artifacts
from experiments.run.inputs import load_study, open_cache
from experiments.run.tracking import Job, Origin, Recorder, tracked
from experiments.store import connect
from tweetlang.evaluation.measure import Measurement
from tweetlang.method.pipeline import Skipped, learn


def run_job(sweep: Origin, job: Job, workers: int, other_top_k: Sequence[int] = ()) -> bool:
    """Whether the job finished. A failure is reported and recorded, so that the other jobs go on."""
    try:
        with tracked(connect(sweep.tracking_uri), sweep, job) as recorder:
            _learn_and_record(job, recorder, workers, other_top_k)
    except Exception as error:
        say(f"[{job.name}] FAILED: {describe(error)}")
        return False
    return True


def _learn_and_record(job: Job, recorder: Recorder, workers: int, other_top_k: Sequence[int]) -> None:
    study, cache = load_study(job.config, job.inputs), open_cache(job.config)
    recorder.study(study)
    if job.introduces:
        say("\n".join(f"[{job.name}] {note}" for note in study.notes))
    artifacts = Artifacts(job, study)

    def tell(line: str) -> None:
        say(f"[{job.name}] {line}")

    settings = job.config.settings()
    for step in learn(
        study.posts, settings, workers=workers, cache=cache, other_top_k=other_top_k, progress=tell
    ):
        stop_if_interrupted()
        if isinstance(step, Skipped):
            line = f"{step.stage:<9}  skipped: {step.reason}"
        else:
            measurement = artifacts.add(step)
            recorder.metrics(step.step, step.stage, measurement.metrics)
            line = f"{step.stage:<9}  {_figures(measurement)}  {step.note}".rstrip()
        artifacts.progress.append(line)
        tell(line)
    with recorder.files() as folder:
        artifacts.write(folder)
    tell(artifacts.progress[-1])


def _figures(measurement: Measurement) -> str:
    metrics = measurement.metrics
    return "  ".join(
        f"{key} {metrics[key]:.4f}" for key in ("agreement", "accuracy", "f1", "macro_f1") if key in metrics
    )
