"""A table that stays in a database: its columns as features, found by counting there."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from treec.ir import DataError, Feature, Label, OptionError, UnsupportedError, did_you_mean
from treec.ir.features import EXACT_WHOLE
from treec.learners.arrays import Array
from treec.learners.encoding.codes import MISSING
from treec.learners.encoding.columns import Column, encode_column
from treec.learners.encoding.dataset import (
    candidate_names,
    declared_categories,
    is_requested,
    ordered_levels,
    report_unlabelled,
    role_columns,
)
from treec.learners.encoding.folds import fold_of
from treec.learners.encoding.reading import named_columns
from treec.learners.encoding.screening import (
    COUNTS_ROWS,
    HOLDS_DATES,
    ID_NAME,
    IDENTIFIES,
    reason_to_leave_out,
    report_left_out,
    report_numbers_as_text,
    screens_counters,
)
from treec.learners.encoding.target import LARGEST_TARGET, MAX_CLASSES, class_weights, find_classes, wholes_are_classes
from treec.learners.options import Options, implied_task
from treec.learners.remote.databases import VIEW, Database, double
from treec.notices import notice
from treec.tables.source import is_nameless

QUANTILES = 100
MAX_TEXTS = 100_000


@dataclass(frozen=True)
class RemoteColumn:
    column: Column
    sql: str
    is_text: bool

    def codes_of(self, values: Any) -> Array:
        """For values as `grouped` gives them."""
        if self.is_text or self.column.levels:
            kind = object if self.is_text else np.float64
            found: Array = pd.Index(self.column.levels, dtype=kind).get_indexer(pd.Index(values, dtype=kind))
            return found + 1
        assert self.column.scale
        return np.where(np.isnan(values), MISSING, np.searchsorted(self.column.scale(), values) + 1)

    @property
    def grouped(self) -> str:
        """The value or, if the column is cut at quantiles, the top of its bin, by a binary search."""
        if not (self.column.binned and self.column.scale):
            return self.sql
        parts = [(top, double(top)) for top in self.column.scale()]
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=False)
            joined = [(b, f"CASE WHEN {self.sql} <= {double(a)} THEN {x} ELSE {y} END") for (a, x), (b, y) in pairs]
            parts = joined + parts[2 * len(joined) :]
        return f"CASE WHEN isnan({self.sql}) THEN {self.sql} ELSE {parts[0][1]} END"


@dataclass(frozen=True)
class RemoteTable:
    database: Database
    features: tuple[RemoteColumn, ...]
    classes: tuple[Label, ...]
    rows: str
    """A query for the rows to learn from, with the view's columns and `y`, `w` and `fold`."""
    origin: float
    """`y` is a class's number, or the target less this."""
    weighted: bool


class _Sql(str):
    """Arithmetic that writes itself out."""

    def _with(self, sign: str, other: object) -> "_Sql":
        return _Sql(f"({self} {sign} {other})")

    def __add__(self, other: object) -> "_Sql":
        return self._with("+", other)

    def __sub__(self, other: object) -> "_Sql":
        return self._with("-", other)

    def __mul__(self, other: object) -> "_Sql":
        return self._with("*", other)

    def __mod__(self, other: object) -> "_Sql":
        return self._with("%", other)


def usable_names(database: Database, target: str, options: Options) -> list[str]:
    """The target, the other columns with a role, and then the candidate features."""
    for name in (*named_columns([target], options), *options.ignore):
        if name not in database.types:
            raise DataError(f"{database.name}: there is no column {name!r}{did_you_mean(name, database.types)}")
    names = list(dict.fromkeys([target, *role_columns(options)]))
    for name in candidate_names([name for name in database.types if not is_nameless(name)], target, options):
        if database.types[name] == "date" and not is_requested(name, options):
            report_left_out(name, HOLDS_DATES)
        else:
            names.append(name)
    for name in names:
        if database.types[name] in ("date", "other"):
            raise DataError(f"{database.name}: {name!r} holds neither numbers, text nor booleans; cast or ignore it")
    return names


