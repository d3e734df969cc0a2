"""Measure whether 300 answers on the review page help a model as much as 300 from a judge in the rounds.

It makes three runs on the africa set. The Teach queue is driven through the page's own HTTP interface, and
the field `true_lang` answers in place of a person.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import polars as pl
from common import parser_for, posts_in, print_header, print_row, scored

import tweetlang
from tweetlang.languages import ALL
from tweetlang.reading import Fields, read_gold

ANSWERS = 300  # three rounds of relabel.top_k=100


def error_of_run(folder: Path, gold: pl.DataFrame, target: str, *overrides: str) -> str:
    command = [sys.executable, "-m", "experiments.run", f"target={target}", *overrides]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    classifier = tweetlang.load(
        max(folder.glob("mlruns/**/model.npz"), key=lambda path: path.stat().st_mtime)
    )
    found, true = scored(classifier.detect(gold["text"])), scored(gold["code"])
    return f"{(found != true if target == ALL else (found == target) != (true == target)).mean():.2%}"


def teach(folder: Path, languages: dict[str, str], pace: float) -> list[float]:
    """Answer one post every `pace` seconds, and return how long each next post took to arrive."""
    command = [sys.executable, "-m", "experiments.review"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            link, pauses = urlsplit(server.stdout.readline().strip()), []
            headers = {"Authorization": f"Bearer {link.fragment}", "Origin": f"http://{link.netloc}"}
            opener, verdict = build_opener(ProxyHandler({})), None
            for _ in range(ANSWERS + 1):
                started = time.perf_counter()
                request = Request(f"http://{link.netloc}/queues/teach", verdict, headers)
                with opener.open(request) as response:
                    post = json.load(response)["post"]
                pauses.append(time.perf_counter() - started)
                answer = {"place": post["place"], "answer": "language", "language": languages[post["text"]]}
                verdict = json.dumps(answer).encode()
                time.sleep(pace)
            return pauses
        finally:
            server.terminate()


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--target", default=ALL)
    parser.add_argument("--pace", type=float, default=0.1, help="seconds to read a post; people take longer")
    options = parser.parse_args()
    path, gold = posts_in(options.data, "africa"), read_gold(options.data / "africa/gold.jsonl.gz").posts
    languages = dict(read_gold(path, Fields(label="true_lang")).posts["text", "code"].rows())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run = folder, gold, options.target, f"data.path='{path}'"
        from_field = error_of_run(*run, "relabel.judge=true_lang", "relabel.top_k=100")
        before = error_of_run(*run)
        pauses = teach(folder, languages, options.pace)
        print_header("target", "error, no answers", "300 from a field", "300 from the page", "longest pause")
        print_row([options.target, before, from_field, error_of_run(*run), f"{max(pauses):.2f} s"])


if __name__ == "__main__":
    main()
