"""Unpack compressed files and archives as streams, even inside one another.

They are recognised by their content and not by their names. If one is damaged or cut off, everything before
the damage is kept, and the damage is noted for the report.
"""

import bz2
import io
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any

from backports import zstd
from isal import igzip_lib

from tweetlang.reading.records import NotPosts
from tweetlang.reading.sources.files import is_hidden, is_needed_first
from tweetlang.reading.sources.prefetch import prefetch
from tweetlang.runtime.errors import TweetlangError

CHUNK_BYTES = 2**22
_PIPE_BYTES = 2**20
MAX_LAYERS = 8

_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    rb"\x1f\x8b": partial(igzip_lib.IgzipDecompressor, flag=igzip_lib.DECOMP_GZIP),
    rb"BZh[1-9](1AY|\x17rE)": bz2.BZ2Decompressor,
    rb"\xfd7zXZ": lzma.LZMADecompressor,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(zstd.ZstdDecompressor, options=_LONG_WINDOW),
}
_COMPRESSED_SUFFIXES = {".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd"}
_DAMAGE: tuple[Any, ...] = (
    OSError,
    RuntimeError,
    ValueError,
    igzip_lib.IsalError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
)


@dataclass
class Member:
    """A file, or a file inside an archive, as a stream of bytes."""

    name: str
    """Its path from the folder that all inputs share, which stays the same if that folder is moved."""
    shown: str
    """Its path as messages show it."""
    chunks: Iterator[bytes]
    named: bool
    """Whether the user named this very file, and not a folder, glob or archive that holds it."""
    path: Path | None = None
    """Set while `chunks` are exactly the bytes of a regular file."""
    damages: dict[str, str] = field(default_factory=dict)
    """Why files ended early, by `shown`. An archive shares this with everything inside it."""
    frame: Any = None
    """Set if this stands for a data frame, which has no bytes."""

    @property
    def damage(self) -> str | None:
        return self.damages.get(self.shown)

    def note_damage(self, what_happened: str) -> None:
        self.damages.setdefault(self.shown, what_happened)

    @property
    def suffix(self) -> str:
        """The file suffix that describes the content, such as `.json` for `a.json.gz`."""
        suffixes = PurePosixPath(self.name.lower()).suffixes
        return next((suffix for suffix in reversed(suffixes) if suffix not in _COMPRESSED_SUFFIXES), "")

    def peek(self, enough: Callable[[bytes], object]) -> bytes:
        """Return the first bytes without consuming them. Stop waiting for input once they are `enough`."""
        head = b""
        while not enough(head) and (chunk := next(self.chunks, None)) is not None:
            head += chunk
        self.chunks = chain([head] if head else [], self.chunks)
        return head


def chunks_of(file: Any) -> Iterator[bytes]:
    """Yield whatever an unbuffered file has ready, piece by piece."""
    return iter(partial(file.read, CHUNK_BYTES), b"")


@contextmanager
def seekable(member: Member, kind: str) -> Iterator[IO[bytes]]:
    """Give the member as a seekable file, and turn any error of the library that reads it into `NotPosts`."""
    with member.path.open("rb") if member.path else tempfile.TemporaryFile() as file:
        if not member.path:
            file.writelines(member.chunks)
        try:
            yield file
        except TweetlangError:
            raise
        except MemoryError as error:
            raise NotPosts("there is not enough memory to unpack it") from error
        except Exception as error:
            raise NotPosts(f"it cannot be opened as {kind}, and may be cut off ({error})") from error


def widen_pipe(file: Any) -> None:
    """Enlarge a pipe's buffer where the system allows it, so that a fast writer need not wait."""
    with suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def unpack(member: Member, layers: int = 0, is_threaded: bool = False) -> Iterator[Member]:
    """Yield the plain files inside `member`. Each must be read before the next is taken.

    If `is_threaded`, the outermost layer of compression is undone in a background thread.
    """
    if layers > MAX_LAYERS:
        raise TweetlangError(f"{member.shown} is packed beyond the limit of {MAX_LAYERS} layers.")
    head = member.peek(_shows_its_kind)
    inner = _contents(member, head, is_threaded)
    if inner is None:
        yield member
        return
    for content in inner:
        yield from unpack(content, layers + 1)


def is_workbook(member: Member, head: bytes) -> bool:
    """Tell whether a zip file is an Excel workbook."""
    first_name = head[30:60]
    return head.startswith(b"PK\x03\x04") and (
        member.suffix in (".xlsx", ".xlsm")
        or first_name.startswith((b"[Content_Types].xml", b"_rels/", b"docProps/", b"xl/"))
    )


