"""Every config key changes the model or the labels, or the sweep says beforehand that it cannot."""

import re
import shutil
from functools import cache

import numpy as np
import polars as pl
import pytest
from forks import forked

from experiments.records.sweeps import last_sweep
from experiments.run import inert
from experiments.run.compose import plan_sweep
from experiments.run.inputs import identify, judge_of, load_study, open_cache
from experiments.schema import DEFAULTS
from tweetlang.demo import demo_posts
from tweetlang.labels.verdicts import Verdict, append_verdict
from tweetlang.method.pipeline import learn
from tweetlang.method.results import Evaluation
from tweetlang.runtime.cache import digest

pytestmark = pytest.mark.slow

# The default pipeline, made small.
BASE = (
    "data.path=posts.csv data.label=profile relabel.judge=person relabel.rounds=1 relabel.top_k=40 workers=1 "
    "train.shuffles=3 mixture.every_language=false mixture.vocabulary=5000 mixture.iterations=2"
)
SCRATCH = "mixture=default mixture.enabled=false train.bits=14"

# Each of these must change the default pipeline's model or labels.
ACTING = {
    "target": "es",
    "seed": 1,
    "authors": False,
    "features.min_n": 3,
    "features.max_n": 3,
    "features.word_weight": 0.5,
    "features.letters_only": False,
    "features.presence": True,
    "features.hashtag_weight": 0,
    "features.name_weight": 0.05,
    "features.place_weight": 1,
    "prefilter.rule": "none",
    "prefilter.chars": "ñü",
    "mixture.enabled": False,
    "mixture.iterations": 9,
    "mixture.borrowing": 0.2,
    "mixture.corpus_share": 0.1,
    "mixture.code_trust": 0.1,
    "mixture.evenness": 9,
    "mixture.lexicon": False,
    "mixture.vocabulary": 1000,
    "mixture.target_weight": 9,
    "mixture.every_language": True,
    "relabel.top_k": 10,
    "relabel.rounds": 2,
    "relabel.judge": "model",
    "relabel.trust": "always",
    "train.shuffles": 5,
    "train.passes": 3,
    "train.loss": "hinge",
    "train.options": "--sgd",
    "train.most_posts": 200,
}
# The default pipeline has no use for these. Each comes with the settings under which it must act.
CONDITIONAL = {
    "features.fold_scripts": (False, SCRATCH),
    "train.bits": (10, SCRATCH),
    "relabel.ranking": ("out_of_fold", SCRATCH),
    "relabel.folds": (5, f"{SCRATCH} relabel.ranking=out_of_fold"),
    "prefilter.mined": (1, f"{SCRATCH} prefilter.rule=mined"),
    "prefilter.made_for": ("es", f"{SCRATCH} prefilter.chars=の"),
}
# These never act here. The tests of the language-model judge have the server that llm.* needs.
IDLE = {
    "llm.url": "http://127.0.0.1/v1",
    "llm.model": "small",
    "llm.concurrency": 1,
    "llm.retries": 0,
    "llm.timeout": 1,
    "workers": 2,
    "rerun": True,
    "cache.folder": "other",
    "cache.limit_gb": 1,
}
# These choose what is read, so it is enough to see that other posts, or another truth, reach the method.
INPUTS = {
    "start": ("model.npz", ""),
    "data.path": ("gold.csv", ""),
    "data.text": ("shouted", ""),
    "data.label": ("person", ""),
    "data.id": ("number", ""),
    "data.author": ("number", ""),
    "data.encoding": ("cp437", "data.path=old.csv data.encoding=latin-1"),
    "data.reviews": ("verdicts.jsonl", ""),
    "data.examples": ("words.csv", ""),
    "data.words": ("words.csv", ""),
    "data.demo_size": (300, "data.path=null data.demo_size=200 relabel.judge=model"),
    "data.sample_size": (1000, ""),
    "eval.gold": ("gold.csv", ""),
    "eval.text": ("shouted", "eval.gold=gold.csv"),
    "eval.label": ("profile", "eval.gold=gold.csv"),
    "eval.encoding": ("cp437", "eval.gold=old.csv eval.encoding=latin-1"),
}


