"""Lines of Twitter's v1 format, of which only the ids and texts are wanted: most are skimmed, not decoded."""

from collections.abc import Iterator

from tweetlang.reading.ahead import ahead
from tweetlang.reading.containers import Member, mapped_chunks
from tweetlang.reading.envelopes import Extractor
from tweetlang.reading.json_lines import numbered, parse_lines
from tweetlang.reading.lines import Block, blocks
from tweetlang.reading.platforms import TweetV1
from tweetlang.reading.records import Batch, Fields

DECODED_BYTES = 2**16
"""Of a file's start. A smaller file is not worth loading the kernels for."""


def are_tweets(lines: list[bytes]) -> bool:
    extractor = Extractor(Fields())
    parse_lines(lines, extractor)
    return extractor.shape is TweetV1


def read_tweet_lines(member: Member, workers: int) -> Iterator[Batch]:
    """As `read_json_lines`, for `Options.texts_only`."""
    member.chunks = _starting_small(mapped_chunks(member.path) if member.path else member.chunks)
    return numbered(_batches(blocks(member), is_threaded=workers > 1 and not member.is_in_archive))


def _starting_small(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(chunks, b"")
    yield from (first[:DECODED_BYTES], first[DECODED_BYTES:])
    yield from chunks


def _batches(rest: Iterator[Block], is_threaded: bool) -> Iterator[Batch]:
    extractor, size = Extractor(Fields()), 0
    for block in rest:
        yield parse_lines(block.lines(), extractor)
        if (size := size + len(block.chunk)) >= DECODED_BYTES:
            yield from _skimmed(rest, extractor, is_threaded)


def _skimmed(rest: Iterator[Block], extractor: Extractor, is_threaded: bool) -> Iterator[Batch]:
    from tweetlang.reading.fast_json import Skim

    skims = map(Skim, rest)
    for skim in ahead(skims) if is_threaded else skims:
        shape = extractor.shape
        batch = skim.batch(extractor)
        if batch is None:
            extractor.shape = shape
        yield batch or parse_lines(skim.block.lines(), extractor)
