"""The one reader of posts.

    files -> containers -> formats -> envelopes -> platforms or columns -> stream -> corpus

`stream` gives batches in constant memory; `corpus` gathers them into a table.
"""

from tweetlang.reading.corpus import Corpus, read_gold, read_posts
from tweetlang.reading.files import find_files
from tweetlang.reading.records import Fields
from tweetlang.reading.report import Report

__all__ = ["Corpus", "Fields", "Report", "find_files", "read_gold", "read_posts"]
