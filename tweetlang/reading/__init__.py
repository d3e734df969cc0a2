"""The one reader of posts.

    files -> containers -> formats -> envelopes -> platforms or columns -> stream -> corpus

`stream` gives batches in constant memory; `corpus` gathers them into a table.
`flat` and `tweet_lines` are short cuts for the commonest records, and are tested to change nothing.
"""

from tweetlang.reading.columns import clean_texts
from tweetlang.reading.corpus import Corpus, read_posts
from tweetlang.reading.files import find_files, holds_verdicts
from tweetlang.reading.formats import Options
from tweetlang.reading.gold import read_gold
from tweetlang.reading.labels import label_codes
from tweetlang.reading.records import Fields
from tweetlang.reading.report import Report

__all__ = [
    "Corpus",
    "Fields",
    "Options",
    "Report",
    "clean_texts",
    "find_files",
    "holds_verdicts",
    "label_codes",
    "read_gold",
    "read_posts",
]
