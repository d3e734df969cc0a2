"""A sweep's page in MLflow: result.md, an artifact of the sweep's own MLflow run, beside its report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from experiments import mlflow_internals as pages
from experiments.compare.markdown import as_markdown, plain
from experiments.compare.report import render
from experiments.compare.summary import Summary, summarise
from experiments.compare.wording import verdict
from experiments.records import MEMBER_TAG, REPORT_ARTIFACT, Sweep
from experiments.records.sweeps import records_experiment
from experiments.store import open_experiment

if TYPE_CHECKING:
    from mlflow import MlflowClient

RESULT_ARTIFACT = "result.md"
STAND_IN_TAG = "tweetlang.page_of"  # marks the page of a sweep of format 1, which has no record


def sweep_page(client: MlflowClient, sweep: Sweep) -> str:
    """The page's address within MLflow's UI. A page that its sweep did not fill is filled now."""
    holder = client.get_run(sweep.record or _stand_in(client, sweep)).info
    files = [each.path for each in client.list_artifacts(holder.run_id)]
    if sweep.status != "finished" or RESULT_ARTIFACT not in files:
        summary = summarise(sweep.runs, [sweep])
        client.log_text(holder.run_id, render(summary), REPORT_ARTIFACT)
        write_page(client, sweep, summary, holder.run_id)
    return pages.artifact_page(holder.experiment_id, holder.run_id, RESULT_ARTIFACT)


def write_page(client: MlflowClient, sweep: Sweep, summary: Summary, holder: str) -> None:
    experiment = client.get_run(sweep.runs[0].id).info.experiment_id
    members = f"tags.`{MEMBER_TAG}{sweep.id}` != ''"
    links = {
        "The runs side by side": pages.side_by_side_page(experiment, [run.id for run in sweep.runs]),
        "MLflow’s table": pages.table_page(experiment, members),
    }
    result = as_markdown(summary, lambda run: pages.metrics_page(experiment, run.id), links)
    client.log_text(holder, result, RESULT_ARTIFACT)
    note = f"{plain(verdict(summary.sections[0].board))} The ranking is {RESULT_ARTIFACT}, under Artifacts."
    client.set_tag(holder, pages.NOTE_TAG, note)


def _stand_in(client: MlflowClient, sweep: Sweep) -> str:
    experiment = open_experiment(client, records_experiment())
    if made := client.search_runs([experiment], f"tags.`{STAND_IN_TAG}` = '{sweep.id}'"):
        return made[0].info.run_id
    made_now = client.create_run(experiment, tags={STAND_IN_TAG: sweep.id}, run_name=f"Sweep {sweep.id}")
    client.set_terminated(made_now.info.run_id)
    return made_now.info.run_id
