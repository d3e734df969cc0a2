"""From a stream of bytes to records: JSON, tables and plain text."""

from tweetlang.reading.records import Options as Options
