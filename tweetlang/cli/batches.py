"""What `predict`, `filter` and `split` share: the model, and the posts as they stream by."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import tweetlang
from tweetlang.cli.arguments import reading_options
from tweetlang.cli.output import say
from tweetlang.reading.records import Batch
from tweetlang.reading.report import Report
from tweetlang.reading.sources.ahead import ahead
from tweetlang.reading.stream import PostStream
from tweetlang.reading.texts import for_reading
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from tweetlang.classifier import Classifier


def read_batches(arguments: argparse.Namespace, outputs: Sequence[os.stat_result] = ()) -> Iterator[Batch]:
    """With more than one job, a thread reads while the caller classifies."""
    options = replace(reading_options(arguments), plain_text=True, texts_only=True, workers=arguments.jobs)
    if "unchanged" in arguments:
        options = replace(options, records=True, guard=not arguments.unchanged)
    stream = PostStream(arguments.files, options, outputs=[os.fstat(sys.stdout.fileno()), *outputs])
    stream.report.streamed = True
    return _with_warnings(ahead(iter(stream)) if arguments.jobs > 1 else iter(stream), stream.report)


def texts_of(batch: Batch, classifier: Classifier) -> Any:
    """As they were written, but for a model of an earlier release, whose tokeniser undoes no HTML."""
    texts = batch.column("text")
    return texts if classifier.model.featuriser.mends else list(map(for_reading, texts))


def _with_warnings(batches: Iterator[Batch], report: Report) -> Iterator[Batch]:
    warned = 0
    for batch in batches:
        yield batch
        if report.posts:
            for entry in report.skipped[warned:]:
                say(f"Skipped {entry}")
                warned += 1
    del report.skipped[:warned]
    for line in report.omissions():
        say(line)


def load_model(arguments: argparse.Namespace) -> Classifier:
    """Scoring needs no BLAS, which Numba would import, and Numba's start-up objects are never garbage."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        classifier = tweetlang.load(arguments.model)
        languages = arguments.languages and known_codes(arguments.languages, classifier, "--languages")
        classifier = classifier.using(arguments.threshold, languages, arguments.jobs)
        with _unimportable("scipy.linalg.cython_blas"):
            classifier.probability(["load the kernel"])
    finally:
        gc.freeze()
        gc.set_threshold(100_000)  # a batch's rows are no garbage either
        gc.enable()
    return classifier


def known_codes(written: str, classifier: Classifier, option: str) -> list[str]:
    """The codes in an option's value, which the model must know."""
    from tweetlang.settings import one_language

    named = (each.strip() for each in written.split(","))
    codes = [each if each in classifier.languages else one_language(each, f"{option} ") for each in named]
    classifier.wanted(codes)
    return codes


def language_of(arguments: argparse.Namespace, classifier: Classifier) -> str | None:
    """For a command whose `--language` takes only one."""
    if arguments.language is None:
        return None
    code, *others = known_codes(arguments.language, classifier, "--language")
    if others:
        raise TweetlangError(f"{arguments.command} takes one language in --language.")
    return code


@contextmanager
def _unimportable(module: str) -> Iterator[None]:
    modules: dict[str, Any] = sys.modules
    modules.setdefault(module, None)
    try:
        yield
    finally:
        if modules[module] is None:
            del modules[module]
