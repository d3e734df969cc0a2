"""The starter: the model that ships with the package, and needs no training.

It is a language classifier made from the package's word frequency lists alone, without any posts.
`python -m wordlists` builds it, and `python -m tweetlang.starter FILE` writes a copy.
"""

import argparse
import sys
from pathlib import Path

from tweetlang.classifier import Classifier
from tweetlang.runtime.errors import TweetlangError

STARTER = Path(__file__).with_name("starter.npz")


def load_starter() -> Classifier:
    """Return the starter. Its file is read only once in a process."""
    return Classifier.load(STARTER)


def main() -> int:
    """Write a copy of the starter to the file named on the command line, and return the exit code."""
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
