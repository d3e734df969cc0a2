"""The starter: a model of every listed language, made from the word lists alone.

It is made on first use and kept in the user's cache folder. `python -m tweetlang.starter FILE` makes it anew.
"""

from __future__ import annotations

import argparse
import sys
from typing import Any

from numpy.typing import NDArray

from tweetlang.classifier import Classifier
from tweetlang.classifier.file import as_arrays, from_arrays
from tweetlang.languages import ALL
from tweetlang.runtime.cache import user_cache
from tweetlang.runtime.errors import TweetlangError


def load_starter() -> Classifier:
    return Classifier(ALL, from_arrays(user_cache().remember("starter", _make))[0])


def _make() -> dict[str, NDArray[Any]]:
    from tweetlang.mixture.listed import read_lists
    from wordlists.starter import make_starter

    print("Making the starter model from the word lists. This is done only once.", file=sys.stderr)
    return as_arrays(make_starter(read_lists()).model)


def main() -> int:
    parser = argparse.ArgumentParser("python -m tweetlang.starter", description="Make the starter model.")
    parser.add_argument("file", help="where to write it, such as starter.npz")
    path = parser.parse_args().file
    try:
        Classifier(ALL, from_arrays(_make())[0]).save(path)
    except TweetlangError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
