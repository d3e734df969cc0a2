"""`python -m wordlists` rebuilds the word lists and the starter, and writes the files that change."""

from __future__ import annotations

import argparse
import sys

from tweetlang.languages.lists import DATA
from tweetlang.languages.table import VARIETIES
from tweetlang.runtime.errors import TweetlangError
from wordlists.build import write_list
from wordlists.packages import check_installed
from wordlists.starter import write_starter


def main() -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser("python -m wordlists", description=__doc__)
    parser.add_argument("--starter-only", action="store_true", help="keep the lists, and so need no sources")
    try:
        if not parser.parse_args().starter_only:
            _write_lists()
    except TweetlangError as error:
        print(error, file=sys.stderr)
        return 1
    print("The starter changed." if write_starter() else "The starter is up to date.")
    return 0


def _write_lists() -> None:
    """Rebuild every list, and delete those of varieties that have left the table."""
    check_installed()
    changed = list(filter(write_list, VARIETIES))
    for path in DATA.glob("*.xz"):
        if path.stem not in VARIETIES:
            path.unlink()
    print(f"{len(changed)} of {len(VARIETIES)} lists changed.", *changed)


if __name__ == "__main__":
    sys.exit(main())
