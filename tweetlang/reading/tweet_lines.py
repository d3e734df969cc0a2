"""Lines of Twitter's v1 format, of which only the ids and texts are wanted: most are skimmed, not decoded."""

from collections.abc import Iterator
from itertools import chain, islice

from tweetlang.reading.ahead import ahead
from tweetlang.reading.containers import Member, mapped_chunks
from tweetlang.reading.envelopes import Extractor
from tweetlang.reading.json_lines import numbered, parse_lines
from tweetlang.reading.lines import blocks
from tweetlang.reading.platforms import TweetV1
from tweetlang.reading.records import Batch, Fields

DECODED_BLOCKS = 1
"""A small file is not worth loading the kernels for."""


def are_tweets(lines: list[bytes]) -> bool:
    extractor = Extractor(Fields())
    parse_lines(lines, extractor)
    return extractor.shape is TweetV1


def read_tweet_lines(member: Member, workers: int) -> Iterator[Batch]:
    """As `read_json_lines`, for `Options.texts_only`."""
    if member.path:
        member.chunks = mapped_chunks(member.path)
    return numbered(_batches(member, is_threaded=workers > 1 and member.path is not None))


def _batches(member: Member, is_threaded: bool) -> Iterator[Batch]:
    extractor, rest = Extractor(Fields()), blocks(member)
    for block in islice(rest, DECODED_BLOCKS):
        yield parse_lines(block.lines(), extractor)
    if (following := next(rest, None)) is None:
        return
    from tweetlang.reading.skimming import Skim

    skims = map(Skim, chain([following], rest))
    for skim in ahead(skims) if is_threaded else skims:
        shape = extractor.shape
        batch = skim.batch(extractor)
        if batch is None:
            extractor.shape = shape
        yield batch or parse_lines(skim.block.lines(), extractor)
