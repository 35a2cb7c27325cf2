"""Deciding what each column of a table holds, when no model says so."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from treec.ir import DataError
from treec.ir.features import EXACT_WHOLE, MISSING_NUMBER_TEXTS, WHOLE_WITH_ZEROS
from treec.ir.phrases import counted
from treec.notices import notice
from treec.tables.categories import difference
from treec.tables.columns import as_numbers
from treec.tables.numbers import EITHER_WAY, NumberReader, ReadNumbers, advice, is_amount
from treec.tables.source import Cells, dictionary_encoded, fold, quoted

STRAY_SHARE = 0.02
"""Words in no more than this share of a column's cells are strays among its numbers."""
FEW_LEVELS = 12
"""A column with more distinct numbers than this is a measurement, even if a word or two fill many of its cells."""
MISSING_LOOKALIKES = {*MISSING_NUMBER_TEXTS, "null", "#n/a"}


def infer_columns(
    texts: Mapping[str, Cells], as_text: Collection[str], reader: NumberReader, place: Callable[[int], str]
) -> dict[str, Any]:
    """Each column of text as float64 numbers, booleans or categories."""
    free = [name for name in texts if name not in as_text]
    reader.survey([texts[name] for name in free])
    numbers = dict(zip(free, reader.read([texts[name] for name in free]), strict=True))
    columns: dict[str, Any] = {}
    for name, cells in texts.items():
        if name in numbers and _holds_numbers(name, cells, numbers[name], place):
            columns[name] = numbers[name].values
        else:
            categories = categories_of(cells, reader.na)
            booleans = None if name in as_text else _booleans(categories)
            columns[name] = categories if booleans is None else booleans
    return columns


def _holds_numbers(name: str, cells: Cells, numbers: ReadNumbers, place: Callable[[int], str]) -> bool:
    """Numbers with a few words among them are an error, since either guess would be wrong for someone."""
    is_number = ~np.isnan(numbers.values)
    count, words = np.count_nonzero(is_number), len(numbers.unread)
    if count and _has_leading_zeros(cells):
        return False
    if not words:
        return True
    distinct = pc.unique(cells.take(numbers.unread))
    row, word = int(numbers.unread[0]), distinct[0].as_py()
    levels = len(np.unique(numbers.values[is_number]))
    few_words = count > words and words <= max(1, STRAY_SHARE * count)
    fillers = levels > FEW_LEVELS and len(distinct) <= max(2, levels // 20)
    amounts = all(map(is_amount, distinct[:1000].to_pylist()))
    if few_words or fillers or (amounts and (count or len(distinct) > FEW_LEVELS or EITHER_WAY.fullmatch(word))):
        raise DataError(
            f"{place(row)}: {name!r} holds numbers, but here it is {quoted(word)}{advice(word, row == 0)}"
            f"; if the column holds categories, add --categorical {name!r}"
        )
    if count > words or amounts:
        notice(f"{place(row)}: {name!r} is read as categories, because {quoted(word)} is not a plain number")
    return False


def _has_leading_zeros(cells: Cells) -> bool:
    """Whether some cell is a code such as `007`."""
    candidates = cells.filter(pc.or_(pc.starts_with(cells, "0"), pc.starts_with(cells, " ")))
    return bool(pc.any(pc.match_substring_regex(candidates, r"^ *0[0-9]+ *$")).as_py())


def categories_of(cells: Cells, na: Sequence[str] = ()) -> pd.Categorical:
    encoded = dictionary_encoded(cells)
    texts = pc.utf8_trim_whitespace(encoded.dictionary)
    absent = pc.is_in(texts, pa.array(["", *na]))
    shortened = pc.replace_substring_regex(texts, f"^{WHOLE_WITH_ZEROS}$", r"\1")
    # A spreadsheet writes the code 12 as 12.0. Beside 12.5, it is a name of its own unless 12 is there too.
    has_fractions = pc.any(pc.match_substring_regex(shortened, r"^-?[0-9]+[.,][0-9.]+$")).as_py()
    texts = pc.if_else(pc.is_in(shortened, texts), shortened, texts) if has_fractions else shortened
    levels = pc.unique(texts.filter(pc.invert(absent))).sort()
    codes = pc.index_in(texts, levels).fill_null(-1).take(encoded.indices)
    return pd.Categorical.from_codes(codes.to_numpy(), pd.Index(levels.to_pandas()))


def _booleans(column: pd.Categorical) -> Any:
    """True and false only. Yes and no stay the user's words, which matters where they are the labels."""
    spellings = [level.lower() for level in column.categories[:20]]
    if not spellings or not {*spellings} <= {"true", "false", *MISSING_NUMBER_TEXTS}:
        return None
    values = np.array([spelling == "true" for spelling in [*spellings, ""]])[column.codes]
    missing = np.array([spelling in MISSING_NUMBER_TEXTS for spelling in [*spellings, ""]])[column.codes]
    return pd.arrays.BooleanArray(values, missing) if missing.any() else values


def typed_column(cells: Cells) -> Any:
    """A column that came with a type, as pandas holds it. Whole numbers that doubles would merge stay exact."""
    if isinstance(cells, list | np.ndarray):
        column = pd.Series(cells, copy=False).infer_objects()
        may_be_rounded = isinstance(cells, list) or cells.dtype == object
        return pd.Series(cells, dtype=object) if may_be_rounded and _has_large_floats(column) else column
    if pa.types.is_dictionary(cells.type):
        return _with_distinct_values(cells).to_pandas()
    if isinstance(cells.type, pa.BaseExtensionType) and cells.type.extension_name == "arrow.uuid":
        return pd.Series([raw and UUID(bytes=raw) for raw in cells.cast(cells.type.storage_type).to_pylist()])
    if pa.types.is_decimal(cells.type):
        column = pd.Series(as_numbers(cells), copy=False)
        return cells.to_pandas() if _has_large_floats(column) else column
    if pa.types.is_string_view(cells.type):
        cells = cells.cast(pa.large_string())
    column = cells.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get if cells.null_count else None)
    if pa.types.is_integer(cells.type) and _has_large_floats(column):
        return cells.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}.get)
    return column


