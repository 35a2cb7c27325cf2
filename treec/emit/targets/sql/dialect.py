"""What a dialect can differ in. The defaults are standard SQL; `{0}` in a pattern stands for a column or a value."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from treec.ir import UnsupportedError, format_value

SAMPLES: dict[str, object] = {"text": "", "boolean": True, "integer": 0}
SMALL_WHOLE = 2**24
"""Every numeric type, the 32-bit float too, compares exactly with a whole number below this."""


def exponent_double(number: float) -> str:
    """With no exponent, a literal is a decimal, which rounds differently."""
    text = format_value(number)
    return text if "e" in text else f"{text}e0"


class Strays(NamedTuple):
    """Values in a number column that are missing although they are not NULL, such as NaN."""

    found: str
    excluded: str
    greatest: bool = True
    """Whether they are above every number, rather than failing every comparison."""


class Padding(NamedTuple):
    """How to cut the text of a decimal, where the engine writes 1 as `1.00`."""

    before_point: str = "split_part({0}, '.', 1)"
    without_zeros: str = "rtrim({0}, '0')"


class Limit(NamedTuple):
    size: int
    unit: str = "bytes"

    def is_passed_by(self, sql: str) -> bool:
        return (len(sql.split()) if self.unit == "words" else len(sql.encode())) > self.size


@dataclass(frozen=True, kw_only=True)
class Dialect:
    name: str
    title: str

    quotes: str = '""'
    name_escapes: Mapping[str, str] = field(default_factory=lambda: {'"': '""'})
    ignores_case: bool = True
    """Whether quoted names that differ only in letter case are one name."""
    name_bytes: int | None = None
    """Where the engine silently cuts a name short."""
    has_variables: bool = False
    """Whether `${name}` is substituted before parsing, even inside quotes."""
    upper_case: bool = False
    """Whether a column that was created as `age` is called `AGE`."""
    text_escapes: Mapping[str, str] = field(default_factory=lambda: {"'": "''"})
    text_literal: Callable[[str, str], str] = lambda _, quoted: quoted
    """Given a text, and the same in quotes."""
    double: Callable[[float], str] = exponent_double
    whole_literals: bool = True
    """Whether a threshold may be written as an integer, which can make the engine read text as one."""
    infinity: str | None = None
    booleans: tuple[str, str] = ("FALSE", "TRUE")

    types: Mapping[str, str]
    """The name of each `ColumnType`."""
    singles: tuple[str, ...] = ("real", "float")
    """Which of the ambiguous type names mean 32 bits."""

    strays: Strays | None = None
    without_strays: str | None = None
    """A number as a double or NULL, where it pays to make that once for each column of an ensemble."""
    flag: str | None = None
    """Reads a boolean or a number as a number, where a boolean cannot be compared with one."""
    exact_number: str | None = None
    """An undeclared or decimal column as a double, where the engine's own conversion can give another number."""
    listed_number: str = "{0}"
    """Before `=` and `IN`, keeps a number that is held as text from being rounded or compared as text."""
    parse: str
    """Text as a double, or NULL."""
    unexpected_text: str | None = None
    """Whether a number column holds text that the engine would silently misread."""
    typeless: bool = False
    """Whether any column may hold any value."""
    as_text: str
    exact_text: str = "{0}"
    """Text that compares by code point, whatever the column's collation."""
    text_end: str = ""
    """What `exact_text` appends, so that trailing spaces count."""
    numeral: str | None = None
    """Like `as_text`, but gives `2` for the number 2.00, and empty text for NaN."""
    padding: Padding | None = None

    greatest: str = "GREATEST"
    least: str = "LEAST"
    lookup: str | None = None
    """The item of a constant list at an index counted from 1."""
    hide: str | None = None
    """The word that takes columns out of `*`."""
    lateral: str | None = None
    """Joins helper columns to each row, where the engine has no `hide`."""
    fence: str = ""
    """Keeps the planner from copying a helper column's expression into each of its uses."""
    column_per_tree: bool = False
    groups_rows: bool = False
    """Whether it pays to sort rows by their path: the engine pays for each node that some row of a batch visits."""
    large_trees: tuple[tuple[int, str], ...] = ()
    """What goes around a tree once a model has so many leaves, largest first."""

    first_row: str = "* FROM {0} LIMIT 1"
    view: str = "CREATE OR REPLACE VIEW {name} AS"
    function: str | None = None
    parameter: str = "{name} {type}"
    parameter_prefix: str = ""
    text_argument: str = ""
    """Reads a flag or a code that is taken as text, where the engine would silently convert it to another value."""
    max_parameters: int = 10_000
    batch_end: str = ""
    """The line between two statements that must be sent apart."""
    generated: str | None = "{name} {type} GENERATED ALWAYS AS ({body})"
    in_generated: Mapping[str, Any] = field(default_factory=dict)
    """The fields that differ inside a generated column."""
    add_column: str | None = "ADD COLUMN"

    max_nesting: int = 100
    """Of CASE."""
    max_terms: int = 400
    """In one sum, or one chain of ANDs or ORs."""
    max_columns: int | None = None
    """In one SELECT."""
    limits: tuple[Limit, ...] = ()
    form_limits: Mapping[str, Limit] = field(default_factory=dict)
    lift_limits: str | None = None
    """A statement that raises the `limits` to `{0}`."""
    about_guards: tuple[str, ...] = ()
    """For the header, where the guards around undeclared columns would puzzle a reader."""
    advice: str | None = None
    """For the header of a large model."""

    def quote(self, name: str) -> str:
        quoted = self.quotes[0] + _escape(name, self.name_escapes) + self.quotes[1]
        return f"IDENTIFIER({self.text(quoted)})" if self.has_variables and "${" in name else quoted

    def name_key(self, name: str) -> str:
        """Equal for names that the engine takes for one."""
        return (name.lower() if self.ignores_case else name).encode()[: self.name_bytes].decode(errors="ignore")

    def output(self, name: str) -> str:
        """treec's own names are no one's keywords."""
        return name if re.fullmatch(r"prediction|reason|(p|raw)_[a-z0-9_]+", name) else self.quote(name)

    def existing(self, name: str) -> str:
        """What the database calls something that was created by this name, without quotes."""
        return name.upper() if self.upper_case and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_$]*", name) else name

    def text(self, text: str) -> str:
        return self.text_literal(text, f"'{_escape(text, self.text_escapes)}'")

    def threshold(self, number: float) -> str:
        is_small_whole = abs(number) < SMALL_WHOLE and number.is_integer()
        return format_value(number) if is_small_whole and self.whole_literals else self.double(number)

    def to_double(self, expression: str) -> str:
        return f"CAST({expression} AS {self.types['number']})"

    def null(self, kind: str) -> str:
        """A NULL with a type, which a bare one lacks. No CAST spells this alike in every dialect."""
        sample = self.literal(SAMPLES.get(kind, 0.0))
        return f"CASE WHEN 1 = 0 THEN {sample} END"

    def literal(self, value: object) -> str:
        if isinstance(value, float):
            return self.double(value)
        if isinstance(value, str):
            return self.text(value)
        return "NULL" if value is None else self.booleans[value] if isinstance(value, bool) else str(value)


def _escape(text: str, escapes: Mapping[str, str]) -> str:
    if "\0" in text:
        raise UnsupportedError(f"SQL cannot hold the NUL character in {text!r}")
    return text.translate(str.maketrans(dict(escapes)))