def keep_large_codes_exact(database: Database, names: Sequence[str], options: Options) -> None:
    """Have categories and classes viewed as text if doubles would merge them. The target is the first name."""
    declared = declared_categories(options)
    wide = [name for name in names if name in database.wide and name in {names[0], *declared}]
    if not wide:
        return
    with database.viewing(wide, numbered=False):
        figures = (
            f"count(CASE WHEN abs(c{at}) >= {double(EXACT_WHOLE)} AND NOT isnan(c{at}) THEN 1 END)"
            for at in range(len(wide))
        )
        large = list(compress(wide, _aggregate(database, figures, VIEW)))
    database.types.update(dict.fromkeys(large, "text"))
    if names[0] in large and (names[0] not in declared or implied_task(options) == "regression"):
        with database.viewing(names[:1], numbered=False):
            count, rows = _aggregate(database, ["count(DISTINCT c0)", "count(*)"], f"{VIEW} WHERE c0 <> ''")
        if not wholes_are_classes(count, rows, options):
            database.types[names[0]] = "number"


def _aggregate(database: Database, figures: Iterable[str], rows: str) -> list[Any]:
    columns = ", ".join(f"{sql} AS f{at}" for at, sql in enumerate(figures))
    return list(database.query(f"SELECT {columns} FROM {rows}").to_pylist()[0].values())


def count_values(
    database: Database, rows: str, keys: str, columns: Sequence[tuple[str, bool]], sums: str
) -> Iterator[tuple[int, Any, pa.Table]]:
    """Group `rows` by `keys` and each column (an expression, and whether it is text) in turn, in one pass.

    Yields each column's position, its values and their rows of the result.
    """
    for first in range(0, len(columns), database.max_grouped):
        chunk = dict(list(enumerate(columns))[first : first + database.max_grouped])
        values = [
            f"coalesce({', '.join(names)}, NULL) AS {kind}"
            for kind in ("number", "words")
            if (names := [f"g{at}" for at, (_, is_text) in chunk.items() if is_text == (kind == "words")])
        ]
        named = ", ".join(f"{sql} AS g{at}" for at, (sql, _) in chunk.items())
        result = database.query(
            f"SELECT CASE {' '.join(f'WHEN g{at} IS NOT NULL THEN {at}' for at in chunk)} END AS feature,"
            f" {', '.join(values)}, {keys}{sums}"
            f" FROM (SELECT *, {named} FROM ({rows}) AS a) AS b"
            f" GROUP BY GROUPING SETS ({', '.join(f'({keys}g{at})' for at in chunk)})"
        )
        features = result["feature"].to_numpy()
        for at, (_, is_text) in chunk.items():
            own = result.filter(features == at)
            yield at, own["words" if is_text else "number"].to_numpy(), own


