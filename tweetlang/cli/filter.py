"""`tweetlang filter`: the records that are in some language."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from tweetlang.cli.arguments import add_classifying, add_mixing, add_unchanged
from tweetlang.languages import ALL
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from tweetlang.classifier import Classifier


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_classifying(parser)
    keep = parser.add_argument_group("what to keep", "A post must meet each of these that you give.")
    keep.add_argument(
        "--language",
        metavar="CODES",
        help="posts in it, such as pt, or in any of pt,gl; default: the model's target",
    )
    keep.add_argument("--contains", metavar="CODES", help="posts with a real part in it, or in any of them")
    keep.add_argument("--mixed", action="store_true", help="posts that mix languages")
    keep.add_argument("--invert", action="store_true", help="write the other posts instead")
    add_mixing(parser)
    add_unchanged(parser)


def run(arguments: argparse.Namespace) -> None:
    import numpy as np

    from tweetlang.cli.batches import load_model, read_batches, texts_of
    from tweetlang.cli.output import write
    from tweetlang.cli.records import Output

    batches = read_batches(arguments)
    classifier = load_model(arguments)
    conditions, output = _conditions(arguments, classifier), Output()
    for batch in batches:
        if batch.count or batch.header:
            texts = texts_of(batch, classifier)
            is_kept = np.all([is_met(texts) for is_met in conditions], axis=0) != arguments.invert
            write(output.opening(batch))
            write(*batch.records([np.flatnonzero(is_kept)]))


def _conditions(arguments: argparse.Namespace, classifier: Classifier) -> list[Callable[[Any], Any]]:
    from tweetlang.cli.batches import known_codes

    conditions: list[Callable[[Any], Any]] = []
    if arguments.mixed or arguments.contains is not None:
        codes = (
            [] if arguments.contains is None else known_codes(arguments.contains, classifier, "--contains")
        )
        conditions.append(partial(_has_parts, classifier, codes, arguments.mixed, arguments.mixing))
    if arguments.language is not None:
        codes = known_codes(arguments.language, classifier, "--language")
        conditions.append(partial(classifier.predict, language=codes))
    if not conditions and classifier.target == ALL:
        raise TweetlangError(
            "This model knows many languages: name the one to keep, as in --language en, "
            "or use tweetlang split."
        )
    return conditions or [classifier.predict]


def _has_parts(
    classifier: Classifier, codes: list[str], mixed: bool, mixing: float | None, texts: Any
) -> Any:
    import numpy as np

    from tweetlang.classifier.spans import shares

    found = shares(classifier, texts, mixing)
    is_met = found.mixed | (not mixed)
    if codes:
        is_wanted = found.real & np.isin(found.codes, classifier.wanted(codes))
        is_met &= np.bincount(found.texts, is_wanted, len(texts)) > 0
    return is_met
