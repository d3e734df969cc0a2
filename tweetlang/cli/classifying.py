"""What `predict`, `filter` and `split` share: the model, and the posts as they stream by."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import tweetlang
from tweetlang.cli.arguments import reading_options
from tweetlang.cli.output import say
from tweetlang.reading.records import Batch
from tweetlang.reading.report import Report
from tweetlang.reading.stream import PostStream

if TYPE_CHECKING:
    from tweetlang.classifier import Classifier


def read_batches(arguments: argparse.Namespace, outputs: Sequence[os.stat_result] = ()) -> Iterator[Batch]:
    """Starts on a file at once, so that the processes which read it are busy while the model loads."""
    options = replace(reading_options(arguments), plain_text=True, workers=arguments.jobs, texts_only=True)
    stream = PostStream(arguments.files, options, outputs=[os.fstat(sys.stdout.fileno()), *outputs])
    batches = iter(stream)
    started = chain(list(islice(batches, 1)), batches) if stream.starts_with_a_file else batches
    return _with_warnings(started, stream.report)


def _with_warnings(batches: Iterator[Batch], report: Report) -> Iterator[Batch]:
    warned = 0
    for batch in batches:
        yield batch
        if report.posts:
            for entry in report.skipped[warned:]:
                say(f"Skipped {entry}")
            warned = len(report.skipped)
    del report.skipped[:warned]
    for line in report.omissions():
        say(line)


def load_model(arguments: argparse.Namespace) -> Classifier:
    """Scoring needs no BLAS, which Numba would import, and Numba's start-up objects are never garbage."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        classifier = tweetlang.load(arguments.model, threshold=arguments.threshold)
        with _unimportable("scipy.linalg.cython_blas"):
            classifier.probability(["load the kernel"])
    finally:
        gc.freeze()
        gc.set_threshold(100_000)  # a batch's rows are no garbage either
        gc.enable()
    return classifier


def language_of(arguments: argparse.Namespace, classifier: Classifier) -> str | None:
    """The code for `--language`, which the model must know."""
    from tweetlang.settings import one_language

    language = arguments.language
    if language is not None and language not in classifier.languages:
        language = one_language(language, "--language ")
    classifier.wanted(language)
    return language


@contextmanager
def _unimportable(module: str) -> Iterator[None]:
    modules: dict[str, Any] = sys.modules
    modules.setdefault(module, None)
    try:
        yield
    finally:
        if modules[module] is None:
            del modules[module]