@pytest.fixture(scope="module", autouse=True)
def project(tmp_path_factory, model_folder):
    """Posts on which every stage has work to do: they have authors, a dialect, and some wrong scripts."""
    posts, row, text = demo_posts(1500), pl.int_range(pl.len()), pl.col("text")
    in_dialect = (pl.col("planted") == "en") & (row % 3 == 0) & text.str.contains(r"\b[a-z]{4,} ")
    posts = posts.select(
        "id",
        text=pl.when(in_dialect).then(text.str.replace_all(r"\b([a-z]{4,}) ", "${1}ish ")).otherwise(text),
        profile=pl.when(in_dialect & (row % 9 == 0)).then(pl.lit("pcm")).otherwise("code"),
        person=pl.when(in_dialect).then(pl.lit("pcm")).otherwise("planted"),
        number=row,
    )
    posts = posts.with_columns(
        author=pl.format("{} {}", "person", row // 50),
        text=pl.when(row % 7 == 0).then(text + " with Anna Bell (@ Grand Hotel)").otherwise(text),
        shouted=text.str.to_uppercase() + " now",
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("keys"))
        posts.write_csv("posts.csv")
        shutil.copy(model_folder / "model.npz", folder)
        posts.head(300).with_columns(lang="person").write_csv("gold.csv")
        (folder / "old.csv").write_text((folder / "gold.csv").read_text("utf-8"), "latin-1", "ignore")
        posts.filter(row % 2 == 0, person="es").select("text", lang="person").write_csv("words.csv")
        post = posts.row(0, named=True)
        verdict = Verdict(
            id=post["id"], text=post["text"], target="en", queue="disagreements", answer="other"
        )
        append_verdict(folder / "verdicts.jsonl", verdict)
        yield


def variants(*arguments):
    return plan_sweep([*BASE.split(), *arguments], multirun=True).variants


def study_of(config):
    return load_study(config, identify(config))


def warnings(*arguments):
    jobs = variants(*arguments)
    return list(inert.warnings(jobs, study_of(jobs[0].config).posts))


@cache
def result(*arguments):
    """A hash of the final model's probabilities and of the final labels."""
    (config,) = (variant.config for variant in variants(*arguments))
    posts, judge = study_of(config).posts, judge_of(config, identify(config))
    steps = learn(posts, config.settings(), judge=judge, workers=config.workers, cache=open_cache(config))
    last = [step for step in steps if isinstance(step, Evaluation)][-1]
    return digest(np.asarray(last.fit.classifier.probability(posts.texts)), last.labels.values)


def test_these_tests_cover_every_key():
    assert {*ACTING, *CONDITIONAL, *IDLE, *INPUTS, "eval.baselines"} == set(DEFAULTS)  # see test_baselines.py


@pytest.mark.parametrize("key", ACTING)
def test_a_key_changes_the_default_pipelines_result_and_gets_no_warning(key):
    assert result(f"{key}={ACTING[key]}") != result()
    assert not [each for each in warnings(f"{key}={ACTING[key]}") if re.search(f"{key}.* cannot", each)]


@pytest.mark.parametrize("key", CONDITIONAL)
def test_a_key_that_needs_other_settings_acts_under_them(key):
    value, needed = CONDITIONAL[key]
    assert result(*needed.split(), f"{key}={value}") != result(*needed.split())


def test_each_key_that_cannot_act_gets_a_warning_and_changes_nothing():
    values = IDLE | {key: value for key, (value, _) in CONDITIONAL.items()}
    for key, value in values.items():
        usual = "null" if DEFAULTS[key] is None else DEFAULTS[key]
        assert any(each.startswith(f"{key} cannot affect") for each in warnings(f"{key}={usual},{value}")), (
            key
        )
    assert result(*(f"{key}={value}" for key, value in values.items())) == result()


def test_what_the_from_scratch_learner_is_said_to_ignore_changes_nothing():
    (variant,) = variants("mixture.lexicon=false")
    ignored = inert.reasons(variant.config, study_of(variant.config).posts).keys() & ACTING
    changes = [f"{key}={ACTING[key]}" for key in sorted(ignored - {"train.most_posts"})]
    assert changes and result("mixture.lexicon=false", *changes) == result("mixture.lexicon=false")


@pytest.mark.parametrize("key", INPUTS)
def test_a_key_that_chooses_an_input_changes_what_is_read(key):
    def as_read(*arguments):
        study = study_of(variants(*arguments)[0].config)
        return study.posts.key, study.about["id"].to_list(), study.truth and study.truth.posts.rows()

    value, needed = INPUTS[key]
    assert as_read(*needed.split(), f"{key}={value}") != as_read(*needed.split())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("prefilter=non_latin,none data.path=latin.csv", "prefilter.rule cannot.* of some jobs: 0 posts"),
        ("prefilter.chars=ᚠ", "prefilter.chars cannot.*: 0 posts hold one of ᚠ"),
        ("prefilter=kelcey target=es", "prefilter.chars.* cannot.*chosen for target=en"),
        ("authors=true,false data.path=latin.csv", "authors cannot.*no authors"),
        ("train.most_posts=5000,9000", "train.most_posts cannot.*fewer posts"),
        ("relabel.trust=always relabel.judge=model", "relabel.trust cannot.*no judge"),
        ("relabel.rounds=0", "relabel.judge, relabel.top_k cannot.*no rounds"),
        ("eval.label=lang", "eval.label cannot.*no eval.gold"),
        ("features=default,kelcey", "from-scratch learner, so the learner changes too"),
    ],
)
def test_a_warning_gives_the_reason_also_where_the_posts_decide(arguments, words):
    pl.read_csv("posts.csv").filter(pl.col("person").is_in(["en", "es"])).drop("author").write_csv(
        "latin.csv"
    )
    assert pl.Series(warnings(*arguments.split()), dtype=pl.String).str.contains(words).any()


@pytest.mark.parametrize("arguments", ["", "prefilter=glob(*)", "mixture.borrowing=0.02,0.1 workers=2"])
def test_an_ordinary_sweep_gets_no_warning(arguments):
    assert warnings(*arguments.split()) == []


def test_a_sweep_warns_before_its_first_job_and_then_shows_one_row(swept, sweep_arguments, store):
    done = forked("run", *sweep_arguments, "relabel.top_k=100", "relabel.folds=2,3", cwd=swept, check=True)
    assert done.stderr.index("warning: relabel.folds cannot affect") < done.stderr.index("[folds=2] given")
    assert "The winner is folds=3" in done.stdout and "folds=2 gave the same model" in done.stdout
    assert "relabel.folds cannot affect" in last_sweep(store(swept)).warnings[0]
