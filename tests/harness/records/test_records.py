import os
import signal
import tarfile
from pathlib import Path

import pytest
from forks import after, begin, forked

from experiments.compare.page import REPORT
from experiments.records import MissingArtifact, find_run, find_sweep, latest_runs
from experiments.records.sweeps import all_sweeps, last_sweep
from tweetlang.runtime.errors import TweetlangError

pytestmark = pytest.mark.slow


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_sweep_has_a_record_apart_from_its_runs(swept, swept_original, sweep_arguments, store):
    client = store(swept)
    sweep = last_sweep(client)
    assert (sweep.status, sweep.folder, sweep.is_from_here) == ("finished", str(swept_original), True)
    shared = dict(each.split("=") for each in sweep_arguments[1:])
    assert all(job == shared | {"relabel.top_k": job["relabel.top_k"]} for job in sweep.jobs.values())
    assert [run.choices["relabel.top_k"] for run in sweep.runs] == ["50", "100", "200"]
    assert REPORT in [each.path for each in client.list_artifacts(sweep.record.id)]
    in_table = client.search_runs([client.get_experiment_by_name("tweetlang").experiment_id])
    assert {each.info.run_id for each in in_table} == {run.id for run in sweep.runs}


def test_a_later_sweep_leaves_a_finished_one_as_it_was(swept, sweep_arguments, store):
    def as_stored():
        reports = sorted(swept.glob(f"mlruns/*/*/artifacts/{REPORT}"))
        names = [client.get_run(run.id).info.run_name for run in first.runs]
        return names, [path.read_bytes() for path in reports if path.parts[-3] in holders]

    client = store(swept)
    first = last_sweep(client)
    holders = [first.record.id, *(run.id for run in first.runs)]
    before = as_stored()
    forked("run", *sweep_arguments, "relabel.top_k=100", "relabel.rounds=3,1", cwd=swept, check=True)
    assert as_stored() == before and len(before[1]) == 4
    assert [run.name for run in find_sweep(client, first.id).runs] == before[0]
    assert find_run(client, "top_k=100").id == find_run(client, "rounds=3").id == first.runs[1].id
    assert find_run(client, first.runs[1].id).name == "top_k=100"


def test_a_name_that_different_runs_share_is_refused(swept, sweep_arguments, store):
    client = store(swept)
    english = find_run(client, "top_k=100")
    forked("run", *sweep_arguments, "relabel.top_k=0,100", "target=es", "mixture=none", cwd=swept, check=True)
    spanish = latest_runs(client)[1]
    with pytest.raises(TweetlangError, match=f"{spanish.id[:8]} .target es, the latest.*{english.id[:8]}"):
        find_run(client, "top_k=100")
    assert find_run(client, "top_k=100", latest_wins=True) == spanish
    assert find_run(client, "top_k=50").target == "en"


def test_a_run_without_its_posts_is_made_again(swept, sweep_arguments, store):
    client = store(swept)
    old = latest_runs(client)
    old[0].download("labels.parquet").unlink()
    old[1].download("truth.parquet").unlink()
    with pytest.raises(MissingArtifact, match=r"truth\.parquet"):
        old[1].table("truth.parquet")
    assert "Skipping 1 of 3" in forked("run", *sweep_arguments, cwd=swept, check=True).stderr
    assert find_run(client, "top_k=100") == latest_runs(client)[1] != old[1]


def test_a_refused_sweep_is_the_last_until_another_starts(swept, sweep_arguments, store):
    causes = {
        "target=sw": "Swahili",
        "relabel.topk=5": "There is no key",
        "--multirn": "options",
        "data.path=absent.csv": "absent.csv",
    }
    for argument, cause in causes.items():
        assert forked("run", *sweep_arguments, "mixture=none", argument, cwd=swept).returncode
        refused = last_sweep(store(swept))
        assert (refused.status, refused.runs) == ("refused", [])
        assert cause in refused.cause and refused.command.endswith(argument)
    forked("run", *sweep_arguments, cwd=swept, check=True)
    assert last_sweep(store(swept)).status == "finished"
    assert not list(swept.glob(".tweetlang/attempts/*/*"))


def test_looking_at_a_config_is_no_sweep(swept, store):
    assert forked("run", "--cfg", "relabel.topk=5", cwd=swept).returncode == 1
    assert [each.status for each in all_sweeps(store(swept))] == ["finished"]


def test_a_sweep_killed_before_it_reached_the_store_is_known(swept, store):
    begin(swept, module="run", before=(after, "experiments.run.compose.plan_sweep", die)).wait()
    assert last_sweep(store(swept)).status == "killed"


def test_a_killed_job_leaves_no_posts_in_tmpdir_and_the_next_sweep_clears_up(swept, sweep_arguments):
    kill = (after, "experiments.plots.draw_plots", die)
    done = begin(swept, *sweep_arguments, "rerun=true", module="run", before=kill).wait()
    assert done.returncode == -signal.SIGKILL and list(swept.glob(".tweetlang/scratch/*/*/labels.parquet"))
    assert {path.suffix for path in swept.parent.iterdir() if path != swept} == {".out", ".err"}
    forked("run", *sweep_arguments, cwd=swept, check=True)
    assert not list(swept.glob(".tweetlang/scratch/*"))


def test_a_sweep_of_format_1_is_pieced_together(tmp_path, store):
    with tarfile.open(Path(__file__).parents[2] / "fixtures" / "release-0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    sweep = last_sweep(store(tmp_path))
    assert (sweep.status, sweep.record, sweep.is_from_here) == ("finished", None, True)
    [key] = sweep.jobs[0]
    assert [run.choices[key] for run in sweep.runs] == [run.params[key] for run in sweep.runs]
