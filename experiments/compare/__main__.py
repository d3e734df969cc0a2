"""Print a leaderboard of some runs, and write an HTML report on them.

A sweep is one `python -m experiments.run` command, and stands for all the runs that it made or reused.
"""

import argparse
from pathlib import Path

from experiments.command import run_command
from experiments.records.sweeps import Sweep, all_sweeps, find_run, find_sweep
from experiments.store import open_store


def main() -> None:
    """Run `python -m experiments.compare`."""
    parser = argparse.ArgumentParser("python -m experiments.compare", description=__doc__)
    add = parser.add_argument
    add("chosen", nargs="*", metavar="SWEEP_OR_RUN", help="ids, or runs' names (default: the latest sweep)")
    add("-o", "--output", type=_html_path, default="tweetlang-report.html", help="default: %(default)s")
    add("--list", action="store_true", help="list the sweeps instead")
    options = parser.parse_args()
    client = open_store(create=False)
    known = {sweep.id: sweep for sweep in all_sweeps(client)}
    if options.list:
        for sweep in known.values():
            print(f"{sweep.id}  {_contents(sweep)}")
        return
    sweeps, runs = [], []
    for wanted in options.chosen or [None]:
        if wanted is None or wanted in known:
            sweeps.append(find_sweep(client, wanted))
            runs += sweeps[-1].runs
        else:
            runs.append(find_run(client, wanted, latest_wins=True))
    # These are slow to import, so the arguments are checked first.
    from experiments.compare import leaderboard, report, summary

    boards = leaderboard.rank(runs, [baseline for sweep in sweeps for baseline in sweep.baselines])
    print(*(f"Sweep {each.id}" for each in sweeps), summary.as_text(boards, sweeps), sep="\n")
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text(report.render(boards, sweeps), encoding="utf-8")
    print(f"\nThe report is in {options.output}")


def _contents(sweep: Sweep) -> str:
    """Describe a sweep in one line of the list."""
    jobs = ", ".join([*(run.name for run in sweep.runs), *(f"{job} (failed)" for job, _ in sweep.failed)])
    return jobs if sweep.status == "finished" else f"({sweep.status}) {jobs or sweep.command}"


def _html_path(given: str) -> Path:
    """Check the name of the report's file, so that a slip cannot overwrite a data file."""
    path = Path(given).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise argparse.ArgumentTypeError("the report is a web page, so end its name with .html")
    return path


if __name__ == "__main__":
    run_command(main)
