"""Create, fill, close and reuse MLflow runs. A run is marked FINISHED only when all of it has been stored.

A *sweep* is one `python -m experiments.run` command, and each config that it trains is a *job* with a run of
its own. A job's *key* is a hash of its settings, data and code. If a finished run already has that key, the
sweep reuses it, by tagging it as a member. So one run can belong to several sweeps.

Training corrects the posts' language labels in *stages*: none ("given"), rules on scripts ("prefilter"), a
mixture model, and then *rounds* of label flipping. Each stage's metrics are logged as one MLflow step. The
*truth* is the held-out set of posts on which a run is scored, and a `Study` holds it with the training posts.
"""

import json
import time
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag

from experiments.command import describe, is_expected, received_signals, stop_if_interrupted
from experiments.processes import clear_scratch, has_ended, is_local, scratch_folder
from experiments.records import runs
from experiments.records.sweeps import records_experiment
from experiments.run.compose import Variant
from experiments.run.inputs import SYNTHETIC, Inputs, describe_truth
from experiments.schema import flatten
from experiments.store import connect, write_shared
from tweetlang.constants import CONSTANTS
from tweetlang.evaluation.measure import Measurement
from tweetlang.evaluation.truth import Study
from tweetlang.method.results import MIXTURE
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import LLM

LONGEST_TAG = 5000  # the limit of MLflow's databases
_BY_STAGE = ("accuracy", "f1", "macro_f1")  # the metrics that are also logged under each stage's name
_RUN_FILES = ["config.yaml", "evaluations.csv", "labels.parquet", "model/model.npz"]  # needed for reuse
_STEPS = (
    "Steps in the charts: 0 given labels, 1 prefilter, 2 mixture, 3 and up the rounds. "
    "`p_*` metrics test a step against this run's own step 0, not against another run."
)


class WorkerKilled(TweetlangError):
    """The operating system killed one of a sweep's processes."""


@dataclass(frozen=True)
class Origin:
    """The sweep that a job comes from. It travels with the job to other processes and machines."""

    id: str
    tracking_uri: str
    experiment_id: str
    owner: str  # the process that started the sweep, as "HOST PID START"
    code: str  # a fingerprint of the source code and the libraries
    folder: str  # where the sweep was started

    @property
    def client(self) -> MlflowClient:
        """A client of the store. It is made on demand, because it cannot be sent to another process."""
        return connect(self.tracking_uri)


@dataclass
class Job(Variant):
    """A config of a sweep, together with the inputs that it will read."""

    number: int  # its position in the sweep
    inputs: Inputs  # the fingerprints of its data
    key: str  # equal for jobs that would give the same run


@dataclass
class Recorder:
    """Writes to one MLflow run."""

    client: MlflowClient
    run_id: str

    def tags(self, tags: Mapping[str, str]) -> None:
        """Set tags, cutting any value that is too long for MLflow."""
        self.client.log_batch(self.run_id, tags=[RunTag(key, tags[key][:LONGEST_TAG]) for key in tags])

    def params(self, values: Mapping[str, object]) -> None:
        """Log params as text."""
        self.client.log_batch(self.run_id, params=[Param(key, str(value)) for key, value in values.items()])

    def metrics(self, values: Mapping[str, float], step: int = 0) -> None:
        """Log the values, with accuracy first, because MLflow's comparison opens on the first metric."""
        keys, now = sorted(values, key=lambda key: key != "accuracy"), int(time.time() * 1000)
        self.client.log_batch(self.run_id, [Metric(key, values[key], now, step) for key in keys])

    def stage(self, measured: Measurement, rounds: int) -> None:
        """Log a stage's metrics. The main ones also go under its name, as MLflow only numbers the steps."""
        # MLflow sorts names as text, so the step is padded with zeros to the width of the last one. That
        # is the mixture model's step, `MIXTURE`, plus the number of rounds.
        values, width = measured.metrics, len(str(MIXTURE + rounds))
        name = f"{measured.step:0{width}} {measured.stage}"
        self.metrics(values, measured.step)
        self.metrics({f"{key} by stage/{name}": values[key] for key in _BY_STAGE if key in values})

    def study(self, study: Study, inputs: Inputs) -> None:
        """Record which truth the run is scored on, and what was read."""
        notes = "\n".join(f"    {line}" for line in study.notes)  # indented text is not read as Markdown
        tags = {"truth": describe_truth(study, inputs), runs.NOTE_TAG: f"{notes[:4500]}\n\n{_STEPS}"}
        self.tags(tags | ({"truth_fingerprint": study.truth.fingerprint} if study.truth else {}))

    @contextmanager
    def files(self) -> Iterator[Path]:
        """Yield a folder whose files become the run's artifacts."""
        with TemporaryDirectory(dir=scratch_folder(), ignore_cleanup_errors=True) as folder:
            yield Path(folder)
            self.client.log_artifacts(self.run_id, folder)


