"""What good and bad judges do to the classifier and to the corrected labels.

python benchmarks/judges.py [DATA_FOLDER] [--posts 4000] [--samples 4] [--tasks africa:all iberia:gl]

Each cell is the classifier's error on the gold set / the labels' error on the posts, in %, as a mean
over random samples of the authors. The last column counts the samples in which the judge was used.
"""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import peers
import polars as pl
from common import parser_for, posts_in, print_header, print_row

from tweetlang.evaluation.label_check import as_scored
from tweetlang.evaluation.measure import predict_truth
from tweetlang.evaluation.truth import Study, prepare
from tweetlang.labels.sampling import stable_buckets
from tweetlang.languages import ALL
from tweetlang.method.judges import FieldJudge
from tweetlang.method.pipeline import learn
from tweetlang.method.results import Evaluation
from tweetlang.reading import Fields, read_gold, read_posts
from tweetlang.runtime.cache import Cache
from tweetlang.settings import RelabelSettings, Settings

TASKS = ["africa:all", "iberia:all", "africa:pcm", "iberia:gl"]
LACKING = {"africa": ("pcm", "en"), "iberia": ("gl", "es")}  # a language, and what a judge calls it instead


def judges_of(posts: pl.DataFrame, corpus: str, target: str) -> dict[str, pl.Series]:
    """Return each judge's answer for every post."""
    truth, rng = posts["field:true_lang"], np.random.default_rng(0)
    languages, texts = truth.unique().sort().to_list(), posts["text"].to_list()
    others = pl.Series([rng.choice([each for each in languages if each != own]) for own in truth])
    clean = list(map(peers.PREPROCESSING[1], texts))
    judges = {
        "true labels": truth,
        "10% wrong": truth.zip_with(pl.Series(rng.random(len(truth)) > 0.1), others),
        "25% wrong": truth.zip_with(pl.Series(rng.random(len(truth)) > 0.25), others),
        f"true, but lacks {LACKING[corpus][0]}": truth.replace(*LACKING[corpus]),
        "py3langid": pl.Series(peers.py3langid()(clean)),
        "pycld2": pl.Series(peers.pycld2()(clean)),
        "always en": pl.Series(["en"] * len(truth)),
        "random": pl.Series(rng.choice(languages, len(truth))),
    }
    return judges if target == ALL else judges | {"true, as yes or no": truth == target}


def errors(
    study: Study, truth: pl.Series, answers: pl.Series | None, trust: str, cache: Cache
) -> list[float]:
    """Return the classifier's error, the labels' error, and whether the judge was used."""
    settings = Settings(study.posts.target, relabel=RelabelSettings(trust=trust))
    judge = None if answers is None else FieldJudge(answers, "")
    *_, last = (
        s for s in learn(study.posts, settings, judge=judge, cache=cache) if isinstance(s, Evaluation)
    )
    labels = as_scored(last.posts.classes.column(last.labels.values))
    wrong = labels != (as_scored(truth) if settings.target == ALL else truth == settings.target)
    right = predict_truth(study.truth, last.fit.classifier)["right"]
    return [100 * (1 - right.mean()), 100 * wrong.mean(), bool(last.trust and last.trust.used)]


def sample(posts: pl.DataFrame, size: int, seed: int) -> pl.DataFrame:
    """Draw whole authors at random, to about `size` posts."""
    buckets = stable_buckets(posts["author"].fill_null(posts["id"]), len(posts), f"sample {seed}")
    return posts.filter(buckets < size)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--posts", type=int, default=4000)
    parser.add_argument("--samples", type=int, default=4)
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    options = parser.parse_args()
    for corpus, target in (task.split(":") for task in options.tasks):
        everything = read_posts(posts_in(options.data, corpus), Fields(extra=("true_lang",))).posts
        gold, results = read_gold(options.data / corpus / "gold.jsonl.gz").posts, defaultdict(list)
        for seed in range(options.samples):
            posts = sample(everything, options.posts, seed)
            study, truth = prepare(posts, target, gold), posts["field:true_lang"]
            runs = [("none", None, "auto"), ("true labels, `relabel.trust=always`", truth, "always")]
            runs += [(*each, "auto") for each in judges_of(posts, corpus, target).items()]
            with TemporaryDirectory() as folder:
                for name, answers, trust in runs:
                    results[name].append(errors(study, truth, answers, trust, Cache(Path(folder))))
        print_header(f"{corpus}, `target={target}`", "error", "worst harm", "used")
        for name, found in results.items():
            mean, harm = np.mean(found, axis=0), np.subtract(found, results["none"]).max(axis=0).clip(0)
            used = f"{mean[2] * len(found):.0f} of {len(found)}"
            print_row([name, f"{mean[0]:.2f} / {mean[1]:.2f}", f"{harm[0]:.2f} / {harm[1]:.2f}", used])


if __name__ == "__main__":
    main()
