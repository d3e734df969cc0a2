"""Run one job of a sweep: train, and record the result as an MLflow run."""

import hashlib
from collections.abc import Sequence
from functools import partial

from experiments.command import describe, say, stop_if_interrupted
from experiments.records import runs
from experiments.run.artifacts import posts_per_second, write_artifacts
from experiments.run.inert import learner_warning
from experiments.run.inputs import judge_of, load_study, open_cache
from experiments.run.mlflow_run import Job, Origin, Recorder, tracked
from experiments.store import connect
from tweetlang.evaluation.training_run import TrainingRun
from tweetlang.runtime.progress import Progress


def run_job(sweep: Origin, job: Job, workers: int, other_top_k: Sequence[int] = ()) -> bool:
    """Return whether the job finished. A failure is reported and recorded, so that the other jobs go on."""
    try:
        with tracked(connect(sweep.tracking_uri), sweep, job) as recorder:
            _train_and_record(job, recorder, workers, other_top_k)
    except Exception as error:
        _tell(job, f"FAILED: {describe(error)}")
        return False
    return True


def _train_and_record(job: Job, recorder: Recorder, workers: int, other_top_k: Sequence[int]) -> None:
    config, tell = job.config, partial(_tell, job)
    study, judge = load_study(config, job.inputs), judge_of(config, job.inputs)
    recorder.study(study, job.inputs)
    training, log = TrainingRun(study, config.settings()), list(filter(None, [learner_warning(config)]))
    options = {"workers": workers, "cache": open_cache(config), "other_top_k": other_top_k, "progress": tell}
    for line, measured in training.follow(judge, **options):
        stop_if_interrupted()
        if measured:
            recorder.stage(measured, config.relabel.rounds)
        log.append(line)
        tell(line)
    with Progress(tell, "labelling the posts and storing the run") as progress, recorder.files() as folder:
        count = write_artifacts(job, training, log, folder, progress)
        model = (folder / "model" / "model.npz").read_bytes()
        speed = posts_per_second(training.fit.classifier, study.posts.texts)
    recorder.metrics({"posts_per_second": speed, "model_mb": round(len(model) / 1e6, 3)})
    trust, label_truth = training.last.trust, training.label_truth
    tags = {
        runs.MODEL_TAG: hashlib.sha256(model).hexdigest()[:16],
        runs.JUDGE_TAG: trust and trust.reason,
        runs.LEARNER_TAG: learner_warning(config),
        runs.LABEL_TRUTH_TAG: label_truth and label_truth.description,
    }
    recorder.tags({name: text for name, text in tags.items() if text})
    tell(count)


def _tell(job: Job, line: str) -> None:
    say(f"[{job.name}] {line}")
