import shutil

import pytest
from forks import succeeds
from mlflow_cli import artifacts, mlflow, run_ids

from experiments.relocation import follow_move

pytestmark = pytest.mark.slow


def test_gc_in_a_copy_collects_the_copys_files_and_leaves_the_originals(swept):
    follow_move(swept / "mlflow.db")
    before_copying, after_copying, kept = runs = run_ids(swept)
    mlflow(swept, f"runs delete --run-id {before_copying}")
    copy = shutil.copytree(swept, swept.with_name("copy"))
    mlflow(copy, f"runs delete --run-id {after_copying}", "gc")
    assert (run_ids(swept), run_ids(copy)) == (runs, [kept])

    mlflow(swept, f"runs restore --run-id {before_copying}")
    succeeds(swept, before_copying)


def test_what_gc_misses_from_another_folder_goes_at_the_next_command(swept):
    follow_move(swept / "mlflow.db")
    collected, *kept = run_ids(swept)
    mlflow(swept, f"runs delete --run-id {collected}", "gc", cwd=swept.parent)
    follow_move(swept / "mlflow.db")
    assert run_ids(swept) == kept


def test_a_copy_whose_store_is_named_in_the_environment_reads_its_own_files(swept):
    follow_move(swept / "mlflow.db")
    copy, run = shutil.copytree(swept, swept.with_name("copy")), run_ids(swept)[0]
    shutil.rmtree(artifacts(swept, run))
    succeeds(copy, run, env={"MLFLOW_TRACKING_URI": "sqlite:///mlflow.db"})
    assert not list(swept.glob("mlruns/**/MLmodel"))
