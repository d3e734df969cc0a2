import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from forks import begin, forked, obey_permissions, refused, succeeds

from experiments.records import latest_runs
from experiments.records.runs import search
from experiments.records.sweeps import all_sweeps, last_sweep
from experiments.store import open_experiment, open_store
from tweetlang import TweetlangError

pytestmark = pytest.mark.slow

SMALL = ["data.demo_size=600", "mixture=none", "train.shuffles=2", "relabel.rounds=1"]
# This judge holds its job up for as long as the file `hold` exists, so a signal cannot come too late.
WAITING_JUDGE = """
import os, time

def ask(texts):
    os.write(2, b"The judge waits\\n")
    while os.path.exists("hold"):
        time.sleep(0.05)
    return ["en" if text.isascii() else "und" for text in texts]
"""


def statuses(client):
    return sorted((run.info.run_name, run.info.status) for run in search(client))


def wait_for_line(process, start):
    assert any(line.startswith(start) for line in process.stdout)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def have_ended(processes):
    try:
        return all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in processes)
    except psutil.NoSuchProcess:
        return False


def assert_refused(done, cause):
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    assert re.search(cause, done.stderr), done.stderr


@pytest.mark.parametrize(
    ("number", "launcher"),
    [
        (signal.SIGINT, "basic"),
        (signal.SIGKILL, "basic"),
        (signal.SIGKILL, "joblib"),
    ],
)
def test_the_same_command_finishes_a_stopped_sweep(start, swept, store, number, launcher):
    (swept / "slow.py").write_text(WAITING_JUDGE)
    (swept / "hold").touch()
    sweep = ["-m", *SMALL, "train.bits=12", "relabel.judge=model,slow.py:ask"]
    parallel = launcher == "joblib"
    two_workers = ["hydra.launcher.n_jobs=2"] if parallel else []  # even on one core
    process = start("run", *sweep, f"hydra/launcher={launcher}", *two_workers, cwd=swept)
    wait_for_line(process, "The judge waits")
    workers = psutil.Process(process.pid).children(recursive=True)
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    output = process.stdout.read()
    assert process.wait() == (-number if number == signal.SIGKILL else 128 + number)
    assert (workers or not parallel) and "Traceback" not in output
    wait_until(lambda: have_ended(workers))

    client = store(swept)
    stopped = last_sweep(client)
    assert (stopped.status, len(stopped.jobs)) == ("killed", 2) and len(stopped.runs) < 2
    if number != signal.SIGKILL:
        assert ("judge=slow.py:ask", "KILLED") in statuses(client)
    (swept / "hold").unlink()
    done = forked("run", *sweep, cwd=swept, check=True)
    assert parallel or "Skipping 1 of 2" in done.stderr
    ours = [status for name, status in statuses(client) if name.startswith("judge")]
    assert set(ours) == {"FINISHED", "KILLED"} and ours.count("FINISHED") == 2
    assert [each.status for each in all_sweeps(client)] == ["finished", "killed", "finished"]


def die_once_a_learner_has_started():
    popen = subprocess.Popen

    def start_and_die(line, **options):
        process = popen(line, **options)
        if "vw" in str(line):
            Path("learner.pid").write_text(str(process.pid))
            os.kill(os.getpid(), signal.SIGKILL)
        return process

    subprocess.Popen = start_and_die


def test_vowpal_wabbit_ends_when_its_sweep_is_killed(swept):
    done = begin(swept, *SMALL, module="run", before=(die_once_a_learner_has_started,)).wait()
    assert done.returncode == -signal.SIGKILL
    with suppress(psutil.NoSuchProcess):
        learner = psutil.Process(int((swept / "learner.pid").read_text()))
        wait_until(lambda: have_ended([learner]))


def test_two_sweeps_succeed_together_where_a_kill_cut_the_stores_creation(tmp_path, store):
    (folder := tmp_path / "project").mkdir()
    (folder / ".tweetlang").mkdir()
    (folder / ".tweetlang" / "mlflow.db").write_bytes(b"SQLite format 3, cut short")
    sweeps = [begin(folder, "-m", *SMALL, f"seed={seeds}", module="run") for seeds in ("1,2", "3,4")]
    codes, outputs = zip(*(sweep.finish() for sweep in sweeps), strict=True)
    assert codes == (0, 0), outputs
    assert "seed=3" not in outputs[0] and "seed=1" not in outputs[1]
    assert statuses(store(folder))[-4:] == [(f"seed={seed}", "FINISHED") for seed in range(1, 5)]


def test_a_new_store_holds_no_path_of_the_folder_that_made_the_cached_one(tmp_path, monkeypatch, store):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in ("earlier", "later"):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        assert open_experiment(open_store()) == "1"
    assert b"/earlier" not in (tmp_path / "later" / "mlflow.db").read_bytes()


def test_a_failing_config_is_reported_at_once_and_the_others_are_compared(swept, store):
    done = forked("run", "-m", *SMALL, "target=sw,en,es", cwd=swept)
    assert_refused(done, "1 of 3 jobs failed: target=sw")
    assert done.stderr.index("[target=sw] FAILED: No post is labelled") < done.stderr.index(
        "[target=en] given"
    )
    assert "[target=es] Truth is" in done.stderr
    assert "target=en" in done.stdout and "target=es" in done.stdout
    [failed] = search(store(swept), "attributes.status = 'FAILED'")
    assert "Swahili" in failed.tags["error"]
    sweep = last_sweep(store(swept))
    assert (sweep.status, len(sweep.runs)) == ("finished", 2)
    assert sweep.failed == [("target=sw", failed.tags["error"])]


