"""The one reader of posts.

    sources -> formats -> platforms -> stream -> corpus

`stream` gives batches in constant memory; `corpus` gathers them into a table.
`fast` is a short cut through large files, and is tested to change nothing.
"""

from tweetlang.reading.corpus import Corpus, read_posts
from tweetlang.reading.gold import read_gold
from tweetlang.reading.labels import label_codes
from tweetlang.reading.records import Fields, Options
from tweetlang.reading.report import Report
from tweetlang.reading.sources.files import find_files, holds_verdicts

__all__ = [
    "Corpus",
    "Fields",
    "Options",
    "Report",
    "find_files",
    "holds_verdicts",
    "label_codes",
    "read_gold",
    "read_posts",
]
