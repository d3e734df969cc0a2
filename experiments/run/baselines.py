"""Score existing language detectors on a sweep's evaluation posts, and store each as an MLflow run.

A *sweep* is one `python -m experiments.run` command, which trains some models and ranks them on a
leaderboard. The *baselines* appear there below the trained models. They are:

- each stored model or Python function that is listed in `eval.baselines`;
- the *judge*, which is the field, function or language model that training asks about doubtful posts. It is
  scored only if its answers are already at hand, since asking it may be slow or cost money.

A baseline's run has no model, so it cannot be promoted to production. The *truth* is the held-out set of
posts whose languages are known. The *target* is the one language to recognise, or "all".
"""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import polars as pl

from experiments.records import runs
from experiments.run.inputs import Inputs, judge_of, load_study, posts_with_judges_field
from experiments.run.job import truth_tables, write_tables
from experiments.run.mlflow_run import Origin, reuse_finished, running
from experiments.schema import PLANTED, Config
from tweetlang import TweetlangError, load
from tweetlang.evaluation.measure import quality, score_answers
from tweetlang.evaluation.truth import Truth, answers_from_claims
from tweetlang.languages import ALL, UNKNOWN
from tweetlang.method.judge_answers import interpret
from tweetlang.method.judge_errors import JudgeError
from tweetlang.method.judges import FieldJudge, load_function
from tweetlang.runtime.cache import digest

LEAST_ANSWERED = 0.9  # the judge is scored if its answers are known for this share of the truth


def record_baselines(sweep: Origin, config: Config, inputs: Inputs) -> None:
    """Add this config's baselines to the sweep. An earlier run with the same answers is reused."""
    study = load_study(config, inputs)
    if study.truth is None and config.eval.baselines:
        raise TweetlangError("eval.baselines needs truth. Give eval.gold, or review a sample of the posts.")
    for name, predictions in _predictions(config, inputs, study.truth) if study.truth else ():
        key = digest(name, predictions.write_json(), config.target)
        # A run belongs to a sweep under a job's number and name. Baselines all take the number 0.
        if not reuse_finished(sweep, key, 0, name):
            tags = {runs.BASELINE_TAG: "true", runs.KEY_TAG: key, runs.MEMBER_TAG + sweep.id: f"0 {name}"}
            with running(sweep, name, tags) as recorder, recorder.files() as folder:
                recorder.params({"target": config.target, "eval.gold": config.eval.gold})
                recorder.study(study, inputs)
                recorder.metrics(quality(predictions))
                write_tables(truth_tables(predictions), folder)


def _predictions(config: Config, inputs: Inputs, truth: Truth) -> Iterator[tuple[str, pl.DataFrame]]:
    """Yield each baseline's name, and the truth posts with its answers."""
    texts, target = truth.posts["text"].to_list(), config.target
    for name in config.eval.baselines:
        try:
            yield f"baseline: {name}", _score(truth, target, _ask(name, texts, target))
        except JudgeError as error:
            # A baseline is loaded and parsed by the same code as a judge, whose errors say "the judge". The
            # exception that a baseline function itself raised may quote an API key. So it becomes the second
            # argument of `JudgeError`, which is shown to the user but never stored in MLflow.
            problem = re.sub("(?i)the judge", "the baseline", error.stored.rstrip("."))
            raise JudgeError(f"eval.baselines={name}: {problem}", str(error.__cause__ or "")) from None
    answers = _known_judge_answers(config, inputs, truth)
    if sum(answer is not None for answer in answers) >= LEAST_ANSWERED * len(texts):
        with suppress(JudgeError):  # if its answers cannot be read, training will report that
            yield f"baseline: the judge {config.relabel.judge}", _score(truth, target, answers)


def _ask(name: str, texts: list[str], target: str) -> list[object]:
    """Get an answer for each text from a stored model, or from a function named as `module:function`."""
    if not re.search(r":\w+$", name):
        model = load(name)
        if target == ALL and model.target != ALL:
            raise TweetlangError(f"eval.baselines={name} knows only {model.target}, but the target is all.")
        # Runs are scored at a threshold of 0.5, so a pin's own threshold would make the comparison unfair.
        return (model.detect(texts) if target == ALL else model.predict(texts, 0.5, target)).tolist()
    function = load_function(name, "eval.baselines")
    try:
        answers = list(function(texts))
    except (Exception, SystemExit) as error:
        raise JudgeError(f"it failed with {type(error).__name__}") from error
    if len(answers) != len(texts):
        raise JudgeError(f"it gave {len(answers):,} answers for {len(texts):,} texts")
    return answers


def _known_judge_answers(config: Config, inputs: Inputs, truth: Truth) -> list[object]:
    """Return the judge's answer for each truth post, as far as it is known without asking the judge."""
    judge = judge_of(config, inputs)
    if judge is None or (config.relabel.judge == PLANTED and not config.data.path):
        return []  # on the synthetic demo, this judge reads the true languages, so its score says nothing
    if not isinstance(judge, FieldJudge):  # a function or language model may have cached answers
        return judge.known(np.arange(len(truth.posts)), truth.posts["text"].to_list())
    with suppress(TweetlangError):  # a separate evaluation file (`eval.gold`) may lack the judge's field
        posts = posts_with_judges_field(config, inputs)
        return truth.posts.join(posts, "text", "left", maintain_order="left")["answer"].to_list()
    return []


def _score(truth: Truth, target: str, answers: list[object]) -> pl.DataFrame:
    """Score raw answers. No answer counts as "no language" for `target=all`, and otherwise as "no"."""
    # `interpret` turns each raw answer into a *claim*: a language code, a denial such as `not-en`, or None.
    claims = pl.Series(interpret(answers, target).claims, dtype=pl.String).fill_null(UNKNOWN)
    said = answers_from_claims(claims, target).fill_null(False) if target != ALL else claims
    # Baselines give no probabilities, so that column is null.
    return score_answers(truth, said, pl.repeat(None, len(said), dtype=pl.Float64, eager=True))
