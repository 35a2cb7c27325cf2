"""Reading a table as the values of known features, a batch at a time."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from treec.ir import DataError, Feature, Value
from treec.notices import notice
from treec.tables.columns import CellError, Coded, Column, encode, read_column, read_distinct, values_in
from treec.tables.numbers import NumberReader, ReadNumbers, advice
from treec.tables.source import Cells, Chunk, Source, counted, fold, listing, quoted

Unseen = Literal["stop", "allow"]
"""What to do with a category that differs from a known one only by letter case or Unicode form."""

WHOLE_WITH_ZEROS = re.compile(r"(-?[0-9]+)[.,]0+")
EXAMPLES = 3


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
) -> Iterator[Batch]:
    """With `unseen` of `None`, categories are neither checked nor counted. A table with no rows gives one batch."""
    source.refuse_repeated_names()
    positions = source.find([*(feature.name for feature in features), *keep], optional)
    features = [feature for feature in features if feature.name in positions]
    source.in_use = sorted({*positions.values()})
    numbers = NumberReader(source.decimal, source.likely_decimal, na)
    watches = [_Watch(feature, unseen) for feature in features if unseen and feature.levels]
    empty = True
    for chunk in source.chunks:
        try:
            if source.is_text:
                if empty:  # The columns that are not needed still show which decimal mark the file uses.
                    numbers.survey([chunk.column(at) for at in range(len(source.header))])
                columns = _read_texts(chunk, features, positions, numbers)
            else:
                columns = {each.name: read_column(each, chunk.column(positions[each.name]), na) for each in features}
            for watch in watches:
                watch.see(columns[watch.feature.name])
        except CellError as error:
            raise DataError(f"{source.place(chunk.lines[error.row])}: {error.cause}") from None
        yield Batch(columns, {name: chunk.column(positions[name]) for name in keep}, len(chunk.lines))
        empty = False
    if empty:
        yield Batch({each.name: read_column(each, []) for each in features}, {name: [] for name in keep}, 0)
    for watch in watches:
        watch.report(source.name)


def _read_texts(
    chunk: Chunk, features: Sequence[Feature], positions: dict[str, int], numbers: NumberReader
) -> dict[str, Column]:
    cells = {feature.name: chunk.column(positions[feature.name]) for feature in features}
    numeric = [feature.name for feature in features if feature.kind == "number"]
    read = dict(zip(numeric, numbers.read([cells[name] for name in numeric]), strict=True))
    return {
        feature.name: _all_read(feature, cells[feature.name], read[feature.name])
        if feature.kind == "number"
        else read_distinct(encode(cells[feature.name]), partial(_read_text, feature, {*feature.levels}, numbers.na))
        for feature in features
    }


def _all_read(feature: Feature, cells: Cells, numbers: ReadNumbers) -> np.ndarray:
    if len(numbers.unread):
        row = int(numbers.unread[0])
        cell = cells[row].as_py()
        raise CellError(row, f"{feature.name!r} must be a number, not {quoted(cell)}{advice(cell, row == 0)}")
    return numbers.values


def _read_text(feature: Feature, known: set[str | int], na: Sequence[str], cell: str) -> Value:
    text = cell.strip()
    if text in na:
        return None
    if cell in known or text in known:
        return cell if cell in known else text
    whole = WHOLE_WITH_ZEROS.fullmatch(text)
    # For a code, `12,000` could as well be twelve thousand.
    if whole and (whole[1] in known or (feature.kind != "category" and not text.endswith(",000"))):
        text = whole[1]
    return feature.read(text)


class _Watch:
    """Counts one feature's unseen categories, in constant memory, and catches near-twins of the known ones."""

    def __init__(self, feature: Feature, unseen: Unseen) -> None:
        self.feature, self.known = feature, {None, *feature.levels}
        texts = [level for level in feature.levels if isinstance(level, str)]
        self.twins = {fold(text): text for text in texts} if unseen == "stop" else {}
        self.rows = 0
        self.examples: list[Value] = []

    def see(self, column: Column) -> None:
        assert isinstance(column, Coded)
        strangers = [code for code, value in enumerate(column.values) if value not in self.known]
        counts = np.bincount(column.codes, minlength=len(column.values)).tolist() if strangers else []
        for code in strangers:
            value = column.values[code]
            if counts[code] and self.twins and (twin := self.twins.get(fold(value))):
                raise CellError(
                    column.first_row(code) or 0,
                    f"{self.feature.name!r} is {quoted(value)}, which differs from the known {quoted(twin)} only by "
                    f"{difference(value, twin)}; correct it, or use --unseen allow to take it as another category",
                )
            self.rows += counts[code]
            if counts[code] and len(self.examples) <= EXAMPLES and value not in self.examples:
                self.examples.append(value)

    def report(self, name: str) -> None:
        if self.rows:
            examples = listing(self.examples[:EXAMPLES]) + ", ..." * (len(self.examples) > EXAMPLES)
            notice(f"{name}: {counted(self.rows, 'row')} with an unseen category in {self.feature.name!r}: {examples}")


def difference(text: str, twin: str) -> str:
    if text.strip() == twin.strip():
        return "the spaces around it"
    return "letter case" if text.casefold() == twin.casefold() else f"Unicode form ({text[:60]!a} and {twin[:60]!a})"
