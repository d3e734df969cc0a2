import re

import psutil
from playwright.sync_api import expect

from experiments.records import find_run


def test_without_runs_it_says_how_to_get_some(command, tmp_path):
    done = command("ui", cwd=tmp_path)
    assert done.returncode == 1 and "experiments.run" in done.stderr and not list(tmp_path.iterdir())


def test_the_link_opens_the_sweeps_table_and_its_artifacts(browser, start, swept, store):
    run = find_run(store(swept), "top_k=50")
    run.client.create_run(run.client.get_run(run.id).info.experiment_id, run_name="of no sweep")
    ui = start("ui", cwd=swept)
    link = next(line for line in ui.stdout if line.startswith("http://127.0.0.1:")).strip()
    servers = psutil.Process(ui.pid).children(recursive=True)
    listening = [c for each in servers for c in each.net_connections() if c.status == psutil.CONN_LISTEN]
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}

    expect.set_options(timeout=120_000)
    page = browser.new_page(viewport={"width": 2400, "height": 1000})
    page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
    page.goto(link)
    expect(page.get_by_role("link", name=re.compile("top_k="))).to_have_count(3)
    expect(page.get_by_text("of no sweep")).to_have_count(0)
    expect(page.get_by_text(re.compile("synthetic demo"))).to_have_count(3)
    expect(page.get_by_role("columnheader", name="relabel.top_k").first).to_be_visible()
    expect(page.get_by_text(str(run.metrics["agreement"])[:7]).first).to_be_visible()

    page.get_by_role("link", name="top_k=50").click()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("evaluations.csv", exact=True).click()
    tiny = run.table("evaluations.csv")["p_agreement"].min()
    expect(page.get_by_text(str(tiny)).first).to_be_attached()
    page.close()

    ui.terminate()
    assert ui.wait() == 143
    assert not psutil.wait_procs(servers, timeout=30)[1]
