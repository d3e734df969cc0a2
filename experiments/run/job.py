"""Run one job of a sweep: train a model on one config, and store it with its metrics and files in MLflow.

A *sweep* is one `python -m experiments.run` command, and has a *job* for each config. Training corrects the
posts' noisy language labels in *stages*, and measures a classifier after each. The last stages are *rounds*,
which flip the `top_k` labels that the model disagrees with most. A round may ask a *judge* (a field, function
or language model) about doubtful posts.

The *truth* is the held-out set of posts whose languages are known, and a *study* holds it together with the
training posts. docs/sweeps.md describes every file and metric that is stored.
"""

import hashlib
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec
import polars as pl
from omegaconf import OmegaConf

from experiments.command import describe, say, stop_if_interrupted
from experiments.pin.card import PROFILE, TRAINING
from experiments.pin.provenance import describe_training
from experiments.records import runs
from experiments.run.inert import learner_warning
from experiments.run.inputs import SYNTHETIC, describe_truth, judge_of, load_study, open_cache, whole_corpus
from experiments.run.mlflow_run import Job, Origin, Recorder, tracked
from experiments.run.round_page import round_page
from experiments.schema import CONFIG_FORMAT
from tweetlang.classifier import Classifier
from tweetlang.evaluation import measure, stats
from tweetlang.evaluation.outcome import count_to_quote
from tweetlang.evaluation.profile import training_profile
from tweetlang.evaluation.stream_labels import label_stream
from tweetlang.evaluation.training_run import TrainingRun
from tweetlang.output.tables import write_parts, write_table
from tweetlang.runtime.progress import Progress

TIMED_POSTS = 20_000  # the most posts on which the model's speed is measured

Log = list[str | None]  # the lines of log.txt, where None is left out

# The names of the tables that people read in MLflow's preview start with one of these.
_READ_BY_PEOPLE = ("disagreements/", "worst_errors", "per_language", "accuracy_by_language")


def run_job(sweep: Origin, job: Job, workers: int, other_top_k: Sequence[int] = ()) -> bool:
    """Run a job, and return whether it finished. A failure is reported, so that the other jobs can go on.

    `workers` is the number of cores for training. `other_top_k` holds the `relabel.top_k` of later jobs that
    differ from this one in nothing else. Their models can be trained in the same passes over the data.
    """

    def tell(line: str) -> None:
        say(f"[{job.name}] {line}")

    try:
        with tracked(sweep, job) as recorder:
            training, log = _train(job, recorder, tell, workers=workers, other_top_k=other_top_k)
            with Progress(tell, "labelling the posts and storing the run") as progress:
                summary = _store(job, training, log, recorder, progress)
        tell(summary)
    except Exception as error:
        tell(f"FAILED: {describe(error)}")
        return False
    return True


def _train(job: Job, recorder: Recorder, tell: Callable[[str], None], **how: Any) -> tuple[TrainingRun, Log]:
    """Run the stages, and log the metrics of each as it ends. `how` goes to the training pipeline."""
    config, study = job.config, load_study(job.config, job.inputs)
    recorder.study(study, job.inputs)
    training, log = TrainingRun(study, config.settings()), [*study.notes, learner_warning(config)]
    stages = training.follow(judge_of(config, job.inputs), cache=open_cache(config), progress=tell, **how)
    for line, measured in stages:
        stop_if_interrupted()
        if measured:
            recorder.stage(measured, config.relabel.rounds)
        log.append(line)
        tell(line)
    return training, log


def _store(job: Job, training: TrainingRun, log: Log, recorder: Recorder, progress: Progress) -> str:
    """Store the run's files and its last metrics and tags. Return a sentence that counts the labels."""
    # `trust` is the result of testing the judge's reliability, and `label_truth` holds the known answers on
    # which the corrected labels were scored. Either may be None.
    classifier, trust, label_truth = training.fit.classifier, training.last.trust, training.label_truth
    with recorder.files() as folder, ThreadPoolExecutor(1) as background:
        (folder / "model").mkdir()
        saving = background.submit(classifier.save, folder / "model")  # zlib releases the GIL
        summary = _write_labels(job, training, folder / "labels.parquet", progress)
        (folder / "log.txt").write_text("\n".join(filter(None, [*log, summary])) + "\n", "utf-8")
        _write_reports(job, training, folder)
        saving.result()
        model = (folder / "model" / "model.npz").read_bytes()
    speed = posts_per_second(classifier, training.study.posts.texts)
    recorder.metrics({"posts_per_second": speed, "model_mb": round(len(model) / 1e6, 3)})
    # The tags say whether the judge's answers were trusted, whether the settings forced another learner, and
    # what the corrected labels were scored against. A tag that does not apply is None, and is left out.
    tags = {runs.JUDGE_TAG: trust and trust.reason, runs.LEARNER_TAG: learner_warning(job.config)}
    tags[runs.LABEL_TRUTH_TAG] = label_truth and label_truth.description
    tags[runs.MODEL_TAG] = hashlib.sha256(model).hexdigest()[:16]
    recorder.tags({name: text for name, text in tags.items() if text})
    return summary


