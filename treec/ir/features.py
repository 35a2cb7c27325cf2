"""A model's inputs, and the one definition of how a raw value is read as one."""

import re
from collections.abc import Iterable
from decimal import MAX_PREC, Context, Decimal
from math import inf
from numbers import Real
from typing import Any, Literal

from msgspec import Struct

from treec.ir.errors import DataError
from treec.ir.values import Booleans, Categories, Numbers, Value, ValueSet

Kind = Literal["number", "category", "code", "boolean"]
"""A `category` is text; a `code` is a category that is named by a whole number."""

MISSING_NUMBER_TEXTS = ("", "?", "na", "n/a", "nan")
"""Missing in any letter case, for every kind but `category`."""
TRUE_TEXTS = ("true", "yes", "1", "1.0")
FALSE_TEXTS = ("false", "no", "0", "0.0")
NUMBER_PATTERN = r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)"
"""A number as text, in lower case."""
WHOLE_WITH_ZEROS = "(-?[0-9]+)[.,]0+"
"""How a spreadsheet may write the category `12`."""
DECIMAL_COMMA = "[-+]?((0|[0-9][0-9.][0-9.][0-9.]+),[0-9]+|[0-9]+,([0-9][0-9]?|[0-9][0-9][0-9][0-9]+))"
"""A number whose comma can only mark decimals. Like the pattern above, it suits Python, Arrow, Bash and awk."""
EXACT_WHOLE = 2**53
"""From here on, several whole numbers read as one double. So a category that large is text, and never a `code`."""
ALL_DIGITS = Context(prec=MAX_PREC)
EXPECTED: dict[Kind, str] = {
    "number": "a number",
    "category": "text",
    "code": "a whole number",
    "boolean": "true/false, yes/no or 1/0",
}


class Feature(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    kind: Kind
    levels: tuple[str | int, ...] = ()
    """The categories that were seen in training or declared."""
    closed: bool = False
    """Whether `levels` is a declared list, so that a test on any other value is unknown."""
    required: bool = False
    """Whether a test on a missing value is unknown. Only a hand-written input that is not `optional` is required."""

    def values_of(self, listed: Iterable[Any], missing: bool = False) -> ValueSet:
        if self.kind == "number":
            return Numbers.of(listed, missing)
        return Booleans.of(listed, missing) if self.kind == "boolean" else Categories.of(listed, missing)

    @property
    def all_values(self) -> ValueSet:
        return ~self.values_of(())

    @property
    def unknown_values(self) -> ValueSet:
        """The values about which a hand-written tree refuses to guess."""
        if self.closed:
            return ~self.values_of(self.levels, missing=not self.required)
        return self.values_of((), missing=self.required)

    def read(self, raw: object) -> Value:
        """The value that `raw` stands for: `None` if missing, and otherwise a float, str, int or bool by kind."""
        if raw is None or (isinstance(raw, Real | Decimal) and raw != raw):
            return None
        if self.kind == "category":
            if isinstance(raw, str | Real | Decimal):
                return f"{raw.normalize(ALL_DIGITS):f}" if isinstance(raw, Decimal) else format_value(raw) or None
        elif isinstance(raw, str):
            text = raw.strip().lower()
            if text in MISSING_NUMBER_TEXTS:
                return None
            if self.kind == "boolean":
                if text in TRUE_TEXTS or text in FALSE_TEXTS:
                    return text in TRUE_TEXTS
            elif re.fullmatch(NUMBER_PATTERN, text):
                return self._read_number(float(text), raw)
        elif isinstance(raw, Real | Decimal):
            return self._read_number(_to_double(raw), raw)
        raise self._wrong_type(raw)

    def _read_number(self, number: float, raw: object) -> Value:
        if self.kind == "number":
            return number
        if self.kind == "code" and number.is_integer():
            return int(number)
        if self.kind == "boolean" and number in (0, 1):
            return number == 1
        raise self._wrong_type(raw)

    def _wrong_type(self, raw: object) -> DataError:
        return DataError(f"{self.name!r} must be {EXPECTED[self.kind]}, not {raw!r}")


def _to_double(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return inf if number > 0 else -inf


def format_value(value: object) -> str:
    """A value, label or score as treec prints it: `2` for 2.0, `true` for True and nothing for missing."""
    if isinstance(value, float):
        return repr(float(value) + 0.0).removesuffix(".0")
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else str(value)