@contextmanager
def running(sweep: Origin, name: str, tags: dict[str, str], experiment: str = "") -> Iterator[Recorder]:
    """Start a run. It ends FINISHED if the block completes, KILLED if it is interrupted, and else FAILED.

    `experiment` is the id of an MLflow experiment, and defaults to the one that holds the sweep's jobs.
    """
    common = {runs.FORMAT_TAG: str(runs.RUN_FORMAT), runs.OWNER_TAG: sweep.owner, "sweep": sweep.id}
    common["mlflow.source.name"] = "experiments.run"
    tags = common | {key: text[:LONGEST_TAG] for key, text in tags.items()}
    client = sweep.client
    run_id = client.create_run(experiment or sweep.experiment_id, tags=tags, run_name=name).info.run_id
    try:
        yield Recorder(client, run_id)
        client.set_terminated(run_id, "FINISHED")
    except BaseException as error:
        # An interrupt may have been turned into another error by a library, so check for signals too.
        is_stopped = bool(received_signals) or not isinstance(error, Exception)
        with suppress(Exception):  # the store may be what failed; the next sweep then closes the run
            client.set_terminated(run_id, "KILLED" if is_stopped or type(error) is WorkerKilled else "FAILED")
            if not is_stopped:
                client.set_tag(run_id, "error", describe(error, to_store=True)[:LONGEST_TAG])
                if not is_expected(error):  # a chained exception from user code could hold a secret
                    client.log_text(run_id, traceback.format_exc(chain=False), "traceback.txt")
        stop_if_interrupted()
        raise


@contextmanager
def tracked(sweep: Origin, job: Job) -> Iterator[Recorder]:
    """Start a job's run, and log its posts as the run's dataset.

    The run's params are the job's config and the hyperparameters that are fixed in `tweetlang.constants`.
    """
    path = job.config.data.path or SYNTHETIC
    tags = {runs.KEY_TAG: job.key, runs.MEMBER_TAG + sweep.id: f"{job.number} {job.name}"}
    tags |= {runs.FOLDER_TAG: sweep.folder, "synthetic": str(job.config.data.path is None).lower()}
    tags |= {"data_fingerprint": job.inputs.data, "code_version": f"{version('tweetlang')}+{sweep.code}"}
    with running(sweep, job.label, tags) as recorder:
        recorder.params(flatten(job.config.stored() | {"constants": asdict(CONSTANTS)}))
        data = Dataset(Path(path).name, job.inputs.data[:8], "local", json.dumps({"uri": path}))
        write_shared(sweep.client.log_inputs, recorder.run_id, [DatasetInput(data)])
        yield recorder


def reuse_finished(sweep: Origin, key: str, number: int, name: str) -> bool:
    """Add a complete run with this key to the sweep, as the job with this number and name, if there is one.

    Returns whether there was. The run keeps its own name in MLflow, and its files.
    """
    for run in runs.search(sweep.client, f"status = 'FINISHED' AND tags.`{runs.KEY_TAG}` = '{key}'"):
        # A run is complete if its files are still there. A baseline, which only scores an existing detector,
        # has no model or labels.
        needed = ["truth.parquet"] if run.truth_fingerprint else []
        needed += [] if run.is_baseline else _RUN_FILES
        # Training may ask a judge for the languages of some posts. If that is a language model or a function
        # (`module:name`) and it left some unanswered, it might answer now, so the run is not reused.
        may_answer_more = run.metrics.get("judge_abstentions") and (run.judge == LLM or ":" in run.judge)
        if all(map(run.has, needed)) and not may_answer_more:
            run.client.set_tag(run.id, runs.MEMBER_TAG + sweep.id, f"{number} {name}")
            return True
    return False


def close_abandoned(sweep: Origin, starting: list[Job]) -> None:
    """Mark as KILLED the RUNNING runs that nothing works on. Call this only while no job is running.

    Whether another machine's process is alive is unknown, so its run is closed only if one of the jobs in
    `starting` has the same key and will replace it.
    """
    client, keys, unfinished = sweep.client, {job.key for job in starting}, "status = 'RUNNING'"
    for run in runs.search(client, unfinished) + runs.search(client, unfinished, records_experiment()):
        owner, key = run.tags[runs.OWNER_TAG], run.tags.get(runs.KEY_TAG)  # a sweep's record has no key
        is_own_job = key and owner == sweep.owner  # none of this sweep's jobs is running now
        is_abandoned = is_own_job or (has_ended(owner) if is_local(owner) else key in keys)
        # Read the status again, because the run's process may have ended normally just now.
        if is_abandoned and client.get_run(run.id).info.status == "RUNNING":
            client.set_terminated(run.id, "KILLED")
    clear_scratch()
