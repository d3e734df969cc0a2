"""Time training as whole commands: against an earlier release, and against other ways to learn from labels.

python benchmarks/training.py [DATA_FOLDER] [--earlier PYTHON]

`--earlier` names the interpreter of an environment that has another release. fastText is its own command,
which Debian packages as `fasttext`.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import parser_for, posts_in, print_header, print_row, scored
from processes import cost_of

from tweetlang.reading import read_gold, read_posts
from tweetlang.text.words import words_of

RUN = ("-m", "experiments.run", "target=all")


def against_release(data: Path, earlier: str, scratch: Path) -> None:
    """Time one run with no cache of results. An untimed run first compiles the kernels."""
    small = scratch / "small.csv"
    posts = read_posts(posts_in(data, "africa")).posts.sample(4000, seed=0)
    posts.select("text", lang="code").write_csv(small)
    print_header("a run with `target=all`", "earlier", "memory", "now", "memory", "speed")
    pythons = {"earlier": earlier, "now": sys.executable}
    for title, path in [("", small), ("4,000 posts", small), ("90,000 posts", data / "stream")]:
        arguments = *RUN, f"data.path={path}", "cache.folder=null", "rerun=true"
        old, new = (cost_of(*arguments, folder=scratch / name, python=each) for name, each in pythons.items())
        if title:
            print_row([title, *old.cells(), *new.cells(), f"{old.seconds / new.seconds:.1f}x"])


def with_cleanlab(texts: pl.Series, labels: np.ndarray, unseen: pl.Series) -> np.ndarray:
    """Drop the labels that confident learning disputes, and fit a logistic model of character n-grams."""
    from cleanlab.classification import CleanLearning
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import SGDClassifier

    names, classes = np.unique(labels, return_inverse=True)
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True, min_df=2)
    model = SGDClassifier("log_loss", alpha=1e-5, max_iter=10, tol=None, random_state=0)
    learner = CleanLearning(model, seed=0, find_label_issues_kwargs={"n_jobs": 1})
    learner.fit(vectoriser.fit_transform(texts), classes)
    return names[learner.predict(vectoriser.transform(unseen))]


def with_fasttext(texts: pl.Series, labels: np.ndarray, unseen: pl.Series) -> np.ndarray:
    """Train on the labels as they are, with the options of fastText's language identification tutorial."""
    with tempfile.TemporaryDirectory() as folder:
        lines = (f"__label__{label} {text}\n" for label, text in zip(labels, texts, strict=True))
        Path(folder, "posts").write_text("".join(lines))
        train = "fasttext supervised -input posts -output model -dim 16 -minn 2 -maxn 4 -thread 2 -verbose 0"
        subprocess.run(train.split(), cwd=folder, check=True)
        asked = "".join(f"{text}\n" for text in unseen)
        found = subprocess.check_output(
            ["fasttext", "predict", "model.bin", "-"], cwd=folder, input=asked, text=True
        )
    return np.array([line.removeprefix("__label__") for line in found.splitlines()])


def against_peers(data: Path, scratch: Path) -> None:
    """The other two get tokenised texts, and are not charged for that or for starting Python."""
    print_header("time / error", "tweetlang, three runs", "cleanlab with scikit-learn", "fastText")
    for corpus in ("iberia", "africa"):
        path, gold_path = posts_in(data, corpus), data / corpus / "gold.jsonl.gz"
        sweep = "-m", "relabel.top_k=50,100,200", f"data.path={path}", f"eval.gold={gold_path}"
        ours = cost_of(*RUN[:2], *sweep, RUN[2], folder=scratch / "now")
        latest = max((scratch / "now").rglob("evaluations.csv"), key=lambda each: each.stat().st_mtime)
        cells = [f"{ours.seconds:.1f} s / {1 - pl.read_csv(latest)['accuracy'][-1]:.1%}"]
        posts, gold = read_posts(path).posts, read_gold(gold_path).posts
        texts, unseen = words_of(posts["text"]), words_of(gold["text"])
        for learn in (with_cleanlab, with_fasttext):
            start = time.perf_counter()
            found = learn(texts, scored(posts["code"]), unseen)
            cells.append(
                f"{time.perf_counter() - start:.1f} s / {(found != scored(gold['code'])).mean():.1%}"
            )
        print_row([corpus, *cells])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--earlier", metavar="PYTHON")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.earlier:
            against_release(arguments.data, arguments.earlier, Path(folder))
        else:
            cost_of(*RUN, "data.demo_size=1000", folder=Path(folder, "now"))  # This compiles the kernels.
        against_peers(arguments.data, Path(folder))


if __name__ == "__main__":
    main()
