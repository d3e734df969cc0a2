"""`python -m experiments.compare`: a leaderboard in the terminal, and a report to send to a colleague."""

from __future__ import annotations

import argparse
from pathlib import Path

from experiments.command import run_command
from experiments.records import Run, Sweep, find_run, find_sweep
from experiments.records.sweeps import all_sweeps
from experiments.store import open_store

REPORT_FILE = "tweetlang-report.html"


def main() -> None:
    arguments = _parser().parse_args()
    client = open_store(create=False)
    known = {sweep.id: sweep for sweep in all_sweeps(client)}
    if arguments.list:
        for sweep in known.values():
            print(f"{sweep.id}  {_contents(sweep)}")
        return
    sweeps: list[Sweep] = []
    runs: list[Run] = []
    for wanted in arguments.chosen or [None]:
        if wanted is None or wanted in known:
            sweeps.append(find_sweep(client, wanted))
            runs += sweeps[-1].runs
        else:
            runs.append(find_run(client, wanted, latest_wins=True))
    from experiments.compare import leaderboard, report, summary

    boards = leaderboard.rank(runs)
    print(*(f"Sweep {each.id}" for each in sweeps), summary.as_text(boards, sweeps), sep="\n")
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    arguments.output.write_text(report.render(boards, sweeps), encoding="utf-8")
    print(f"\nThe report is in {arguments.output}")


def _contents(sweep: Sweep) -> str:
    jobs = ", ".join([*(run.name for run in sweep.runs), *(f"{job} (failed)" for job, _ in sweep.failed)])
    return jobs if sweep.status == "finished" else f"({sweep.status}) {jobs or sweep.command}"


def _html_path(given: str) -> Path:
    path = Path(given).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise argparse.ArgumentTypeError("the report is a web page, so end its name with .html")
    return path


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m experiments.compare", description="Print a leaderboard and write an HTML report."
    )
    parser.add_argument(
        "chosen",
        nargs="*",
        metavar="SWEEP_OR_RUN",
        help="a sweep's id, or a run's name, id or start of an id (default: the latest sweep)",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=_html_path,
        default=REPORT_FILE,
        help="the report's file (default: %(default)s)",
    )
    parser.add_argument("--list", action="store_true", help="list the sweeps instead")
    return parser


if __name__ == "__main__":
    run_command(main)