def with_plain_types(frame: pd.DataFrame) -> pd.DataFrame:
    """A dictionary or extension column that pandas keeps in Arrow becomes what it would be in an Arrow table."""
    for at, dtype in enumerate(frame.dtypes):
        if isinstance(getattr(dtype, "pyarrow_dtype", None), pa.DictionaryType | pa.BaseExtensionType):
            frame = frame.copy(deep=False)
            frame.isetitem(at, typed_column(pa.array(frame.iloc[:, at])).array)
    return frame


def _has_large_floats(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind == "f" and bool(column.abs().between(EXACT_WHOLE, np.inf, "left").any())


def _with_distinct_values(cells: Cells) -> Any:
    """Arrow lets a dictionary hold a null, NaN or a value twice, and pandas does not."""
    encoded = dictionary_encoded(cells)
    values = encoded.dictionary
    values = values.cast(pa.large_string()) if pa.types.is_string_view(values.type) else values
    levels = pc.unique(values.filter(pc.invert(pc.is_null(values, nan_is_null=True))))
    codes = pc.index_in(values, levels).take(encoded.indices)
    return pa.DictionaryArray.from_arrays(codes, levels, ordered=cells.type.ordered)


def without(na: Sequence[str], frame: pd.DataFrame) -> pd.DataFrame:
    """The typed table with these spellings missing."""
    absent = frame.isin([*na, *pd.to_numeric(pd.Series(na), errors="coerce").dropna()])
    # A gap would turn plain integers into doubles.
    gapped = [name for name in frame if frame[name].dtype.kind in "iu" and absent[name].any()]
    return frame.astype({name: frame[name].convert_dtypes().dtype for name in gapped}).mask(absent)


def report_doubtful_categories(name: str, column: pd.Series, place: Callable[[int], str]) -> None:
    """Say where a category looks like a missing value, or like another category."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        if not isinstance(column.dtype, pd.StringDtype):
            return
        column = column.astype("category")

    def place_of(level: str) -> str:
        return place(int(np.argmax(column == level)))

    levels = [level for level in column.cat.categories.tolist() if isinstance(level, str) and level]
    folded = list(map(fold, levels))
    counts = Counter(folded)
    for level in (levels[folded.index(text)] for text in sorted(MISSING_LOOKALIKES) if text in counts):
        cause = f"{level!r} in {name!r} is kept as a category; if it means missing, add --na {level!r}"
        notice(f"{place_of(level)}: {cause}")
    if twins := [text for text, count in counts.items() if count > 1]:
        group = [level for level, text in zip(levels, folded, strict=True) if text == twins[0]]
        common, rare, *_ = sorted(group, key=lambda level: -(column == level).sum())
        others = f" (as do {counted(len(twins) - 1, 'more pair')})" if len(twins) > 1 else ""
        notice(
            f"{place_of(rare)}: {quoted(rare)} in {name!r} differs from {quoted(common)} only by "
            f"{difference(rare, common)}{others}; they are kept as different categories"
        )
