"""Bytes in any encoding, as blocks of whole lines of UTF-8."""

import codecs
from collections.abc import Iterator
from typing import IO, NamedTuple

from treec.ir import DataError, UnsupportedError
from treec.notices import notice

BLOCK_BYTES = 1 << 20
MAX_LINE_BYTES = 10_000_000


class Block(NamedTuple):
    content: bytes
    first_line: int
    lines: int


def read_blocks(stream: IO[bytes], name: str, encoding: str | None) -> Iterator[Block]:
    """Every block ends with a line end."""
    line, rest = 1, b""
    try:
        for piece in _as_utf8(stream, name, encoding):
            content = rest + piece
            # A last CR may be half of a CRLF.
            end = max(content.rfind(b"\n"), content.rfind(b"\r", 0, -1)) + 1
            content, rest = content[:end], content[end:]
            if len(rest) > MAX_LINE_BYTES:
                raise UnsupportedError(f"{name}, line {line}: a line is limited to {MAX_LINE_BYTES // 10**6} MB")
            if content:
                block = Block(content if line > 1 else content.removeprefix(codecs.BOM_UTF8), line, _lines(content))
                yield block
                line += block.lines
    except UnicodeDecodeError as error:
        line += _lines(rest + error.object[: error.start].decode(error.encoding, "replace").encode())
        raise DataError(
            f"{name}, line {line}: this is not {encoding or error.encoding} text; "
            "if the file is a table, name its encoding with --encoding"
        ) from None
    except UnicodeError as error:
        raise DataError(f"{name}: this is not {encoding} text: {error}") from None
    if rest:
        yield Block((rest if line > 1 else rest.removeprefix(codecs.BOM_UTF8)) + b"\n", line, 1)


def _lines(content: bytes) -> int:
    feeds = content.count(b"\n")
    return feeds + content.count(b"\r") - content.count(b"\r\n") if b"\r" in content else feeds


def _as_utf8(stream: IO[bytes], name: str, encoding: str | None) -> Iterator[bytes]:
    decoder = None
    while piece := stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES):
        # Plain ASCII says nothing about the encoding, so the choice waits for a piece that does.
        if decoder is None and (encoding or not piece.isascii() or b"\0" in piece):
            decoder = codecs.getincrementaldecoder(encoding or _detect(piece, name))()
        yield piece if decoder is None else decoder.decode(piece).encode()
    if decoder is not None:
        yield decoder.decode(b"", final=True).encode()


def _detect(piece: bytes, name: str) -> str:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(piece, encoding_era=era, max_bytes=len(piece), prefer_superset=True, compat_names=False)
    encoding = found["encoding"] or "utf-8"
    if not encoding.startswith("utf") and not piece.isascii():
        notice(f"{name}: read as {encoding}; if its text looks wrong, name the encoding with --encoding")
    return encoding
