"""`python -m wordlists` rebuilds the shipped language data. Only files whose content changes are written."""

from __future__ import annotations

import argparse
import sys

from tweetlang.languages.lists import DATA
from tweetlang.languages.table import VARIETIES
from tweetlang.runtime.errors import TweetlangError
from wordlists.building import write_list
from wordlists.packages import check_installed


def main() -> int:
    argparse.ArgumentParser("python -m wordlists", description=__doc__).parse_args()
    try:
        check_installed()
        changed = list(filter(write_list, VARIETIES))
    except TweetlangError as error:
        print(error, file=sys.stderr)
        return 1
    for path in DATA.glob("*.xz"):
        if path.stem not in VARIETIES:
            path.unlink()
    print(f"{len(changed)} of {len(VARIETIES)} lists changed: {' '.join(changed)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
