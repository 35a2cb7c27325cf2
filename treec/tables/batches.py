"""Reading a table as the values of known features, a batch at a time."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from functools import partial
from typing import NamedTuple

import numpy as np

from treec.ir import DataError, Feature, Value
from treec.ir.features import WHOLE_WITH_ZEROS
from treec.tables.categories import Watch
from treec.tables.columns import Column, encode, read_column, read_distinct, values_in
from treec.tables.numbers import EITHER_WAY, NumberReader, ReadNumbers, advice
from treec.tables.options import Unseen
from treec.tables.source import CellError, Cells, Chunk, Source, quoted


class Batch(NamedTuple):
    columns: dict[str, Column]
    kept: dict[str, Cells]
    """Other columns, as they came."""
    size: int

    def rows(self, part: slice = slice(None)) -> list[dict[str, Value]]:
        columns = {name: values_in(column, part) for name, column in self.columns.items()}
        return [{name: values[at] for name, values in columns.items()} for at in range(len(range(self.size)[part]))]


def batches_of(
    source: Source,
    features: Sequence[Feature],
    na: Sequence[str],
    keep: Sequence[str],
    unseen: Unseen | None,
    optional: Collection[str],
    known: Mapping[str, Set[Value]],
) -> Iterator[Batch]:
    """With `unseen` of `None`, categories are neither checked nor counted. A table with no rows gives one batch."""
    source.refuse_repeated_names()
    positions = source.find([*(feature.name for feature in features), *keep], optional)
    features = [feature for feature in features if feature.name in positions]
    source.in_use = sorted({*positions.values()})
    numbers = NumberReader(source.decimal, source.likely_decimal, na)
    known = {each.name: known.get(each.name) or {*each.levels} for each in features}
    watches = [Watch(each, known[each.name], source, unseen) for each in features if unseen and known[each.name]]
    empty = True
    for chunk in source.chunks:
        try:
            if source.is_text:
                if empty:  # The columns that are not needed still show which decimal mark the file uses.
                    numbers.survey([chunk.column(at) for at in range(len(source.header))])
                columns = _read_texts(chunk, features, positions, known, numbers)
            else:
                columns = {each.name: read_column(each, chunk.column(positions[each.name]), na) for each in features}
        except CellError as error:
            raise DataError(f"{source.place(chunk.lines[error.row])}: {error.cause}") from None
        for watch in watches:
            watch.see(columns[watch.feature.name], chunk)
        yield Batch(columns, {name: chunk.column(positions[name]) for name in keep}, len(chunk.lines))
        empty = False
    if empty:
        yield Batch({each.name: read_column(each, []) for each in features}, {name: [] for name in keep}, 0)
    for watch in watches:
        watch.report()


def _read_texts(
    chunk: Chunk,
    features: Sequence[Feature],
    positions: dict[str, int],
    known: Mapping[str, Set[Value]],
    numbers: NumberReader,
) -> dict[str, Column]:
    cells = {feature.name: chunk.column(positions[feature.name]) for feature in features}
    numeric = [feature.name for feature in features if feature.kind == "number"]
    # A code written as `12,0` shows the decimal mark too, as it does to the emitted filters.
    numbers.survey([cells[feature.name] for feature in features if feature.kind == "code"], rows=None)
    read = dict(zip(numeric, numbers.read_next([cells[name] for name in numeric]), strict=True))
    return {
        feature.name: _all_read(feature, cells[feature.name], read[feature.name])
        if feature.kind == "number"
        else read_distinct(encode(cells[feature.name]), partial(_read_text, feature, known[feature.name], numbers))
        for feature in features
    }


def _all_read(feature: Feature, cells: Cells, numbers: ReadNumbers) -> np.ndarray:
    if len(numbers.unread):
        row = int(numbers.unread[0])
        cell = cells[row].as_py()
        raise CellError(row, f"{feature.name!r} must be a number, not {quoted(cell)}{advice(cell, row == 0)}")
    return numbers.values


def _read_text(feature: Feature, known: Set[Value], numbers: NumberReader, cell: str) -> Value:
    text = cell.strip()
    if text in numbers.na:
        return None
    if cell in known or text in known:
        return cell if cell in known else text
    if feature.kind != "category" and EITHER_WAY.fullmatch(text) and ("," in text or numbers.has_decimal_commas):
        raise DataError(f"{feature.name!r} is {quoted(cell)}, which can be read two ways; write it as digits alone")
    whole = re.fullmatch(WHOLE_WITH_ZEROS, text)
    return feature.read(whole[1] if whole and (feature.kind != "category" or whole[1] in known) else text)
