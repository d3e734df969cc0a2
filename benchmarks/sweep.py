"""Time the 2011 sweep against a plain script of the same loop, and then every command.

python benchmarks/sweep.py [DATA_FOLDER]
"""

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
STARTER = ("-c", "import tweetlang; tweetlang.load('starter').detect(['hello there'])")


def bare_passes(cache: str, passes: int, *options: str) -> float:
    """Seconds for VW alone to make so many passes over its cache file, on all cores."""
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


def main() -> None:
    data = parser_for(__doc__).parse_args().data
    stream = data / "stream"
    real = (f"data.path={stream}", f"eval.gold={data / 'gold' / 'umass.jsonl'}")
    user_sweep = (*RUN, "-m", f"relabel.top_k={','.join(map(str, TOP_K))}")
    kelcey = ("experiment=kelcey2011", *real)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        script = Path(__file__).resolve().with_name("plain_loop.py")
        plain = sum(cost_of(script, stream, top_k, folder=scratch).seconds for top_k in TOP_K)
        ours = cost_of(*user_sweep, *kelcey, folder=scratch / "2011")
        print_header("top_k=50,100,200", "time", "memory", "speed")
        print_row(["plain script, once a config", f"{plain:.1f} s", "", "1.0x"])
        print_row(["`experiment=kelcey2011`", *ours.cells(), f"{plain / ours.seconds:.1f}x"])
        print_bare_costs(stream, scratch, plain)

        print_header("command", "time", "memory")
        for title, folder, arguments in [
            ("that sweep again", "2011", (*user_sweep, *kelcey)),
            ("that sweep with a fourth value", "2011", (*RUN, "-m", f"{user_sweep[-1]},400", *kelcey)),
            ("the demo sweep, empty caches", "demo", user_sweep),
            ("a default run on the stream, empty caches", "default", (*RUN, *real)),
            ("then the default sweep on the stream", "default", (*user_sweep, *real)),
            ("`experiments.compare`", "default", ("-m", "experiments.compare")),
            ("`experiments.pin`", "default", ("-m", "experiments.pin")),
            ("`experiments.export`", "default", ("-m", "experiments.export", "--to", "labels.csv")),
            ("`tweetlang inspect` on the stream", "default", ("-m", "tweetlang", "inspect", stream)),
            ("`tweetlang predict` on the stream", "default", ("-m", "tweetlang", "predict", stream)),
            ("`tweetlang audit` on the stream", "default", ("-m", "tweetlang", "audit", stream)),
            ("a `target=all` run on the stream, empty caches", "all", (*RUN, "target=all", real[0])),
            ("loading the starter and naming a text, empty caches", "starter", STARTER),
            ("the same again", "starter", STARTER),
            ("`experiments.run --help`", "default", (*RUN, "--help")),
        ]:
            print_row([title, *cost_of(*arguments, folder=scratch / folder).cells()])
        mistyped = cost_of(*RUN, "relabel.topk=5", folder=scratch / "default", expected_code=1)
        print_row(["a mistyped key", *mistyped.cells()])


if __name__ == "__main__":
    main()