def _write_reports(job: Job, training: TrainingRun, folder: Path) -> None:
    """Write the config, the facts for a later model card, and the tables, pages and plots."""
    from experiments.plots import draw_plots  # only now, so that Matplotlib adds nothing to the peak memory

    study, config = training.study, job.config
    OmegaConf.save({"format": CONFIG_FORMAT, **config.stored()}, folder / "config.yaml")
    # These two summarise the model's scores and its training data, in case it is promoted to production.
    (folder / PROFILE).write_bytes(msgspec.json.encode(training_profile(study, training.fit.classifier)))
    (folder / TRAINING).write_bytes(msgspec.json.encode(describe_training(config.data.path, study.posts)))
    tables = _stage_tables(training) | truth_tables(training.predictions())
    write_tables(tables, folder)
    for number, table in training.disagreements.items():
        page = round_page(number, table, config.target)
        (folder / f"disagreements/round_{number:02}.html").write_text(page, "utf-8")
    data = f"{len(study.posts):,} posts" if config.data.path else SYNTHETIC
    draw_plots(tables, f"{job.name}, {data}. Truth: {describe_truth(study, job.inputs)}.", folder / "plots")


def _write_labels(job: Job, training: TrainingRun, path: Path, progress: Progress) -> str:
    """Write every post's label, and return a sentence that counts the labels.

    If training used only a sample of a large corpus, the whole corpus is read again and labelled in parts.
    """
    parts = whole_corpus(job.config, job.inputs, progress)
    write_parts(label_stream(training, parts) if parts else [training.labels()], path)
    with path.open("rb") as file:
        counted = pl.scan_parquet(file).select("label", "language", "predicted")
        labels = counted.cast({pl.String: pl.Categorical}).collect(engine="streaming")
    return count_to_quote(labels, job.config.target)


def write_tables(tables: dict[str, pl.DataFrame], folder: Path) -> None:
    """Write tables by their file names. Those that people read in MLflow's preview are rounded.

    A spreadsheet runs a CSV cell that starts with a sign such as = or @ as a formula. `write_table` prevents
    that by adding an apostrophe, which would show in the preview. So in those tables, such a text gets an
    invisible no-break space in front instead.
    """
    for name, table in tables.items():
        if name.startswith(_READ_BY_PEOPLE):
            guarded = pl.selectors.by_name("text", require_all=False).str.replace(r"^[-=+@\t\r]", "\u00a0$0")
            table = table.with_columns(pl.selectors.float().round(4), guarded)
        write_table(table, folder / name)


def truth_tables(predictions: pl.DataFrame | None) -> dict[str, pl.DataFrame]:
    """Return the tables that score the answers for the truth posts, if any, by their file names."""
    if predictions is None:
        return {}
    tables = {"truth.parquet": predictions, "worst_errors.csv": measure.worst_errors(predictions)}
    tables["accuracy_by_language.csv"] = measure.accuracy_by_language(predictions)
    if predictions["probability"].count():
        tables["reliability.csv"] = measure.reliability(predictions)
    if "is_target" not in predictions.columns:  # the model names every language
        tables["per_language.csv"] = measure.per_language(predictions["lang"], predictions["predicted"])
        tables["confusion.csv"] = measure.confusion_counts(predictions)
    return tables


def posts_per_second(classifier: Classifier, texts: pl.Series) -> float:
    """Time the classifier on one core, in CPU time. The best of three tries leaves out the warm-up."""
    classifier, sample, seconds = classifier.using(workers=1), texts.head(TIMED_POSTS).to_list(), []
    for _ in range(3):
        start = time.thread_time()
        classifier.detect(sample)
        seconds.append(time.thread_time() - start)
    return round(len(sample) / max(min(seconds), 1e-6))


def _stage_tables(training: TrainingRun) -> dict[str, pl.DataFrame]:
    """Return the tables that describe the stages, by their file names.

    A stage trains several models, called *shuffles*, on different random orders or folds of the posts.

    - shuffles.csv has the metrics of each such model, and summary.csv their distribution within each stage.
    - evaluations.csv has the metrics of each stage.
    - disagreements/ has a table for each round, of the posts whose labels it questioned.
    - mixture.csv counts the posts by the label that they came with and the language that was inferred.
    """
    shuffles, summaries = [], []
    for each in training.measurements:
        where = {"step": each.step, "stage": each.stage}
        shuffles += [where | row for row in each.shuffles.to_dicts()]
        for column in each.shuffles.drop("shuffle"):
            summaries.append(where | {"metric": column.name} | stats.six_number_summary(column))
    tables = {f"disagreements/round_{number:02}.csv": each for number, each in training.disagreements.items()}
    tables["shuffles.csv"] = pl.DataFrame(shuffles, infer_schema_length=None)
    tables["summary.csv"] = pl.DataFrame(summaries, infer_schema_length=None)
    tables["evaluations.csv"] = training.evaluations()
    return tables | ({"mixture.csv": training.last.mixture.table} if training.last.mixture else {})
