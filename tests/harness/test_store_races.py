"""Two processes may add the same row to MLflow's store at once. Here the rival always gets in first."""

from contextlib import contextmanager

import pytest
from sqlalchemy import event
from sqlalchemy.orm import Session

from experiments.compare.page import publish
from experiments.pin import registry
from experiments.pin.place import Place
from experiments.records import find_sweep
from experiments.records.sweeps import WINNER_TAG
from experiments.run.compose import plan_sweep
from experiments.run.inputs import identify
from experiments.run.mlflow_run import Job, Origin, close_abandoned, tracked
from experiments.store import open_experiment

pytestmark = pytest.mark.slow


@contextmanager
def overtaken(table, rival):
    """Call `rival` after MLflow has looked for a row of this table, and just before it inserts one."""
    waiting = [rival]

    def overtake(session, *_):
        if waiting and any(row.__tablename__ == table for row in session.new):
            waiting.pop()()

    event.listen(Session, "before_flush", overtake)
    try:
        yield
    finally:
        event.remove(Session, "before_flush", overtake)
    assert not waiting


def test_two_jobs_log_the_same_new_dataset(swept, store):
    client = store(swept)
    [variant] = plan_sweep(["data.demo_size=300"], multirun=False).variants
    job = Job(**vars(variant), number=0, inputs=identify(variant.config), key="key")
    sweep = Origin("sweep", client.tracking_uri, open_experiment(client), "host 1 1", "code", str(swept))
    ids = []

    def start_job():
        with tracked(sweep, job) as recorder:
            ids.append(recorder.run_id)

    with overtaken("datasets", start_job):
        start_job()
    runs = list(map(client.get_run, ids))
    assert [(run.info.status, len(run.inputs.dataset_inputs)) for run in runs] == [("FINISHED", 1)] * 2


def test_a_sweep_and_the_ui_publish_the_same_result(swept, store):
    client = store(swept)
    sweep = find_sweep(client)
    winner = sweep.record.tags[WINNER_TAG]
    client.delete_tag(sweep.record.id, WINNER_TAG)
    with overtaken("tags", lambda: client.set_tag(sweep.record.id, WINNER_TAG, winner)):
        publish(client, sweep)
    assert find_sweep(client).record.tags[WINNER_TAG] == winner


def test_two_first_pins_set_the_alias(swept, store):
    client, place = store(swept), Place()
    client.create_registered_model(place.model)
    first, second = (str(client.create_model_version(place.model, str(swept)).version) for _ in range(2))
    with overtaken("registered_model_aliases", lambda: registry.set_alias(client, place, first)):
        registry.set_alias(client, place, second)
    assert str(registry.aliased(client, place).version) == second


def test_two_sweeps_restore_the_same_deleted_experiment(swept, store, monkeypatch):
    client = store(swept)
    client.delete_experiment(experiment := open_experiment(client))
    restore = client.restore_experiment
    monkeypatch.setattr(client, "restore_experiment", lambda each: [restore(each), restore(each)])
    assert open_experiment(client) == experiment
    assert client.get_experiment(experiment).lifecycle_stage == "active"


def test_a_run_that_finishes_while_another_sweep_looks_for_abandoned_ones_stays_finished(
    swept, store, monkeypatch
):
    client = store(swept)
    run = find_sweep(client).runs[0]
    client.update_run(run.id, "RUNNING")

    def finishes_and_ends(_):
        client.set_terminated(run.id, "FINISHED")
        return True

    monkeypatch.setattr("experiments.run.mlflow_run.has_ended", finishes_and_ends)
    close_abandoned(Origin("other", client.tracking_uri, "1", "host 1 1", "code", str(swept)), [])
    assert client.get_run(run.id).info.status == "FINISHED"
