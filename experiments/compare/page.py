"""Publish the result of a sweep in MLflow, as the files result.md and report.html.

A *sweep* is one `python -m experiments.run` command, which may train several runs. Both files are artifacts
of its *record*, an extra MLflow run that stands for the sweep as a whole. The sweep's *page* is result.md, a
short ranking that MLflow's UI displays. A `Board` is a leaderboard of runs that were scored on the same
evaluation set, and an `Entry` is one row of it. `board.members` has an entry for every run, whereas
`board.entries` has one for each distinct model, with any winner first. `entry.report` is a run's score on the
half of the evaluation set that played no part in picking the winner. *Baselines* are existing language
detectors that are listed for comparison.

The page must be compact, because on a laptop MLflow shows only about 25 lines of 75 characters. It presents
the runs as a list and not as a table, because MLflow gives table columns equal widths and cuts their titles.
The links are for MLflow 3's UI.
"""

import json
from urllib.parse import urlencode

from mlflow import MlflowClient

from experiments.compare import charts, summary, winner
from experiments.compare.differences import as_typed
from experiments.compare.leaderboard import Board, Entry, rank
from experiments.compare.metrics import figure, percent
from experiments.compare.report import render
from experiments.records.runs import MEMBER_TAG, NOTE_TAG, Run
from experiments.records.sweeps import WINNER_TAG, Sweep, records_experiment
from experiments.store import open_experiment, write_shared
from tweetlang.output.blocks import Block, Items, Paragraph, Span, Text
from tweetlang.output.markdown import as_markdown, inline
from tweetlang.runtime.cache import digest

RESULT, REPORT = "result.md", "report.html"
_SHOWN_TAG = "tweetlang.page_shows"  # It identifies the runs for which the page was written.

# A run corrects its training labels in stages: a prefilter by script, a mixture model over languages, and
# then rounds of relabelling.
_STEPS = "In a run’s charts, step 0 is the given labels, 1 the prefilter, 2 the mixture and 2 + n round n."


def publish(client: MlflowClient, sweep: Sweep) -> list[Board]:
    """Rank the sweep's runs, and store the page, the report and the winner's id in the sweep's record.

    The report is also added to each run that this sweep trained, but not to those that it reused.
    """
    boards = rank(sweep.runs, sweep.baselines)
    record = _record(client, sweep).id
    report, parts = render(boards, [sweep]), [as_markdown(summary.alerts(boards, [sweep]))]
    for run_id in [record, *(run.id for run in sweep.runs if run.tags["sweep"] == sweep.id)]:
        client.log_text(run_id, report, REPORT)
    for number, board in enumerate(boards, 1):
        parts.append(as_markdown([*summary.opening(board), *_ranking(sweep, board)]))
        # Plot the scores against the number of verdicts, which here are the labels that a run requested from
        # a judge, such as a large language model.
        if curve := charts.by_verdicts(board):
            client.log_text(record, curve, file := f"verdicts_{number}.svg")
            # MLflow shows an image only if its URL has a scheme. A URL with a scheme but no host is still
            # resolved relative to the page, so it works wherever the UI is served.
            scheme = "https" if client.tracking_uri.startswith("https:") else "http"
            query = urlencode({"path": file, "run_uuid": record})
            parts.append(f"![What the verdicts bought]({scheme}:./get-artifact?{query})")
        parts.append(as_markdown(summary.conclusions(board)))
    client.log_text(record, "\n\n".join(filter(None, [*parts, _STEPS])), RESULT)
    headline = inline(winner.headline(boards[0])) if boards else "No run is left."
    write_shared(client.set_tag, record, NOTE_TAG, f"{headline} The ranking is {RESULT}, under Artifacts.")
    # An objection is a reason why no run may be picked automatically, such as runs with different targets.
    if boards and not winner.objection(boards):
        write_shared(client.set_tag, record, WINNER_TAG, boards[0].entries[0].run.id)
    write_shared(client.set_tag, record, _SHOWN_TAG, _hash_of(sweep))
    return boards


def sweep_page(client: MlflowClient, sweep: Sweep) -> str:
    """Return the address of the sweep's page in MLflow's UI. Publish it again if its runs have changed."""
    record = _record(client, sweep)
    if sweep.status != "finished" or not record.has(RESULT) or record.tags.get(_SHOWN_TAG) != _hash_of(sweep):
        publish(client, sweep)
    return _address(f"experiments/{record.info.experiment_id}/runs/{record.id}/artifacts/{RESULT}")


def _hash_of(sweep: Sweep) -> str:
    """Return a hash of the ids of the sweep's runs."""
    return digest(sorted(run.id for run in [*sweep.runs, *sweep.baselines]))


def _record(client: MlflowClient, sweep: Sweep) -> Run:
    """Return the MLflow run that holds the sweep's page, which is normally the sweep's record.

    If the record is missing, an empty run takes its place. That run is tagged with the sweep's id, so that
    later calls find it again.
    """
    if sweep.record:
        return sweep.record
    experiment, tag = open_experiment(client, records_experiment()), "tweetlang.page_of"
    if found := client.search_runs([experiment], f"tags.`{tag}` = '{sweep.id}'"):
        return Run.of(client, found[0])
    made = client.create_run(experiment, tags={tag: sweep.id}, run_name=f"Sweep {sweep.id}")
    client.set_terminated(made.info.run_id)
    return Run.of(client, made)


def _ranking(sweep: Sweep, board: Board) -> list[Block]:
    """List the leaderboard's rows with links to their runs, and link to MLflow's own comparisons."""
    experiment = sweep.runs[0].info.experiment_id

    def link(entry: Entry) -> Span:
        """Link to a run's metrics, under its name or else under the choices that set it apart."""
        name = entry.label if board.names_say_all else as_typed(entry.choices, entry.choices) or entry.label
        return Span(name, link=_address(f"experiments/{experiment}/runs/{entry.run.id}/model-metrics"))

    def line(entry: Entry) -> Text:
        """Return a run's item of the list: its score, its link and its other figures."""
        details = [f"{title} {text}" for title, text in summary.label_figures(entry).items()]
        if board.winner:
            score = Span(figure(entry.report.metric, entry.report.value), "strong")
            others = (f"{title} {text}" for title, text in summary.other_figures(board, entry).items())
            details = [winner.against_best(entry), *others, *details]
        else:
            # Nothing was ranked, so show the share of the training labels that the model predicts.
            score = Span(f"agreement {percent(entry.run.metrics['agreement'])}")
        # Twins are other runs that gave an identical model.
        twins = [part for twin in entry.twins for part in (" = ", link(twin))]
        details += ["same model"] if twins else []
        return [score, " ", link(entry), *twins, *(f" · {each}" for each in details)]

    ids = json.dumps([entry.run.id for entry in [*board.members, *board.baselines]])
    beside = _address("compare-runs", runs=ids, experiments=json.dumps([experiment]))
    table = _address(f"experiments/{experiment}/runs", searchFilter=f"tags.`{MEMBER_TAG}{sweep.id}`!=''")
    links = Span("The runs side by side", link=beside), " · ", Span("MLflow’s table", link=table)
    more = f" · More in {REPORT}, on the left"  # MLflow follows no link between one run's artifacts
    runs = Items(list(map(line, board.entries)), is_numbered=board.winner is not None)
    return [runs, Items(list(map(line, board.baselines))), Paragraph([*links, more])]


def _address(page: str, **query: str) -> str:
    """Return an address in the UI's "Model training" mode. Its GenAI mode has no page for these runs."""
    return f"#/{page}?{urlencode(query | {'workflowType': 'machine_learning'})}"
