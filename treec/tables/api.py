"""The one reader of tables, for every command and function that takes data."""

import os
from collections.abc import Collection, Generator, Mapping, Sequence, Set
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from treec.ir import DataError, Feature, Value
from treec.notices import notice
from treec.tables.batches import Batch, batches_of
from treec.tables.formats import open_file
from treec.tables.memory import is_pandas, memory_source, with_named_bins
from treec.tables.numbers import NumberReader
from treec.tables.options import DEFAULTS, ReadOptions, Unseen
from treec.tables.source import Cells, Chunk, Source, is_nameless

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Batch", "ReadOptions", "Table", "is_path", "read_batches", "read_rows", "read_table"]


@dataclass(frozen=True)
class Table:
    frame: "pd.DataFrame"
    source: Source
    lines: Sequence[int] | np.ndarray
    written: Cells | None
    """The cells of the column that was asked for `as_written`, if the table is text."""

    @property
    def name(self) -> str:
        return self.source.name

    def place(self, row: int) -> str:
        """Where the row at this position came from, such as `data.csv, line 12`."""
        return self.source.place(self.lines[row])


def read_table(
    source: Any,
    options: ReadOptions = DEFAULTS,
    *,
    as_text: Collection[str] = (),
    ignore: Collection[str] = (),
    needed: Collection[str] = (),
    as_written: str | None = None,
) -> Table:
    """A whole table. The columns of a text file or worksheet become float64 numbers, booleans or categories.

    `as_text` columns become categories whatever they hold, and `ignore` columns are dropped unread. `needed` columns,
    such as a target, help to find the header. All three must be there, in any letter case, and take the spelling given.
    """
    import pandas as pd

    from treec.tables.inference import (
        infer_columns,
        report_doubtful_categories,
        typed_column,
        with_plain_types,
        without,
    )

    with _open(source, options, [*needed, *as_text, *ignore], options.columns) as opened:
        opened.refuse_repeated_names(ignore)
        opened.skips_blank_rows = True  # Spacers would move rows into other folds.
        if ignore:
            found = opened.find([*needed, *as_text, *ignore])
            ignored = {found[name] for name in ignore}
            opened.in_use = [at for at in range(len(opened.header)) if at not in ignored]
        chunks = list(opened.chunks)
    if not any(len(chunk.lines) for chunk in chunks):
        raise DataError(f"{opened.name}: the table has no rows")
    lines = chunks[0].lines if len(chunks) == 1 else np.concatenate([_as_array(chunk.lines) for chunk in chunks])
    names = _column_names(opened, [*needed, *as_text], ignore, chunks)

    def place(row: int) -> str:
        return opened.place(lines[row])

    texts = {name: _joined(chunks, at) for at, name in names.items()} if opened.is_text else {}
    if is_pandas(source, "DataFrame"):
        frame = source if len(names) == len(opened.header) else source.iloc[:, list(names)]
        frame = with_plain_types(with_named_bins(frame)).set_axis(list(names.values()), axis="columns")
    elif opened.is_text:
        reader = NumberReader(opened.decimal, opened.likely_decimal, options.na)
        frame = pd.DataFrame(infer_columns(texts, as_text, reader, place), copy=False)
    else:
        frame = pd.DataFrame({name: typed_column(_joined(chunks, at)) for at, name in names.items()}, copy=False)
    if options.na and not opened.is_text:
        frame = without(options.na, frame)
    if is_path(source):
        for name in frame:
            report_doubtful_categories(str(name), frame[name], place)
    return Table(frame, opened, lines, texts.get(as_written or ""))


def read_batches(
    source: Any,
    features: Sequence[Feature],
    options: ReadOptions = DEFAULTS,
    *,
    keep: Sequence[str] = (),
    optional: Collection[str] = (),
    unseen: Unseen | None = None,
    known: Mapping[str, Set[Value]] | None = None,
    array_names: Sequence[str] = (),
) -> Generator[Batch, None, None]:
    """The features' values as `Feature.read` gives them, in at least one batch. A file streams in constant memory.

    `keep` names more columns, to be passed on untyped. With `unseen`, categories are checked against those that
    are `known` for a feature, by default its `levels`. An array's columns are `array_names`, or else the features.
    A feature named in `optional` is left out if the table lacks it.
    """
    names = [feature.name for feature in features]
    with _open(source, options, [*names, *keep], options.columns or array_names or names) as opened:
        yield from batches_of(opened, features, options.na, keep, unseen, optional, known or {})


def read_rows(source: Any, features: Sequence[Feature], options: ReadOptions = DEFAULTS) -> list[dict[str, Value]]:
    """Every row as the interpreter takes it. For small jobs."""
    return [row for batch in read_batches(source, features, options) for row in batch.rows()]


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _open(
    source: Any, options: ReadOptions, needed: Collection[str], array_names: Sequence[str]
) -> AbstractContextManager[Source]:
    return open_file(source, options, needed) if is_path(source) else nullcontext(memory_source(source, array_names))


def _column_names(
    source: Source, spellings: Sequence[str], ignore: Collection[str], chunks: list[Chunk]
) -> dict[int, str]:
    """The name of each column to be read, by its position."""
    found = source.find([*spellings, *ignore])
    names = {at: name.strip() if source.is_text else name for at, name in enumerate(source.header)}
    dropped = {names[found[name]] for name in ignore}
    names = {at: name for at, name in names.items() if name not in dropped}
    for at in [at for at, name in names.items() if is_nameless(name)]:
        del names[at]
        if source.is_text and any(chunks[0].column(at).to_pylist()):
            notice(f"{source.name}: column {at + 1} has no name and is left out")
    return names | {found[name]: name for name in spellings if found[name] in names}


def _joined(chunks: list[Chunk], at: int) -> Cells:
    parts = [chunk.column(at) for chunk in chunks]
    return parts[0] if len(parts) == 1 else pa.chunked_array(parts)


def _as_array(lines: Sequence[int]) -> np.ndarray:
    return np.arange(lines.start, lines.stop) if isinstance(lines, range) else np.array(lines)
