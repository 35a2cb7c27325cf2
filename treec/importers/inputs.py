"""A model's raw inputs. Libraries rarely record an input's kind, so it is learned from how the input is read."""

from collections.abc import Callable, Iterable
from functools import cached_property
from math import nan
from typing import Any

from treec.ir import Booleans, Categories, Feature, Kind, Numbers, UnsupportedError, ValueSet, format_value
from treec.ir.features import EXACT_WHOLE

MAX_INPUTS = 500_000


class Input:
    """Everything is noted first; asking for `feature` or calling `fit` settles the kind."""

    def __init__(self, name: str, kind: Kind | None = None) -> None:
        self.name, self.kind = name, kind
        self.levels: dict[Any, None] = {}
        self.read_as_number = self.read_as_category = self.tested = False
        self.refusals: list[Callable[[], ValueSet]] = []
        """Each gives values on which the source raises an error."""
        self.pandas_categories: list[Any] | None = None
        """The categories in the order of their codes, if the source takes this input as a pandas category."""
        self.dtype: Any = None
        """Its dtype in the training table, if that is given."""
        self.is_assumed_double = False
        """Whether it is scaled and nothing tells in what precision."""
        self.missing_marker: float | None = nan
        """How the source expects missing text to be written."""

    def note_levels(self, levels: Iterable[Any]) -> None:
        self.read_as_category = True
        self.levels.update(dict.fromkeys(levels))

    @cached_property
    def long_codes(self) -> dict[str, int]:
        """If the categories are integers that doubles would confuse, each by the text that the model takes for it."""
        are_long = any(type(level) is int and abs(level) >= EXACT_WHOLE for level in self.levels)
        return {format_value(level): level for level in self.levels} if are_long else {}

    @cached_property
    def feature(self) -> Feature:
        kind = self.kind or self._infer_kind()
        if kind == "category":
            return Feature(self.name, kind, tuple(filter(None, map(format_value, self.levels))))
        return Feature(self.name, kind, tuple(map(int, self.levels)) if kind == "code" else ())

    def _infer_kind(self) -> Kind:
        types = set(map(type, self.levels))
        if types == {str} and not self.read_as_number:
            return "category"
        if types == {int} and self.long_codes:
            if self.read_as_number:
                raise UnsupportedError(f"{self.name!r} has codes of 16 digits or more, and is also read as a number")
            return "category"
        if types == {bool}:
            return "boolean"
        if str in types:
            raise UnsupportedError(f"{self.name!r} is read both as text and as a number")
        if strange := types - {bool, int, float}:
            raise UnsupportedError(f"{self.name!r} has categories of type {strange.pop().__name__}; make them text")
        whole = all(level % 1 == 0 for level in self.levels)
        return "code" if self.read_as_category and whole and not self.read_as_number else "number"

    def fit(self, values: ValueSet) -> ValueSet:
        """The same set, in the form that this input's kind takes."""
        kind = self.feature.kind
        if kind == "number":
            return as_numbers(values)
        if kind == "boolean":
            return Booleans(values.missing, False in values, True in values)
        if not isinstance(values, Categories):  # Only where all unlisted codes are treated alike.
            others = max(self.levels, default=0) + 1 in values
            values = Categories(values.missing, frozenset(c for c in self.levels if (c in values) != others), others)
        if kind == "code":
            codes = frozenset(int(code) for code in values.listed if not isinstance(code, str) and code % 1 == 0)
            return Categories(values.missing, codes, values.inverted)
        if "" in self.levels and ("" in values) != values.missing:
            raise UnsupportedError(
                f"{self.name!r} has empty text as a category, and treec reads empty text as missing; "
                "give that category a name, or make it missing, and fit again"
            )
        listed = map(format_value, values.listed) if self.long_codes else values.listed
        texts = frozenset(text for text in listed if isinstance(text, str) and text)
        return Categories(values.missing, texts, values.inverted)


def as_numbers(values: ValueSet) -> Numbers:
    if isinstance(values, Numbers):
        return values
    assert isinstance(values, Categories)
    for value in values.listed:
        if isinstance(value, str):
            raise UnsupportedError(f"the text {value!r} is compared with a number")
    points = Numbers.of(map(float, values.listed))
    return (~points if values.inverted else points).with_missing(values.missing)


def numbered_inputs(prefix: str, count: int) -> list[Input]:
    if count > MAX_INPUTS:
        raise UnsupportedError(f"the model has more than {MAX_INPUTS:,} features, which is the limit")
    return [Input(f"{prefix}{number}") for number in range(count)]
