"""Read posts from files and data frames. Every command, run and notebook call uses this one reader.

The data flows through the subpackages in this order:

- `sources` finds the files, and unpacks archives and compression into streams of bytes;
- `formats` detects JSON, CSV, Parquet and so on, and cuts the bytes into records (JSON values or rows);
- `platforms` finds the post in each record, and leaves out private posts and events such as likes;
- `stream` yields the posts in batches, in bounded memory;
- `corpus` collects the batches into one table, without deleted posts and repeats, and chooses the labels.
"""

from tweetlang.reading.corpus import Corpus, read_posts
from tweetlang.reading.gold import read_gold
from tweetlang.reading.records import Fields, Options
from tweetlang.reading.report import Report
from tweetlang.reading.sources.files import find_files, holds_verdicts

__all__ = ["Corpus", "Fields", "Options", "Report", "find_files", "holds_verdicts", "read_gold", "read_posts"]
