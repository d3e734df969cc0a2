import socket
import tarfile
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest
from forks import forked
from playwright.sync_api import expect

from experiments.compare.leaderboard import rank
from experiments.compare.metrics import percent
from experiments.compare.page import sweep_page
from experiments.compare.winner import against_best
from experiments.records.sweeps import last_sweep
from experiments.ui import _listens

pytestmark = pytest.mark.slow


def test_without_runs_it_says_how_to_get_some(tmp_path):
    (folder := tmp_path / "empty").mkdir()
    done = forked("ui", cwd=folder)
    assert done.returncode == 1 and "experiments.run" in done.stderr and not list(folder.iterdir())


def test_another_program_on_the_port_is_not_taken_for_the_ui():
    with socket.create_server(("127.0.0.1", 0)) as other, psutil.Popen(["cat"], stdin=PIPE) as server:
        assert not _listens(server, other.getsockname()[1])


def test_a_sweep_of_the_first_release_gets_a_page_once(tmp_path, store):
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / "release-0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    client = store(tmp_path)
    sweep = last_sweep(client)
    assert sweep_page(client, sweep) == sweep_page(client, last_sweep(client))
    (page,) = tmp_path.glob("mlruns/*/*/artifacts/result.md")
    assert all(run.id in page.read_text("utf-8") for run in sweep.runs)


def test_a_run_that_was_deleted_leaves_the_page_and_comes_back_when_it_is_restored(swept, store):
    client, (result,) = store(swept), swept.glob("mlruns/*/*/artifacts/result.md")
    for run in last_sweep(client).runs[:2]:  # Runs with the same model share a row, which names only one.
        for change, is_shown in [(client.delete_run, False), (client.restore_run, True)]:
            change(run.id)
            sweep_page(client, last_sweep(client))
            assert (run.id in result.read_text("utf-8")) == is_shown


def test_the_link_shows_the_result_on_a_laptop_also_after_reload_and_back(browser, start, swept, store):
    (board,) = rank(last_sweep(store(swept)).runs)
    ui = start("ui", "--port", 0, cwd=swept)
    link = next(line for line in ui.stdout if line.startswith("http://127.0.0.1:")).strip()
    servers = psutil.Process(ui.pid).children(recursive=True)
    listening = [c for each in servers for c in each.net_connections() if c.status == psutil.CONN_LISTEN]
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}

    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(120_000)
    page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())

    def shows_the_result():
        expect(page.get_by_text(f"The winner is {board.winner.label}:")).to_be_in_viewport(ratio=1)
        for entry in board.entries:
            row = page.get_by_role("listitem").filter(has=page.get_by_role("link", name=entry.label))
            for words in (percent(entry.report.value), f"verdicts {entry.run.verdicts}", against_best(entry)):
                expect(row).to_contain_text(words)
            expect(row).to_be_in_viewport(ratio=1)
            assert row.evaluate("row => row.scrollWidth <= row.clientWidth")

    page.goto(link)
    shows_the_result()
    page.reload()
    shows_the_result()
    page.get_by_role("link", name="top_k=50").click()
    for stage in ["0 given", "1 prefilter", "3 round 1"]:
        expect(page.get_by_text(stage, exact=True).first).to_be_in_viewport()
    expect(page.get_by_role("link", name="Model registry")).to_be_visible()  # which the GenAI mode lacks
    page.go_back()
    shows_the_result()
    expect(page.get_by_role("img", name="What the verdicts bought")).not_to_have_js_property(
        "naturalWidth", 0
    )
    page.get_by_role("link", name="The runs side by side").click()
    expect(page.locator(".axis-title").last).to_have_text("accuracy")
    page.go_back()
    page.get_by_role("link", name="MLflow’s table").click()
    expect(page.get_by_text("3 matching runs")).to_be_visible()

    (result,) = swept.glob("mlruns/*/*/artifacts/result.md")
    store(swept).delete_run(board.winner.run.id)
    for _ in range(600):
        if board.winner.run.id not in (text := result.read_text("utf-8")) and "Deleted since" in text:
            break
        page.wait_for_timeout(200)
    page.goto(link)
    expect(page.get_by_text("Deleted since the sweep: 1 of its 3 runs")).to_be_visible()
    page.close()

    ui.terminate()
    assert ui.wait() == 143
    assert not psutil.wait_procs(servers, timeout=30)[1]