class Survey:
    """What the database says of the columns, in two passes, or three if some need quantiles."""

    def __init__(self, database: Database, names: list[str], options: Options) -> None:
        self.database, self.options, self.target = database, options, names[0]
        self.sql = {name: f"c{at}" for at, name in enumerate(names)}
        self.is_text = {name: database.types[name] == "text" for name in names}
        self.weight = self.sql[options.weights] if options.weights else double(1)
        if options.weights and self.is_text[options.weights]:
            raise DataError(f"{database.name}: weights must be numbers, but {options.weights!r} holds text")
        self.rows = f"SELECT * FROM {VIEW} WHERE {self._known(self.target)} AND {self.weight} > 0"
        self._estimate(names)
        self.options = options.sized_for(self.size)
        few = [name for name in names if self.distinct[name] <= 2 * self._limit(name)]
        listed = [(self.sql[name], self.is_text[name]) for name in few]
        counts = count_values(database, self.rows, "", listed, f"count(*) AS n, sum({self.weight}) AS weight")
        self.values = {
            few[at]: (values, result["n"].to_numpy(), result["weight"].to_numpy()) for at, values, result in counts
        }

    def _known(self, name: str) -> str:
        return f"{self.sql[name]} <> ''" if self.is_text[name] else f"NOT isnan({self.sql[name]})"

    def _is_category(self, name: str) -> bool:
        return self.is_text[name] or name in declared_categories(self.options)

    def _limit(self, name: str) -> int:
        if name in (self.target, self.options.folds) and not self.is_text[name]:
            return MAX_CLASSES
        return MAX_TEXTS if self._is_category(name) else self.options.max_distinct

    def _estimate(self, names: list[str]) -> None:
        labelled, y = self._known(self.target), double(0) if self.is_text[self.target] else self.sql[self.target]
        bad_weight = f"NOT ({self.weight} >= 0 AND {self.weight} < {double(LARGEST_TARGET)})"
        figures = [
            "count(*)",
            *(
                f"count(CASE WHEN {labelled}{also} THEN 1 END)"
                for also in ("", f" AND {bad_weight}", f" AND {self.weight} > 0")
            ),
            *(f"{aggregate}(CASE WHEN {labelled} THEN {y} END)" for aggregate in ("min", "max")),
            *(f"approx_count_distinct({self.sql[name]})" for name in names),
        ]
        self.all_rows, with_target, bad_weights, self.size, low, high, *distinct = _aggregate(
            self.database, figures, VIEW
        )
        report_unlabelled(self.database.name, self.target, self.all_rows, with_target)
        if bad_weights or not self.size:
            raise DataError(f"{self.database.name}: weights must be numbers from 0 up, and not all zero")
        if max(-low, high) > LARGEST_TARGET:
            raise DataError(f"{self.database.name}: {self.target!r} holds a number that is too large to learn from")
        self.origin, self.distinct = float(np.clip(0, low, high)), dict(zip(names, distinct, strict=True))

    def _encoded(self, name: str) -> tuple[RemoteColumn, Array] | None:
        """The column and the code of each of its `values`, unless it has too many."""
        if name not in self.values:
            return None
        cells = pd.Series(self.values[name][0])
        if self.database.types[name] == "boolean":
            cells = cells.astype("boolean")
        order = ordered_levels(self.options).get(name)
        column, codes = encode_column(name, cells, name in self.options.categorical, order)
        if column.size - 1 > self._limit(name):
            return None
        column = replace(column, scale=column.scale and column.scale().copy)
        return RemoteColumn(column, self.sql[name], self.is_text[name]), codes

    def table(self) -> RemoteTable:
        classes, y, weight = self._target()
        features, fold = self._features(), self._fold()
        rows = f"SELECT *, {y} AS y, {weight} AS w, {fold} AS fold FROM ({self.rows}) AS labelled WHERE {weight} > 0"
        return RemoteTable(self.database, features, classes, rows, self.origin, weight != double(1))

    def _by_level(self, remote: RemoteColumn, levels: Sequence[Any], results: Sequence[object]) -> str:
        literals = map(self.database.text if remote.is_text else double, levels)
        return f"CASE {remote.sql} {' '.join(f'WHEN {a} THEN {b}' for a, b in zip(literals, results, strict=True))} END"

    def _target(self) -> tuple[tuple[Label, ...], str, str]:
        encoded, name = self._encoded(self.target), self.target
        if encoded is None and (self.is_text[name] or implied_task(self.options) == "classification"):
            raise UnsupportedError(f"{name!r} has more than {MAX_CLASSES:,} classes, which is the limit")
        column = encoded[0].column if encoded else Column(Feature(name, "number"), self.size + 1, False)
        labels = find_classes(column, self.size, self.options)
        if not (labels and encoded):
            return (), f"{self.sql[name]} - {double(self.origin)}", self.weight
        classes, weight = tuple(sorted(labels)), self.weight
        if self.options.class_weight is not None:
            totals = np.bincount(encoded[1], self.values[name][2], len(labels) + 1)[1:]
            factors = class_weights(self.options.class_weight, labels, totals)
            weight = f"{weight} * {self._by_level(encoded[0], labels, list(map(double, factors)))}"
        return classes, self._by_level(encoded[0], classes, range(len(classes))), weight

    def _fold(self) -> str:
        """From 1, or 0 if there are no folds."""
        folds = self.options.folds
        if not isinstance(folds, str):
            return "0" if folds is None else f"{fold_of(_Sql('place'), int(folds), self.options.seed)} + 1"
        encoded = self._encoded(folds)
        if encoded and encoded[0].column.has_missing:
            raise DataError(f"{self.database.name}: a row has no fold number in {folds!r}")
        if not encoded or not 2 <= encoded[0].column.size - 1 <= 1000:
            raise OptionError(f"folds must name from 2 to 1000 folds, which {folds!r} does not")
        levels = sorted(self.values[folds][0].tolist())
        return self._by_level(encoded[0], levels, range(1, len(levels) + 1))

    def _counts_rows(self, name: str) -> bool:
        if self.is_text[name] or self.distinct[name] < self.all_rows / 2:
            return False
        offsets = _aggregate(
            self.database, (f"{extreme}({self.sql[name]} - place)" for extreme in ("min", "max")), VIEW
        )
        return offsets in ([0, 0], [1, 1])

    def _features(self) -> tuple[RemoteColumn, ...]:
        names = candidate_names(list(self.sql), self.target, self.options)
        features, to_cut, screened = {}, [], screens_counters(self.options, self.all_rows, len(names))
        for name in names:
            encoded, reason = self._encoded(name), None
            if screened and not is_requested(name, self.options) and self._counts_rows(name):
                reason = IDENTIFIES if ID_NAME.fullmatch(name) else COUNTS_ROWS
            elif encoded:
                features[name] = encoded[0]
                report_numbers_as_text(encoded[0].column)
                known = int(self.values[name][1][encoded[1] != MISSING].sum())
                reason = reason_to_leave_out(encoded[0].column, known) if known else None
            elif (
                ID_NAME.fullmatch(name) and self.distinct[name] > self.size / 2 and not is_requested(name, self.options)
            ):
                reason = IDENTIFIES
            elif self._is_category(name):
                reason = f"it has more than {MAX_TEXTS:,} categories"
            else:
                to_cut.append(name)
            if reason and not (encoded and is_requested(name, self.options)):
                report_left_out(name, reason)
                features.pop(name, None)
        features |= self._cut_at_quantiles(to_cut)
        if not features:
            raise DataError(f"{self.database.name}: there is no column to predict {self.target!r} from")
        return tuple(features[name] for name in names if name in features)

    def _cut_at_quantiles(self, names: list[str]) -> dict[str, RemoteColumn]:
        if not names:
            return {}
        bins = min(QUANTILES, self.options.max_distinct)
        shares = [step / bins for step in range(1, bins)]
        finite = (f"CASE WHEN abs({self.sql[name]}) < {double(np.inf)} THEN {self.sql[name]} END" for name in names)
        found = _aggregate(
            self.database, (self.database.quantiles(sql, shares) for sql in finite), f"({self.rows}) AS labelled"
        )
        columns = {}
        for name, quantiles in zip(names, found, strict=True):
            notice(f"{name!r} has more than {self.options.max_distinct:,} values, so it is cut at {bins} quantiles")
            tops = _rounded(np.unique(quantiles))
            column = Column(Feature(name, "number"), len(tops) + 1, True, scale=tops.copy, binned=True)
            columns[name] = RemoteColumn(column, self.sql[name], False)
        return columns


def _rounded(quantiles: Array) -> Array:
    """The tops of the bins, each with no more digits than tell it from its neighbour."""
    gaps = np.gradient(quantiles) if len(quantiles) > 1 else np.abs(quantiles) + 1e-300
    rounded = [round(top, 1 - int(np.floor(np.log10(gap)))) for top, gap in zip(quantiles.tolist(), gaps, strict=True)]
    return np.unique([*rounded, np.inf])
