"""Columns of text as numbers: all that `Feature.read` takes, and also decimal commas and grouped thousands."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treec.ir.features import DECIMAL_COMMA, MISSING_NUMBER_TEXTS, NUMBER_PATTERN
from treec.tables.header import SAMPLE_ROWS
from treec.tables.source import CellError, Cells, dictionary_encoded, quoted

GROUP_MARKS = " '\u2019\u00a0\u202f"
WITH_COMMA = NUMBER_PATTERN.replace(r"\.", ",")
PATTERNS = {
    ".": rf"^(?:{NUMBER_PATTERN}|[+-]?[1-9][0-9]{{0,2}}(?:[,{GROUP_MARKS}][0-9]{{3}})+(?:\.[0-9]*)?)$",
    ",": rf"^(?:{WITH_COMMA}|[+-]?[1-9][0-9]{{0,2}}(?:[.{GROUP_MARKS}][0-9]{{3}})+(?:,[0-9]*)?)$",
}
"""A number in lower case, by its decimal mark."""
EITHER_WAY = re.compile(r"\s*[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}\s*")
DRESSED = re.compile(r"[-($€£¥₹\s]*([0-9.,][0-9.,\s]*?)[-)%$€£¥₹\s]*")
COMMON_MISSING = ("", "?", "NA", "N/A", "n/a", "NaN", "nan")
PROBE_CELLS = 32


class ReadNumbers(NamedTuple):
    values: np.ndarray
    """NaN where the cell is missing or is no number."""
    unread: np.ndarray
    """The rows whose cells are neither numbers nor missing."""


class NumberReader:
    """Reads one file's numbers. `1,234` can be read two ways, so the rest of its column or file decides."""

    def __init__(self, decimal: str | None, likely: str | None = None, na: Sequence[str] = ()) -> None:
        self.decimal, self.likely, self.na = decimal, likely, na
        self.marks_seen: set[str] = set()
        self._has_plain_commas = False
        """Whether a number has shown the decimal comma in a form that the emitted filters also notice."""
        self._trusted: set[str] = set()
        """The marks that were taken as decimal, in numbers such as 1.234, with nothing to show it."""

    @property
    def has_decimal_commas(self) -> bool:
        return self.decimal == "," if self.decimal else "," in self.marks_seen

    def survey(self, columns: Sequence[Cells], rows: int | None = SAMPLE_ROWS) -> None:
        """Learn the file's decimal mark from the top of its columns."""
        tops = [cells[:rows] for cells in columns]
        if any(_holds(cells, ",") for cells in tops):
            self.read(tops)

    def read_next(self, columns: Sequence[Cells]) -> list[ReadNumbers]:
        """Read one of a stream's batches. An earlier `1.234` cannot be read again if a decimal comma turns up."""
        read = self.read(columns)
        for mark, other, name in ((".", ",", "commas"), (",", ".", "points")):
            if mark in self._trusted and other in self.marks_seen:
                rows = (_flags(pc.match_substring(cells, other)) for cells in columns)
                cause = (
                    f"decimal {name} begin here, after numbers such as 1{mark}234; give the decimal mark with --decimal"
                )
                raise CellError(min((int(found.argmax()) for found in rows if found.any()), default=0), cause)
            if self.likely == "," and self.decimal is None and not self.marks_seen & {",", other}:
                pattern = EITHER_WAY.pattern.replace("[.,]", f"[{mark}]")
                if any(
                    pc.any(pc.match_substring_regex(cells, f"^{pattern}$")).as_py()
                    for cells in columns
                    if _holds(cells, mark)
                ):
                    self._trusted.add(mark)
        return read

    def read(self, columns: Sequence[Cells]) -> list[ReadNumbers]:
        plain = [self._read_quickly(cells) for cells in columns]
        spelled = {at: _Spellings(cells, self.na) for at, cells in enumerate(columns) if plain[at] is None}
        if self.decimal is None and ("," in self._trusted or any(each.has_commas for each in spelled.values())):
            pointed = [at for at, cells in enumerate(columns) if at not in spelled and _holds(cells, ".")]
            spelled |= {at: _Spellings(columns[at], self.na) for at in pointed}
            self.marks_seen.update(*(each.marks for each in spelled.values()))
            self._has_plain_commas = self._has_plain_commas or any(
                "," in each.marks and each.holding(f"^(?:{DECIMAL_COMMA})$").any() for each in spelled.values()
            )
        return [
            self._settle(spelled[at]) if at in spelled or values is None else ReadNumbers(values, np.empty(0, int))
            for at, values in enumerate(plain)
        ]

    def _read_quickly(self, cells: Cells) -> np.ndarray | None:
        marks = {self.decimal} if self.decimal else self.marks_seen
        if "," not in marks:
            return read_plain(cells, self.na)
        if "." in marks or _holds(cells, "."):
            return None
        return read_plain(pc.replace_substring(cells, ",", "."), [text.replace(",", ".") for text in self.na])

    def _settle(self, spellings: "_Spellings") -> ReadNumbers:
        point, comma = spellings.fits["."], spellings.fits[","]
        if self.decimal:
            return spellings.numbers(point & (self.decimal == "."), comma & (self.decimal == ","))
        marks = spellings.marks or self.marks_seen
        decided = next(iter(marks)) if len(marks) == 1 else None
        choices = {".": decided, ",": decided} if marks else {".": ".", ",": self.likely}
        if decided and not spellings.marks and not self._proves_grouping(decided):
            choices["," if decided == "." else "."] = None
        for written, decimal in choices.items():
            either = point & comma & spellings.holding(re.escape(written))
            point, comma = point & (~either | (decimal == ".")), comma & (~either | (decimal == ","))
        return spellings.numbers(point, comma & ~point)

    def _proves_grouping(self, decimal: str) -> bool:
        """Whether another column's decimal mark shows that the other mark groups thousands.

        It must be the mark that the delimiter suggests: among semicolons `2.1` may be a version or a date, and among
        commas `1,2` may be a list.
        """
        return self.likely != "," if decimal == "." else self.likely == "," and self._has_plain_commas


