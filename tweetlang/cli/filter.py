"""`tweetlang filter`: the records that are in one language."""

import argparse
from itertools import compress

from tweetlang.cli.arguments import add_classifying, add_unchanged
from tweetlang.languages import ALL
from tweetlang.runtime.errors import TweetlangError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_classifying(parser)
    parser.add_argument("--language", help="the one to keep, such as pt; default: the model's target")
    parser.add_argument("--invert", action="store_true", help="write the other posts instead")
    add_unchanged(parser)


def run(arguments: argparse.Namespace) -> None:
    from tweetlang.cli.classifying import language_of, load_model, read_batches
    from tweetlang.cli.output import write
    from tweetlang.cli.records import Records

    batches = read_batches(arguments)
    classifier = load_model(arguments)
    language = language_of(arguments, classifier)
    if language is None and classifier.target == ALL:
        raise TweetlangError(
            "This model knows many languages: name the one to keep, as in --language en, "
            "or use tweetlang split."
        )
    records = Records(arguments.unchanged)
    for batch in batches:
        if batch.count or batch.header:
            is_kept = classifier.predict(batch.texts(), language=language) != arguments.invert
            write(records.encode(batch, compress(batch.records(), is_kept.tolist())))
