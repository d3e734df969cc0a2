"""The 2011 loop as a plain script, for the sweep to be timed against. It uses nothing of tweetlang.

N-grams are made once, in Python. Each shuffle is a text file, a training pass and a prediction pass.
It uses all cores and logs nothing.

python benchmarks/plain_loop.py STREAM_FOLDER TOP_K
"""

import gzip
import json
import random
import re
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from vowpalwabbit import Workspace

EVALUATIONS = SHUFFLES = 10


def read(folder: Path) -> tuple[list[str], np.ndarray]:
    features, labels, numbers = [], [], {}
    for path in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(path) as lines:
            for tweet in map(json.loads, lines):
                if "text" in tweet:
                    text = " ".join(re.sub(r"[@#]\w+|https?://\S+", "", tweet["text"].lower()).split())
                    grams = {text[at : at + n] for n in (1, 2, 3) for at in range(len(text) - n + 1)}
                    features.append(" ".join(numbers.setdefault(gram, str(len(numbers))) for gram in grams))
                    labels.append(tweet["user"]["lang"].lower().split("-")[0] == "en")
    return features, np.array(labels, int)


def train_and_predict(seed: int) -> np.ndarray:
    """Reads `lines` and `scratch`, which a forked worker inherits."""
    shuffled, model, raw = (f"{scratch}/{seed}.{kind}" for kind in ("txt", "model", "raw"))
    Path(shuffled).write_text("".join(random.Random(seed).sample(lines, len(lines))))
    Workspace(arg_list=["--quiet", "--invariant", "-d", shuffled, "-f", model]).finish()
    Workspace(arg_list=["--quiet", "-t", "-i", model, "-d", f"{scratch}/all.txt", "-r", raw]).finish()
    return np.loadtxt(raw)


if __name__ == "__main__":
    features, labels = read(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as scratch:
        for _ in range(EVALUATIONS):
            lines = [f"{label} | {grams}\n" for label, grams in zip(labels.tolist(), features, strict=True)]
            Path(scratch, "all.txt").write_text("".join(lines))
            with get_context("fork").Pool() as pool:
                scores = np.array(pool.map(train_and_predict, range(SHUFFLES), chunksize=1))
            wrong = (scores >= 0.5) != labels
            print(f"agreement {1 - wrong.mean():.4f}")
            disagreement = ((scores - labels) ** 2).mean(axis=0) * wrong.any(axis=0)
            worst = np.argsort(-disagreement)[: min(int(sys.argv[2]), wrong.any(axis=0).sum())]
            labels[worst] = 1 - labels[worst]
