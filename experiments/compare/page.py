"""A sweep's page in MLflow: the MLflow run whose note holds the result, and whose artifact is the report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from experiments.compare.note import as_note
from experiments.compare.report import render
from experiments.compare.summary import Summary, summarise
from experiments.mlflow_internals import NOTE_TAG, artifact_page, run_page, table_page
from experiments.records import MEMBER_TAG, REPORT_ARTIFACT, Sweep
from experiments.records.sweeps import records_experiment
from experiments.store import environment, open_experiment

if TYPE_CHECKING:
    from mlflow import MlflowClient

STAND_IN_TAG = "tweetlang.page_of"  # marks the page of a sweep of format 1, which has no record


def sweep_page(client: MlflowClient, sweep: Sweep) -> str:
    """The page's address within MLflow's UI. A page that its sweep did not fill is filled now."""
    page = client.get_run(sweep.record or _stand_in(client, sweep))
    if sweep.status != "finished" or NOTE_TAG not in page.data.tags:
        summary = summarise(sweep.runs, [sweep])
        client.log_text(page.info.run_id, render(summary), REPORT_ARTIFACT)
        client.set_tag(page.info.run_id, NOTE_TAG, _note(client, sweep, summary, page.info.run_id))
    return run_page(page.info.experiment_id, page.info.run_id)


def fill_page(client: MlflowClient, sweep: Sweep, summary: Summary) -> None:
    assert sweep.record is not None
    sweep.store_report(render(summary), _note(client, sweep, summary, sweep.record))


def _note(client: MlflowClient, sweep: Sweep, summary: Summary, page: str) -> str:
    experiment, own = (client.get_run(each).info.experiment_id for each in (sweep.runs[0].id, page))
    table = table_page(experiment, f"tags.`{MEMBER_TAG}{sweep.id}` != ''")
    links = f"[The whole report]({artifact_page(own, page, REPORT_ARTIFACT)}) · [The runs and their charts]({table})"
    return as_note(summary, lambda run: run_page(experiment, run.id), links)


def _stand_in(client: MlflowClient, sweep: Sweep) -> str:
    with environment({"MLFLOW_EXPERIMENT_NAME": records_experiment()}):
        experiment = open_experiment(client)
    if made := client.search_runs([experiment], f"tags.`{STAND_IN_TAG}` = '{sweep.id}'"):
        return made[0].info.run_id
    run_id = client.create_run(
        experiment, tags={STAND_IN_TAG: sweep.id}, run_name=f"Sweep {sweep.id}"
    ).info.run_id
    client.set_terminated(run_id)
    return run_id
