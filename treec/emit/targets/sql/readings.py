"""How a feature's value is read from its column, whose type is known only if the user declared it."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from treec.emit.targets.sql.dialect import Dialect, Strays
from treec.emit.targets.sql.options import Storage
from treec.ir import Categories, Feature, Numbers, ValueSet
from treec.ir.features import FALSE_TEXTS, MISSING_NUMBER_TEXTS, TRUE_TEXTS

FLAG_CUTS = (0.0, 0.5, 1.0, 2.0)
"""Where libraries cut a column of booleans, give or take their rounding."""
SQLITE_STRAYS = Strays("{0} > CAST(9e999 AS REAL)", "{0} <= CAST(9e999 AS REAL)")
"""Text that is no number stays text, which SQLite sorts above infinity."""


class Reading(NamedTuple):
    value: str
    """The expression that tests compare."""
    strays: Strays | None = None
    wrong: str | None = None
    """Whether the column holds a value of the wrong type, which gets no answer."""
    storage: Storage | None = None
    maybe_text: bool = False
    """Whether a number may be text, which SQLite converts only when comparing it with a CAST."""
    column: str | None = None
    """A shorter expression that is NULL where `value` is."""

    @property
    def is_null(self) -> str:
        return f"{self.column or self.value} IS NULL"


def read_column(
    dialect: Dialect, feature: Feature, column: str, storage: Storage | None, tested: Collection[ValueSet]
) -> Reading:
    """`column` is quoted, and `tested` holds the sets that the model tests the feature for."""
    if feature.kind == "category":
        return _category(dialect, column, storage, tested)
    if feature.kind == "boolean":
        return _boolean(dialect, column, storage)
    number = _number(dialect, column, storage, tested)
    if feature.kind == "number" or storage in ("integer", "boolean"):
        return number
    value = dialect.to_double(number.value) if number.maybe_text else number.value
    fraction = f"{value} <> {f'round({value})' if dialect.typeless else f'FLOOR({value})'}"
    if number.strays and not number.maybe_text:
        fraction += f" AND {number.strays.excluded.format(value)}"
    return number._replace(wrong=f"{number.wrong} OR {fraction}" if number.wrong else fraction)


def text_list(dialect: Dialect, texts: Iterable[str]) -> str:
    return f"({', '.join(map(dialect.text, texts))})"


def boolean_texts(dialect: Dialect, values: Iterable[bool]) -> list[str]:
    """The spellings of some booleans, as they are once a column is read."""
    texts = [text for value in values for text in (TRUE_TEXTS if value else FALSE_TEXTS)]
    return [text for text in texts if not (dialect.padding and "." in text)]


def _folded(dialect: Dialect, column: str) -> str:
    return f"lower(trim({dialect.as_text.format(column)}))"


def _number(dialect: Dialect, column: str, storage: Storage | None, tested: Collection[ValueSet]) -> Reading:
    not_missing = f"{_folded(dialect, column)} NOT IN {text_list(dialect, MISSING_NUMBER_TEXTS)}"
    if dialect.typeless and storage in (None, "text"):
        return Reading(column, SQLITE_STRAYS, f"{SQLITE_STRAYS.found.format(column)} AND {not_missing}", None, True)
    if storage == "text":
        parsed = dialect.parse.format(column)
        return Reading(parsed, dialect.strays, f"{parsed} IS NULL AND {not_missing}", "double")
    if storage == "boolean":
        return Reading(f"CAST({column} AS INTEGER)" if dialect.flag else column, storage="integer")
    wrong = dialect.unexpected_text.format(column) if dialect.unexpected_text and storage is None else None
    if dialect.exact_number and storage in (None, "decimal"):
        return Reading(dialect.exact_number.format(column), dialect.strays, wrong, "double", column=column)
    if storage is not None:
        return Reading(column, None if storage == "integer" else dialect.strays, storage=storage)
    if dialect.flag and all(map(suits_booleans, tested)):
        return Reading(dialect.flag.format(column), dialect.strays, wrong, "double")
    return Reading(column, dialect.strays, wrong)


def suits_booleans(values: ValueSet) -> bool:
    if isinstance(values, Categories):
        return values.listed <= {0, 1}
    assert isinstance(values, Numbers)
    return all(any(abs(cut - usual) < 1e-4 for usual in FLAG_CUTS) for cut in values.cuts)


def _boolean(dialect: Dialect, column: str, storage: Storage | None) -> Reading:
    if storage == "boolean":
        return Reading(column, storage=storage)
    if storage in (None, "text"):
        known = text_list(dialect, (*boolean_texts(dialect, [True, False]), *MISSING_NUMBER_TEXTS))
        value = _folded(dialect, column)
        wrong = f"{value} NOT IN {known}"
        if dialect.padding:
            wrong += f" AND {dialect.padding.without_zeros.format(value)} NOT IN {text_list(dialect, ('1.', '0.'))}"
            value = dialect.padding.before_point.format(value)
        return Reading(value, wrong=wrong, storage="text", column=column)
    number = _number(dialect, column, storage, ())
    wrong = f"{number.value} NOT IN (0, 1)"
    if number.strays:
        wrong += f" AND {number.strays.excluded.format(number.value)}"
    return Reading(number.value, wrong=wrong, storage="integer")


def _category(dialect: Dialect, column: str, storage: Storage | None, tested: Collection[ValueSet]) -> Reading:
    levels = (level for values in tested if isinstance(values, Categories) for level in values.listed)
    may_be_number = storage != "text" and any(re.fullmatch(r"\s*[-+.\d][-+.\deE]*\s*", level) for level in levels)
    text = (dialect.numeral if may_be_number and dialect.numeral else dialect.as_text).format(column)
    return Reading(dialect.exact_text.format(text), column=column)
