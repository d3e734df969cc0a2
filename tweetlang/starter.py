"""The starter: a model of every listed language, which `python -m wordlists` makes from the word lists alone.

`python -m tweetlang.starter FILE` writes a copy of it.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from tweetlang.classifier import Classifier
from tweetlang.runtime.errors import TweetlangError

STARTER = Path(__file__).with_name("starter.npz")


def load_starter() -> Classifier:
    return Classifier.load(STARTER)


def main() -> int:
    parser = argparse.ArgumentParser("python -m tweetlang.starter", description="Copy the starter model.")
    parser.add_argument("file", help="where to write it, such as starter.npz")
    try:
        load_starter().save(parser.parse_args().file)
    except TweetlangError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
