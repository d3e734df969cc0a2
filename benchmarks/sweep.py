"""Time every command, or time the 2011 sweep against a plain script, or make the README's picture.

python benchmarks/sweep.py [DATA_FOLDER] [--script]
python benchmarks/sweep.py --picture docs/sweep.png
"""

import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from common import parser_for, print_header, print_row
from plain_loop import read
from processes import cost_of
from vowpalwabbit import Workspace

from tweetlang.runtime.cores import usable_cores

TOP_K = (50, 100, 200)
PASSES_ALONE, PASSES_SHARED = 10 + 3 * 90, 10 + 90
RUN = ("-m", "experiments.run")
SWEEP = (*RUN, "-m", f"relabel.top_k={','.join(map(str, TOP_K))}")
STARTER = ("-c", "import tweetlang; tweetlang.load('starter').detect(['hello there'])")


def bare_passes(cache: str, passes: int, *options: str) -> float:
    """Return the seconds that VW alone takes for this many passes over its cache file, on all cores."""
    with ProcessPoolExecutor(usable_cores(), mp_context=get_context("fork")) as pool:
        start = time.perf_counter()
        list(pool.map(one_pass, [["--quiet", "--invariant", "--cache_file", cache, *options]] * passes))
        return time.perf_counter() - start


def one_pass(arguments: list[str]) -> None:
    model = Workspace(arg_list=arguments)
    model.run_parser()
    model.finish()


def print_bare_costs(stream: Path, scratch: Path, plain: float) -> None:
    features, labels = read(stream)
    order = np.random.default_rng(0).permutation(len(labels))
    for name, label, passes, options in [
        ("one model each", "{0}", PASSES_ALONE, []),
        ("three models each", "1:{0} 2:{0} 3:{0}", PASSES_SHARED, ["--csoaa", "3", "-b", "20"]),
    ]:
        text, cache = str(scratch / "bare.txt"), str(scratch / "bare.cache")
        Path(text).write_text("".join(f"{label.format(labels[row])} | {features[row]}\n" for row in order))
        Workspace(arg_list=["--quiet", "-d", text, "--cache_file", cache, "-k", *options]).finish()
        seconds = bare_passes(cache, passes, *options)
        print_row([f"VW alone: {passes} passes, {name}", f"{seconds:.1f} s", "", f"{plain / seconds:.1f}x"])


def against_the_script(data: Path, scratch: Path) -> None:
    stream, script = data / "stream", Path(__file__).resolve().with_name("plain_loop.py")
    kelcey = ("experiment=kelcey2011", f"data.path={stream}", f"eval.gold={data / 'gold' / 'umass.jsonl'}")
    plain = sum(cost_of(script, stream, top_k, folder=scratch).seconds for top_k in TOP_K)
    ours = cost_of(*SWEEP, *kelcey, folder=scratch / "2011")
    print_header("top_k=50,100,200", "time", "memory", "speed")
    print_row(["plain script, once a config", f"{plain:.1f} s", "", "1.0x"])
    print_row(["`experiment=kelcey2011`", *ours.cells(), f"{plain / ours.seconds:.1f}x"])
    print_bare_costs(stream, scratch, plain)


def commands(data: Path, scratch: Path) -> None:
    """Time each command. They share a folder, so only the first starts with empty caches."""
    stream = data / "stream"
    print_header("command", "time", "memory")
    for title, arguments in {
        "loading the starter and naming a text, with nothing compiled": STARTER,
        "the same again": STARTER,
        "the demo sweep, with the rest still to compile": SWEEP,
        "that sweep again": SWEEP,
        "a `target=all` run on the stream": (*RUN, "target=all", f"data.path={stream}"),
        "`experiments.compare`": ("-m", "experiments.compare"),
        "`experiments.pin`": ("-m", "experiments.pin"),
        "`experiments.export`": ("-m", "experiments.export", "--to", "labels.csv"),
        "`tweetlang inspect` on the stream": ("-m", "tweetlang", "inspect", stream),
        "`tweetlang predict` on the stream": ("-m", "tweetlang", "predict", stream),
        "`tweetlang audit` on the stream": ("-m", "tweetlang", "audit", stream),
        "`experiments.run --help`": (*RUN, "--help"),
    }.items():
        print_row([title, *cost_of(*arguments, folder=scratch / "commands").cells()])


def picture(path: Path, scratch: Path) -> None:
    """Run the README's demo sweep, and save a screenshot of the top of its report. This needs Chromium."""
    from playwright.sync_api import sync_playwright

    for arguments in (SWEEP, ("-m", "experiments.compare")):
        subprocess.run([sys.executable, *arguments], cwd=scratch, check=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1150, "height": 1200})
        page.goto((scratch / "tweetlang-report.html").absolute().as_uri())
        top, last = (page.locator(each).first.bounding_box() for each in ("h2", "figure"))
        height = last["y"] + last["height"] - top["y"] + 20
        page.screenshot(path=path, clip={"x": 0, "y": top["y"] - 10, "width": 1150, "height": height})


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "--picture", type=Path, metavar="FILE", help="save a picture of the demo sweep's result"
    )
    parser.add_argument("--script", action="store_true", help="time the 2011 sweep against a plain script")
    parser.add_argument("--keep", type=Path, help="a folder to work in, and to leave")
    if "--picture" in sys.argv:
        parser.set_defaults(data=Path())  # the demo needs no data
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        (scratch := arguments.keep or Path(name)).mkdir(exist_ok=True)
        if arguments.picture:
            picture(arguments.picture, scratch)
        else:
            (against_the_script if arguments.script else commands)(arguments.data, scratch)


if __name__ == "__main__":
    main()