def _shows_its_kind(head: bytes) -> bool:
    """Tell whether these first bytes are enough to recognise any container, or to rule one out."""
    return len(head) >= tarfile.BLOCKSIZE or (b"\n" in head and b"\0" not in head)


def _contents(member: Member, head: bytes, is_threaded: bool) -> Iterable[Member] | None:
    """Remove one layer of packing. Return None if the member is a plain file."""
    for magic, decompressor in _DECOMPRESSORS.items():
        if re.match(magic, head):
            plain = _decompress(member.chunks, decompressor)
            member.chunks = _until_damage(prefetch(plain) if is_threaded else plain, member)
            member.path = None
            return [member]
    if head[257:263] in (b"ustar\0", b"ustar "):
        return _members(member, _tar_entries(member.chunks))
    if head.startswith(b"PK\x03\x04") and not is_workbook(member, head):
        if member.path and zipfile.is_zipfile(member.path):
            return _members(member, _zip_entries(member.path))
        return _members(member, _streamed_zip_entries(member.chunks))
    return None


def _members(archive: Member, entries: Iterator[tuple[str, Iterator[bytes]]]) -> Iterator[Member]:
    for name, chunks in _until_damage(entries, archive):
        path = PurePosixPath(name)
        if not is_hidden(path):
            member = Member(f"{archive.name}/{path}", f"{archive.shown}/{path}", chunks, named=False)
            member.chunks, member.damages = _until_damage(chunks, member), archive.damages
            yield member


def _until_damage(items: Iterator[Any], member: Member) -> Iterator[Any]:
    """Stop at a damaged part and note it, instead of raising, so that everything before it is kept."""
    try:
        yield from items
    except EOFError:
        member.note_damage("is cut off")
    except _DAMAGE as error:
        member.note_damage(f"cannot be unpacked to its end ({error})")


def _decompress(chunks: Iterator[bytes], new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """Decompress one or more streams in a row.

    The libraries' own file objects would wait for a full buffer on a pipe, and would lose that buffer if the
    file is cut off.
    """
    data = b""
    while data or (data := next(chunks, b"")):
        decompressor = new_decompressor()
        while not decompressor.eof:
            if plain := decompressor.decompress(data, CHUNK_BYTES):
                yield plain
            data = b""
            if not plain and decompressor.needs_input and not (data := next(chunks, b"")):
                raise EOFError
        data = decompressor.unused_data.lstrip(b"\0")


class _ChunkFile(io.RawIOBase):
    """Presents an iterator of chunks as a file, for tarfile."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks

    def read(self, size: int = -1) -> bytes:
        """Return a chunk of any size, which tarfile's stream mode then buffers."""
        return next(self._chunks, b"")


def _tar_entries(chunks: Iterator[bytes]) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yield the name and content of each file in a tar stream. Raise if it ends early or is broken."""
    with tarfile.open(fileobj=_ChunkFile(chunks), mode="r|") as archive:
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            if entry.isfile():
                content = _next_bytes(archive.fileobj, entry.size)
                yield entry.name, chain(content)
                if archive.fileobj.tell() < entry.offset_data + entry.size and not any(content):
                    raise EOFError
        if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError
        if any(chunk.strip(b"\0") for chunk in chunks_of(archive.fileobj)):
            raise tarfile.ReadError("an entry has a broken header")


def _next_bytes(file: Any, size: int) -> Iterator[bytes]:
    while size:
        chunk = file.read(min(size, CHUNK_BYTES))
        if not chunk:
            raise EOFError
        size -= len(chunk)
        yield chunk


def _zip_entries(path: Path) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yield the name and content of each file in a zip, in order of name."""

    def chunks(entry: zipfile.ZipInfo) -> Iterator[bytes]:
        if entry.flag_bits & 1:
            raise ValueError("it needs a password")
        with archive.open(entry) as file:
            yield from chunks_of(file)

    with zipfile.ZipFile(path) as archive:
        for entry in sorted(
            archive.infolist(), key=lambda entry: (not is_needed_first(entry.filename), entry.filename)
        ):
            if not entry.is_dir():
                yield entry.filename, chunks(entry)


def _streamed_zip_entries(chunks: Iterator[bytes]) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Read a zip without its index, because it is cut off, piped, or inside another archive."""
    from stream_unzip import TruncatedDataError, UnzipError, stream_unzip

    def explained(items: Iterable[Any]) -> Iterator[Any]:
        try:
            yield from filter(None, items)
        except TruncatedDataError as error:
            raise EOFError from error
        except UnzipError as error:
            raise zipfile.BadZipFile(type(error).__name__) from error

    for name, _, content in explained(stream_unzip(chunks)):
        rest = explained(content)
        if not name.endswith(b"/"):
            yield name.decode(errors="replace"), chain(rest)
        for _ in rest:
            pass
