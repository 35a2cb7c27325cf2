"""Writing a table a batch at a time, as CSV, TSV or Parquet."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treec.files import open_output
from treec.ir import OptionError, format_value
from treec.tables.columns import encode
from treec.tables.source import dictionary_encoded

NOT_WRITTEN = (".xlsx", ".xls", ".json", ".gz", ".bz2", ".xz", ".zst", ".zip")
TEXT = pa.large_string()

Columns = Mapping[str, Any]
"""Arrow arrays by name."""


def write_table(path: str | None, batches: Iterable[Columns]) -> None:
    """The file's ending chooses the format. There is at least one batch, and nothing is written until it has come."""
    suffix = Path(path or "").suffix.lower()
    if suffix in NOT_WRITTEN:
        raise OptionError(f"{path}: a table is written as .csv, .tsv or .parquet, not as {suffix}")
    batches = iter(batches)
    first = next(batches)
    with open_output(path) as stream:
        if suffix == ".parquet":
            _write_parquet(stream, first, batches)
            return
        delimiter = "\t" if suffix == ".tsv" else ","
        for columns in chain([{name: pa.array([name]) for name in first}, first], batches):
            stream.write(_lines(columns, delimiter))


def _write_parquet(stream: BinaryIO, first: Columns, rest: Iterable[Columns]) -> None:
    from pyarrow.parquet import ParquetWriter

    with ParquetWriter(stream, pa.table(first).schema) as writer:
        for columns in chain([first], rest):
            writer.write_table(pa.table(columns))


def _lines(columns: Columns, delimiter: str) -> memoryview:
    # A line of one empty cell would read as a blank line, so that cell is quoted.
    special = f'["\r\n{re.escape(delimiter)}]' + "|^ *$" * (len(columns) == 1)
    cells = [_cells(column, special) for column in columns.values()]
    lines = pc.binary_join_element_wise(*cells, pa.scalar(delimiter, TEXT))
    lines = pc.binary_join_element_wise(lines, pa.scalar("", TEXT), pa.scalar("\n", TEXT))
    _, offsets, content = lines.buffers()
    return memoryview(content)[: np.frombuffer(offsets, np.int64)[len(lines)]] if len(lines) else memoryview(b"")


def _cells(column: Any, special: str) -> Any:
    """Each distinct value is printed and quoted once."""
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        encoded = dictionary_encoded(column.fill_null(""))
        texts, codes = encoded.dictionary.cast(TEXT), encoded.indices
    else:
        codes, values = encode(column, as_text=True)
        texts = pa.array(list(map(format_value, values)), TEXT)
    needs_quotes = pc.match_substring_regex(texts, special)
    if pc.any(needs_quotes).as_py():
        quote, nothing = pa.scalar('"', TEXT), pa.scalar("", TEXT)
        quoted = pc.binary_join_element_wise(quote, pc.replace_substring(texts, '"', '""'), quote, nothing)
        texts = pc.if_else(needs_quotes, quoted, texts)
    return texts.take(codes)