def test_a_damaged_cache_is_recomputed(swept, sweep_arguments, results):
    expected = results(swept)["top_k=50"]
    entries = sorted(swept.glob(".tweetlang/cache/*.npz"))
    for number, entry in enumerate(entries):
        whole = entry.read_bytes()
        middle = len(whole) // 2
        entry.write_bytes(whole[:middle] + (b"" if number % 2 else b"damage" + whole[middle + 6 :]))
    forked("run", *sweep_arguments, "relabel.top_k=50", "rerun=true", cwd=swept, check=True)
    assert len(entries) > 2 and list(results(swept).values()) == [expected]


def test_a_deleted_experiment_is_restored(swept, sweep_arguments, store):
    client = store(swept)
    before = statuses(client)
    client.delete_experiment(client.get_experiment_by_name("tweetlang").experiment_id)
    done = forked("run", *sweep_arguments, cwd=swept, check=True)
    assert "restored" in done.stderr and statuses(client) == before


def test_an_unreachable_server_gets_one_line(tmp_path):
    (folder := tmp_path / "empty").mkdir()
    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        uri = f"http://me:secret@127.0.0.1:{never_listening.getsockname()[1]}"
        done = forked("run", *SMALL, cwd=folder, env={"MLFLOW_TRACKING_URI": uri})
    assert_refused(done, r"\Aerror: .*MLFLOW_TRACKING_URI.*Connection refused.*\n\Z")
    assert "secret" not in done.stderr and not list(folder.iterdir())


@pytest.mark.parametrize("has_store", [False, True])
def test_a_read_only_folder_gets_one_line(swept, has_store):
    folder = swept if has_store else swept.with_name("empty")
    folder.mkdir(exist_ok=True)
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    done = begin(folder, *SMALL, module="run", before=(obey_permissions,)).wait()
    subprocess.run(["chmod", "-R", "u+w", folder], check=True)
    assert_refused(done, r"\Aerror: .*(readonly|Permission denied).*\n\Z")


def test_a_full_disk_loses_nothing(command, swept, tmp_path, store):
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*own_mounts, "true"]).returncode:
        pytest.skip("cannot mount a small file system")
    (tmp_path / "disk").mkdir()
    nearly_full = """
        mount -t tmpfs -o size=64m tmpfs disk && cp -r project disk && cd disk/project || exit 9
        head -c 100k /dev/zero > ../room; cat /dev/zero > ../filler 2> /dev/null; rm ../room
        "$@"; code=$?; cp -r . ../../rescued; exit $code
    """
    done = command("run", *SMALL, cwd=tmp_path, prefix=[*own_mounts, "sh", "-c", nearly_full, "sh"])
    assert_refused(done, "No space left|disk is full")
    client = store(tmp_path / "rescued")
    assert ("mixture=none shuffles=2 rounds=1", "FINISHED") not in statuses(client)

    forked("run", *SMALL, cwd=tmp_path / "rescued", check=True)
    found = [status for _, status in statuses(client)]
    assert found.count("FINISHED") == 4 and "RUNNING" not in found


def test_a_copied_or_moved_folder_keeps_to_itself(swept, tmp_path, store):
    client = store(swept)
    run = latest_runs(client)[0]
    model = client.create_logged_model(client.get_run(run.id).info.experiment_id, "model")
    client.log_model_artifact(model.model_id, str(run.download("config.yaml")))
    client.create_registered_model("kept")
    client.create_model_version("kept", model.model_uri)

    copy = shutil.copytree(swept, tmp_path / "copy 100%20? #é")
    originals = set(swept.rglob("*"))
    forked("run", *SMALL, cwd=copy, check=True)
    assert set(swept.rglob("*")) == originals

    shutil.rmtree(swept)
    moved = copy.rename(tmp_path / "moved")
    client = store(moved)
    assert [len(client.list_artifacts(each.info.run_id, "model")) for each in search(client)] == [3] * 4
    location = client.get_logged_model(model.model_id).artifact_location
    assert location == next(moved.glob("mlruns/*/models/*/artifacts/config.yaml")).parent.as_uri()
    assert client.get_model_version_download_uri("kept", "1").startswith(moved.as_uri())
    assert {path.name for path in tmp_path.iterdir() if path.is_dir()} == {"moved"}


def test_long_overrides_are_stored_or_refused_and_the_store_stays_readable(tmp_path):
    def chars(count):
        return f"prefilter.chars='{''.join(map(chr, range(0x4E00, 0x4E00 + count)))}'"

    succeeds(tmp_path, *SMALL, chars(900), module="run")
    assert "exceed 5,000 characters" in refused(tmp_path, *SMALL, chars(5001), module="run")
    succeeds(tmp_path, "--list", module="compare")


def test_a_tracking_uri_that_is_no_database_is_named_in_the_error(tmp_path, monkeypatch):
    (tmp_path / "bad.db").write_text("This is not a database. " * 10)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'bad.db'}")
    with pytest.raises(TweetlangError, match=r"Cannot use MLFLOW_TRACKING_URI=.*bad\.db"):
        open_store()
