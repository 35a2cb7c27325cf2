"""CSV and its relatives. Arrow splits a block with one row on each line; the `csv` module takes any other."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress, islice
from typing import IO

import pyarrow as pa
import pyarrow.csv

from treec.ir import DataError, UnsupportedError
from treec.ir.phrases import counted
from treec.tables.decoding import MAX_LINE_BYTES, Block, read_blocks
from treec.tables.header import SAMPLE_ROWS, Record, find_header, used_width, usual_width
from treec.tables.options import ReadOptions
from treec.tables.source import Chunk, Source, chunk_of_records, fold

DELIMITERS = "\t;|,"
"""Where two fit equally well the earlier wins, since commas also turn up in numbers and names."""
MAX_COLUMNS = 100_000
TITLE_ROWS = 20
EXCEL_HINT = re.compile(rb'"?sep=([ -~\t])"?[\r\n]')


def open_delimited(stream: IO[bytes], name: str, options: ReadOptions, needed: Collection[str]) -> Source:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    blocks = read_blocks(stream, name, options.encoding)
    head = next(blocks, Block(b"", 1, 0))
    if head.content.lstrip().startswith((b'{"', b"[{", b"{\n", b"[\n", b"<?xml", b"<!DOCTYPE", b"<html", b"%PDF")):
        raise DataError(f"{name}: this is not a table; treec reads CSV, TSV, Parquet and xlsx")
    delimiter = options.delimiter
    if hint := EXCEL_HINT.match(head.content):
        head, delimiter = _from_line(head, 2), delimiter or hint[1].decode()
    delimiter = delimiter or _detect_delimiter(head, needed)
    sample = _sample(head, delimiter)
    if options.columns:
        header, header_line = list(options.columns), None
        body = 1 if sample and [cell.strip() for cell in sample[0].cells] == header else 0
    else:
        body = find_header(sample, needed, name, "line") + 1
        header_line, header = sample[body - 1]
    if len(header) > MAX_COLUMNS:
        raise UnsupportedError(f"{name}: the table has more than {MAX_COLUMNS:,} columns, which is the limit")
    splitter = _Splitter(name, delimiter, chain([head], blocks))
    chunks = splitter.chunks(header, sample[body:], skip=body)
    likely_decimal = "," if delimiter == ";" else None
    return Source(name, header, chunks, "line", header_line, True, options.decimal, likely_decimal)


def _from_line(block: Block, line: int) -> Block:
    skipped = line - block.first_line
    return Block(b"".join(block.content.splitlines(keepends=True)[skipped:]), line, block.lines - skipped)


def _sample(head: Block, delimiter: str) -> list[Record]:
    records: list[Record] = []
    with suppress(DataError):  # The real pass reports it, once the delimiter is known.
        records.extend(islice(_Splitter("", delimiter, iter(())).records(head), SAMPLE_ROWS))
    return records


def _detect_delimiter(head: Block, needed: Collection[str]) -> str:
    fits = {mark: _fit(_sample(head, mark), needed) for mark in DELIMITERS if mark.encode() in head.content}
    splitting = [mark for mark, fit in fits.items() if any(fit)]
    return max(splitting, key=fits.__getitem__, default=",")


def _fit(sample: list[Record], needed: Collection[str]) -> tuple[int, int]:
    """How many of the needed names a delimiter sets apart, and how many rows it splits into as many cells."""
    widths = [len(record.cells) for record in sample]
    width = usual_width(widths)
    wanted = set(map(fold, needed))
    named = max(
        (len(wanted.intersection(map(fold, cells))) for _, cells in sample[:TITLE_ROWS] if cells[1:]), default=0
    )
    return named, widths.count(width) if width > 1 else 0


class _Splitter:
    def __init__(self, name: str, delimiter: str, blocks: Iterator[Block]) -> None:
        self.name, self.delimiter, self.blocks = name, delimiter, blocks
        self.space_before_quote = re.compile(b'[\r\n%s] +"' % re.escape(delimiter.encode()))

    def chunks(self, header: list[str], sample: list[Record], skip: int) -> Iterator[Chunk]:
        """The rows after the first `skip`. Some programs end each row, or only the header, with a delimiter."""
        usual = max(usual_width(len(record.cells) for record in sample), used_width(header))
        widths = {len(header), used_width(header), usual}
        for block in self.blocks:
            if skip and sample:
                block, skip = _from_line(block, sample[0].line), 0
            if not skip and (chunk := self._regular_chunk(block, len(header))):
                yield chunk
                continue
            records = list(islice(self.records(block), skip, None))
            skip = 0
            for line, cells in records:
                if len(cells) != len(header) and (len(cells) not in widths or used_width(cells) > len(header)):
                    raise self._ragged(line, cells, len(header))
            if records:
                yield chunk_of_records([record.cells for record in records], [record.line for record in records])

    def _regular_chunk(self, block: Block, width: int) -> Chunk | None:
        if width == 1 or self._is_spaced(block):
            return None
        names = [str(at) for at in range(width)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block.content),
                pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block.content) + 1, column_names=names),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            return None
        lines: Sequence[int] = range(block.first_line, block.first_line + block.lines)
        if len(table) < block.lines:
            lines = list(compress(lines, block.content.splitlines()))
        ends_in_quotes = len(table) and table[width - 1][-1].as_py().endswith(("\n", "\r"))
        if not lines or len(table) != len(lines) or ends_in_quotes:
            return None
        return Chunk(lambda at: table[at].chunk(0), lines)

    def _is_spaced(self, block: Block) -> bool:
        if self.delimiter == " ":
            return True
        return b' "' in block.content and bool(self.space_before_quote.search(b"\n" + block.content))

    def records(self, block: Block) -> Iterator[Record]:
        """The block's rows, without blank lines. A quoted cell that goes on past its end draws in the next block."""
        waiting = deque(block.content.splitlines(keepends=True))
        taken: list[str] = []
        line = block.first_line

        def feed() -> Iterator[str]:
            while True:
                if not waiting:
                    if (following := next(self.blocks, None)) is None:
                        raise self._unclosed(line)
                    waiting.extend(following.content.splitlines(keepends=True))
                taken.append(waiting.popleft().decode())
                yield taken[-1]

        spaced = self._is_spaced(block)
        reader = csv.reader(feed(), delimiter=self.delimiter, skipinitialspace=spaced)
        try:
            while waiting:
                cells = next(reader)
                if len(taken) > 1:  # A stray quote would swallow rows up to the next, which strict reading shows.
                    next(csv.reader(taken, delimiter=self.delimiter, skipinitialspace=spaced, strict=True))
                if len(cells) > 1 or not taken[0].isspace():
                    yield Record(line, cells)
                line += len(taken)
                taken.clear()
        except csv.Error:
            raise self._unclosed(line) from None

    def _unclosed(self, line: int) -> DataError:
        return DataError(f'{self.name}, line {line}: a cell opens with a quote (") that is not closed')

    def _ragged(self, line: int, cells: list[str], width: int) -> DataError:
        hint = f"; a cell that holds {self.delimiter!r} needs quotes around it" if len(cells) > width else ""
        found = f"{counted(len(cells), 'cell')}, but the table has {counted(width, 'column')}"
        return DataError(f"{self.name}, line {line}: the row has {found}{hint}")