def read_plain(cells: Cells, na: Sequence[str] = ()) -> np.ndarray | None:
    """The numbers, if all are written as programs write them. Arrow rounds correctly, as `float` does."""
    missing = pa.array([*COMMON_MISSING, *na], cells.type)
    try:
        # A failing cast costs far more for each cell than one that succeeds, so a few cells go first.
        for part in (cells[:PROBE_CELLS], cells):
            absent = pc.is_in(part, missing)
            numbers = pc.cast(pc.if_else(absent, None, part) if pc.any(absent).as_py() else part, pa.float64())
    except pa.ArrowInvalid:
        return None
    # Arrow also takes spellings such as `nan(1)`.
    return None if pc.any(pc.is_nan(numbers)).as_py() else numbers.to_numpy(zero_copy_only=False)


class _Spellings:
    """A column's distinct cells, and the decimal marks with which each is a number."""

    def __init__(self, cells: Cells, na: Sequence[str]) -> None:
        encoded = dictionary_encoded(cells)
        trimmed = pc.utf8_trim_whitespace(encoded.dictionary)
        self.rows = encoded.indices.to_numpy()
        self.texts = pc.replace_substring(pc.ascii_lower(trimmed), "\u2212", "-")
        self.missing = _flags(pc.is_in(self.texts, pa.array(MISSING_NUMBER_TEXTS, cells.type)))
        self.missing |= _flags(pc.is_in(trimmed, pa.array(na, cells.type)))
        self.fits = {mark: self.holding(pattern) & ~self.missing for mark, pattern in PATTERNS.items()}
        point, comma = self.fits["."], self.fits[","]
        numeric = 2 * np.count_nonzero(point | comma) > np.count_nonzero(~self.missing)
        self.has_commas = bool(numeric and ((point | comma) & self.holding(",")).any())
        self.marks = {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if numeric and only.any()}

    def holding(self, pattern: str) -> np.ndarray:
        return _flags(pc.match_substring_regex(self.texts, pattern))

    def numbers(self, point: np.ndarray, comma: np.ndarray) -> ReadNumbers:
        values = np.full(len(self.texts), np.nan)
        for chosen, decimal, group in ((point, ".", ","), (comma, ",", ".")):
            texts = pc.replace_substring_regex(self.texts.filter(chosen), f"[{group}{GROUP_MARKS}]", "")
            values[chosen] = pc.cast(pc.replace_substring(texts, decimal, "."), pa.float64()).to_numpy()
        return ReadNumbers(values[self.rows], np.flatnonzero(~(point | comma | self.missing)[self.rows]))


def _holds(cells: Cells, text: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, text)).as_py())


def _flags(booleans: Cells) -> np.ndarray:
    flags: np.ndarray = booleans.to_numpy(zero_copy_only=False)
    return flags


def is_amount(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark, perhaps dressed as `$1,200`, `12%`, `(4)` or `4-`."""
    dressed = DRESSED.fullmatch(cell[:100])
    return dressed is not None and _is_number(dressed[1])


def _is_number(text: str) -> bool:
    return any(re.match(pattern, text.strip()) for pattern in PATTERNS.values())


def advice(cell: str, is_first_row: bool) -> str:
    """A suffix for the message about a cell that was not read as a number."""
    if EITHER_WAY.fullmatch(cell):
        return "; it can be read two ways, so give the decimal mark with --decimal"
    if _is_number(cell):
        return "; it does not fit the decimal mark, which --decimal sets"
    if cell.strip().lower() in ("true", "false"):
        return "; write 1 or 0, or tell treec.convert which columns are booleans by giving it data=frame"
    if is_amount(cell):
        return "; write it as a plain number, such as -1200.5"
    if re.search(r"\d", cell) and not cell.startswith("#"):  # A spreadsheet's `#DIV/0!` is no number at all.
        return ""
    return (
        "; if this row holds units, remove it" * is_first_row
        + f"; if it means missing, add --na {quoted(cell.strip())}"
    )
