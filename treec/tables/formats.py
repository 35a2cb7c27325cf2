"""Opening a path or standard input. The first bytes decide the format, so a file's name does not matter."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

import pyarrow as pa

from treec.files import PathLike
from treec.ir import DataError
from treec.notices import progress
from treec.tables.delimited import open_delimited
from treec.tables.header import refuse_repeated_header
from treec.tables.memory import arrow_source
from treec.tables.options import ReadOptions
from treec.tables.source import CHUNK_ROWS, Chunk, Source, listing, reading_file
from treec.tables.totals import refuse_totals

DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda stream: io.BufferedReader(pa.CompressedInputStream(stream, "zstd")),
}
PARQUET, ZIP, OLD_EXCEL = b"PAR1\x15", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
PROGRESS_BYTES = 20_000_000


@contextmanager
def open_file(path: PathLike, options: ReadOptions, needed: Collection[str]) -> Iterator[Source]:
    name = "standard input" if path == "-" else os.fspath(path)
    with ExitStack() as stack:
        with reading_file(name):
            if path == "-":
                if sys.stdin is None:
                    raise DataError(f"{name}: cannot read: it is closed")
                # A second buffer waits for enough bytes to tell the format, however slowly a pipe gives them.
                stream = io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer))
                stack.callback(stream.detach)
                source = _open_stream(stream, name, options, needed)
            elif Path(path).expanduser().is_dir():
                source = _open_folder(name)
            else:
                file = stack.enter_context(Path(path).expanduser().open("rb"))
                source = _open_stream(file, name, options, needed)
                if (size := os.fstat(file.fileno()).st_size) > PROGRESS_BYTES:
                    source.chunks = _tracked(
                        source.chunks, file, stack.enter_context(progress(f"reading {name}", size))
                    )
        source.chunks = _guarded(source.chunks, name)
        if source.is_text:
            source.chunks = refuse_totals(refuse_repeated_header(source.chunks, source), source)
        yield source


def _guarded(chunks: Iterator[Chunk], name: str) -> Iterator[Chunk]:
    with reading_file(name):
        yield from chunks


def _tracked(chunks: Iterator[Chunk], file: IO[bytes], advance: Callable[[float], None]) -> Iterator[Chunk]:
    done = 0
    for chunk in chunks:
        advance(file.tell() - done)
        done = file.tell()
        yield chunk


def _open_stream(stream: Any, name: str, options: ReadOptions, needed: Collection[str]) -> Source:
    start = stream.peek(8)
    if start.startswith(OLD_EXCEL):
        raise DataError(f"{name}: this is an old or password-protected Excel file; save it as xlsx or CSV")
    if start.startswith((PARQUET, ZIP)) and not stream.seekable():
        stream = io.BytesIO(stream.read())  # Both keep their index at the end.
    if start.startswith(PARQUET):
        from pyarrow.parquet import ParquetFile

        file = ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        return arrow_source(name, file.schema_arrow, partial(file.iter_batches, CHUNK_ROWS, use_threads=False))
    if start.startswith(ZIP):
        archive = zipfile.ZipFile(stream)
        if "[Content_Types].xml" in archive.namelist():
            from treec.tables.worksheets import open_worksheet

            return open_worksheet(stream, name, options, needed)
        stream = _only_member(archive, name)
    for magic, decompress in DECOMPRESSORS.items():
        if start.startswith(magic):
            stream = decompress(stream)
    return open_delimited(stream, name, options, needed)


def _only_member(archive: zipfile.ZipFile, name: str) -> Any:
    members = [member for member in archive.namelist() if not member.endswith("/") and "__MACOSX" not in member]
    if "mimetype" in members:
        raise DataError(f"{name}: this is an OpenDocument file; save it as xlsx or CSV")
    if len(members) != 1:
        raise DataError(f"{name}: the archive must hold one table, but holds {listing(members) or 'nothing'}")
    try:
        return archive.open(members[0])
    except RuntimeError as error:  # A password, or a method that zipfile lacks.
        raise DataError(f"{name}: cannot read: {error}") from None


def _open_folder(name: str) -> Source:
    from treec.tables.folders import Folder

    folder = Folder(name)
    return arrow_source(name, folder.schema, folder.batches)
