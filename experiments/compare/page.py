"""A sweep's page in MLflow: result.md, an artifact of the sweep's own MLflow run, beside its report.

On a laptop MLflow leaves it some 75 characters by 25 lines. The runs are a list, for MLflow gives a
table's columns equal widths and cuts their titles. The addresses are those of MLflow 3's UI.
"""

from __future__ import annotations

import json
import re
from urllib.parse import urlencode

from mlflow import MlflowClient

from experiments.compare import charts, number_format, summary, winner
from experiments.compare.differences import spell
from experiments.compare.leaderboard import Board, rank
from experiments.compare.report import render
from experiments.records import Sweep
from experiments.records.runs import MEMBER_TAG, NOTE_TAG, MissingArtifact, Run
from experiments.records.sweeps import WINNER_TAG, records_experiment
from experiments.store import open_experiment
from tweetlang.output.blocks import Block, Items, Paragraph, Span, Text
from tweetlang.output.markdown import as_markdown, inline

RESULT, REPORT = "result.md", "report.html"

_STAND_IN_TAG = "tweetlang.page_of"  # marks the page of a sweep of format 1, which has no record
_STEPS = "In a run’s charts, step 0 is the given labels, 1 the prefilter, 2 the mixture and 2 + n round n."


def publish(client: MlflowClient, sweep: Sweep) -> list[Board]:
    """Store the sweep's page and its winner, and its report there and in the runs that it made."""
    boards, holder = rank(sweep.runs), _holder(client, sweep).id
    report, parts = render(boards, [sweep]), [as_markdown(summary.alerts(boards, [sweep]))]
    for run_id in [holder, *(run.id for run in sweep.runs if run.tags["sweep"] == sweep.id)]:
        client.log_text(run_id, report, REPORT)
    for number, board in enumerate(boards, 1):
        parts.append(as_markdown([*summary.opening(board), *_ranking(sweep, board)]))
        if curve := charts.by_verdicts(board):
            client.log_text(holder, curve, file := f"verdicts_{number}.svg")
            parts.append(f"![What the verdicts bought]({_image_address(client, holder, file)})")
        parts.append(as_markdown(summary.conclusions(board)))
    client.log_text(holder, "\n\n".join(filter(None, [*parts, _STEPS])), RESULT)
    verdict = inline(winner.verdict(boards[0])) if boards else "No run is left."
    client.set_tag(holder, NOTE_TAG, f"{verdict} The ranking is {RESULT}, under Artifacts.")
    if boards and not winner.objection(boards):
        client.set_tag(holder, WINNER_TAG, boards[0].entries[0].run.id)
    return boards


def sweep_page(client: MlflowClient, sweep: Sweep) -> str:
    """The page's address within MLflow's UI. It is written anew unless it shows the runs that there are."""
    holder = _holder(client, sweep)
    try:
        page = holder.download(RESULT).read_text("utf-8")
    except MissingArtifact:
        page = ""
    shown = set(re.findall(r"/runs/(\w+)/model-metrics", page))
    if sweep.status != "finished" or shown != {run.id for run in sweep.runs}:
        publish(client, sweep)
    return _address(f"experiments/{holder.info.experiment_id}/runs/{holder.id}/artifacts/{RESULT}")


def _ranking(sweep: Sweep, board: Board) -> list[Block]:
    experiment = sweep.runs[0].info.experiment_id
    lines: list[Text] = []
    for entry in board.entries:
        name = entry.label if board.names_say_all else spell(entry.choices, board.columns)
        link = Span(name, link=_address(f"experiments/{experiment}/runs/{entry.run.id}/model-metrics"))
        if board.winner is None:
            lines.append([f"agreement {number_format.percent(entry.run.metrics['agreement'])} ", link])
            continue
        score = Span(number_format.figure(entry.report.metric, entry.report.value), "strong")
        others = "".join(f" ({title} {text})" for title, text in summary.other_figures(board, entry).items())
        spent = f" · {entry.run.verdicts:,} verdicts" if entry.run.verdicts else ""
        lines.append([score, f"{others} ", link, f"{spent} · {winner.against_best(entry)}"])
    ids = json.dumps([entry.run.id for entry in board.entries])
    beside = _address("compare-runs", runs=ids, experiments=json.dumps([experiment]))
    table = _address(f"experiments/{experiment}/runs", searchFilter=f"tags.`{MEMBER_TAG}{sweep.id}`!=''")
    links = Span("The runs side by side", link=beside), " · ", Span("MLflow’s table", link=table)
    more = f" · More in {REPORT}, on the left"  # MLflow follows no link among one run's artifacts
    return [Items(lines, is_numbered=board.winner is not None), Paragraph([*links, more])]


def _address(page: str, **query: str) -> str:
    """In the UI's mode for model training: the other has no page for our runs."""
    return f"#/{page}?{urlencode(query | {'workflowType': 'machine_learning'})}"


def _image_address(client: MlflowClient, run_id: str, artifact: str) -> str:
    """MLflow shows an image only if its address has a scheme. Without a host, it is still relative."""
    scheme = "https" if client.tracking_uri.startswith("https:") else "http"
    return f"{scheme}:./get-artifact?{urlencode({'path': artifact, 'run_uuid': run_id})}"


def _holder(client: MlflowClient, sweep: Sweep) -> Run:
    if sweep.record:
        return sweep.record
    experiment = open_experiment(client, records_experiment())
    if found := client.search_runs([experiment], f"tags.`{_STAND_IN_TAG}` = '{sweep.id}'"):
        return Run.of(client, found[0])
    made = client.create_run(experiment, tags={_STAND_IN_TAG: sweep.id}, run_name=f"Sweep {sweep.id}")
    client.set_terminated(made.info.run_id)
    return Run.of(client, made)
