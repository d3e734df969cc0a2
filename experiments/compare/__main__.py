"""`python -m experiments.compare`: a leaderboard in the terminal, and a report to send to a colleague."""

from __future__ import annotations

import argparse
from pathlib import Path

from experiments.command import run_command
from experiments.compare import compare
from experiments.records import Sweep, all_sweeps, find_run, latest_sweep, sweep_runs
from experiments.store import open_store

REPORT_FILE = "tweetlang-report.html"


def main() -> None:
    arguments = _parser().parse_args()
    client = open_store(create=False)
    sweeps = {sweep.id: sweep for sweep in all_sweeps(client)}
    if arguments.list:
        for sweep in sweeps.values():
            print(f"{sweep.id}  {_contents(sweep)}")
        return
    wanted = arguments.chosen or [latest_sweep(client)]
    chosen = [
        sweep_runs(client, each) if each in sweeps else [find_run(client, each, latest_wins=True)]
        for each in wanted
    ]
    text, page = compare([run for runs in chosen for run in runs], [sweeps[s] for s in wanted if s in sweeps])
    print(*(f"Sweep {each}" for each in wanted if each in sweeps), text, sep="\n")
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    arguments.output.write_text(page, encoding="utf-8")
    print(f"\nThe report is in {arguments.output}")


def _contents(sweep: Sweep) -> str:
    jobs = ", ".join([*(run.name for run in sweep.runs), *(f"{job.name} (failed)" for job in sweep.failed)])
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
