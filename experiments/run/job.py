"""One job of a sweep: run the method, and record what it yields."""

from __future__ import annotations

from collections.abc import Sequence

from experiments.command import describe, say, stop_if_interrupted
from experiments.run.artifacts import write_artifacts
from experiments.run.inputs import judge_of, load_study, open_cache
from experiments.run.mlflow_run import Job, Origin, Recorder, tracked
from experiments.store import connect
from tweetlang.evaluation.training_run import TrainingRun
from tweetlang.runtime.progress import Progress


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
    judge = judge_of(job.config, job.inputs)
    recorder.study(study, job.inputs)
    if job.introduces:
        say("\n".join(f"[{job.name}] {note}" for note in study.notes))
    course, lines = TrainingRun(study, job.config.settings()), []

    def tell(line: str) -> None:
        say(f"[{job.name}] {line}")

    for line, measured in course.follow(
        judge, workers=workers, cache=cache, other_top_k=other_top_k, progress=tell
    ):
        stop_if_interrupted()
        if measured:
            recorder.metrics(measured.step, measured.stage, measured.metrics)
        lines.append(line)
        tell(line)
    with Progress(tell, "labelling the posts and storing the run"), recorder.files() as folder:
        count = write_artifacts(job, course, lines, folder)
    tell(count)
