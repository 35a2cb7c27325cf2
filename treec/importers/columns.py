"""Columns: values computed from one raw input, such as a scaled number or a one-hot flag.

A column is held backwards, as a function from a set of its values to the raw values that lead there. That folds any
preprocessing into the conditions. Sets are `Numbers`, or `Categories` of any plain values, until they reach the input.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from math import inf, isfinite, nextafter
from operator import or_
from typing import Any, NamedTuple

from treec.importers.inputs import Input, as_numbers
from treec.importers.rounding import last_single_within, last_within
from treec.ir import Categories, Condition, Numbers, UnsupportedError, Value, ValueSet

MISSING = Categories.of((), missing=True)
NOTHING = Categories.of(())
MAX_STEPS = 300
"""How many operations may go into one column."""


class Column(NamedTuple):
    input: Input
    sources_of: Callable[[ValueSet], ValueSet]
    """The raw values for which the column's value is in the given set."""
    is_raw: bool = True
    """Whether the values are still of the input's own kind, so that reading them tells what that kind is."""
    steps: int = 0
    is_scaled: bool = False

    @classmethod
    def of(cls, raw: Input) -> "Column":
        return cls(raw, raw.fit)

    def condition(self, values: ValueSet) -> Condition:
        self.input.tested = True
        return Condition(self.input.name, self.sources_of(values))

    def refuse(self, values: ValueSet) -> None:
        """Note that the source raises an error on these values."""
        self.input.refusals.append(lambda: self.sources_of(values))

    def as_number(self) -> "Column":
        self.input.read_as_number |= self.is_raw
        return self

    def as_category(self, levels: Iterable[Any]) -> "Column":
        if self.is_raw:
            self.input.note_levels(levels)
        return self

    def as_codes(self, seen: Iterable[int]) -> "Column":
        """For a library that cuts off fractions to make category codes. Codes are whole, so nothing is cut off."""
        self._need(not self.is_scaled, "is scaled and then used as a category")
        return self.as_category(seen)

    def pandas_codes(self, categories: list[Any], unseen: int | None) -> "Column":
        """The position of the value among a pandas column's categories."""
        if self.is_raw:
            self.input.pandas_categories = categories
        return self.as_category(categories).encode({name: code for code, name in enumerate(categories)}, None, unseen)

    def replace(self, old: ValueSet, new: Value) -> "Column":
        def undo(values: ValueSet) -> ValueSet:
            replaced = old
            if type(values) is not type(old):
                values, replaced = as_numbers(values), as_numbers(old)
            return values | replaced if new in values else values - replaced

        return self._then(undo, self.is_raw)

    def fill(self, value: Value) -> "Column":
        """Replace the missing value."""
        return self._then(lambda values: values.with_missing(value in values), self.is_raw)

    def encode(self, table: Mapping[Any, Value], missing: Value, other: Value) -> "Column":
        """Look the value up. Call `as_category` too, with all the known categories."""

        def undo(values: ValueSet) -> ValueSet:
            others = other in values
            listed = frozenset(key for key, value in table.items() if (value in values) != others)
            return Categories(missing in values, listed, others)

        return self._then(undo)._replace(is_scaled=False)

    def rounded_to_single(self) -> "Column":
        return self._rising(last_single_within)

    def plus(self, term: float) -> "Column":
        self._need(isfinite(term), f"has {term} added to it")
        return self._rising(lambda cut: last_within(lambda x: x + term, cut, cut - term))

    def times(self, factor: float) -> "Column":
        self._need(isfinite(factor) and factor != 0, f"is multiplied by {factor}")
        if factor < 0:
            return self._negated().times(-factor)
        return self._rising(lambda cut: last_within(lambda x: x * factor, cut, cut / factor))

    def over(self, divisor: float) -> "Column":
        self._need(isfinite(divisor) and divisor != 0, f"is divided by {divisor}")
        if divisor < 0:
            return self._negated().over(-divisor)
        return self._rising(lambda cut: last_within(lambda x: x / divisor, cut, cut * divisor))

    def clipped(self, low: float = -inf, high: float = inf) -> "Column":
        return self.as_number().replace(Numbers.below(low), low).replace(Numbers.above(high), high)

    def cases(self, cases: "Sequence[tuple[ValueSet, Column | Value]]") -> "Column":
        """Where this column is in a case's set, that case's value. The sets are disjoint; elsewhere it is missing."""
        columns = [result for _, result in cases if isinstance(result, Column)]
        self._need(all(column.input is self.input for column in columns), "is combined with another input")
        regions = [(self.sources_of(values), result) for values, result in cases]
        empty = self.input.fit(NOTHING)
        regions.append((~reduce(or_, (region for region, _ in regions), empty), None))

        def sources_of(values: ValueSet) -> ValueSet:
            sources = empty
            for region, result in regions:
                if isinstance(result, Column):
                    sources |= region & result.sources_of(values)
                elif result in values:
                    sources |= region
            return sources

        return self._derive(sources_of, False, 1 + sum(column.steps for column in columns))

    def _negated(self) -> "Column":
        def undo(values: ValueSet) -> ValueSet:
            numbers = as_numbers(values)
            cuts = tuple(nextafter(-cut, -inf) + 0.0 for cut in reversed(numbers.cuts))
            return Numbers(numbers.missing, inf in numbers, cuts)

        return self.as_number()._then(undo)

    def _rising(self, last_source: Callable[[float], float]) -> "Column":
        """Apply a function that never falls, given the largest argument whose result is at most some limit."""

        def undo(values: ValueSet) -> ValueSet:
            numbers = as_numbers(values)
            cuts: list[float] = []
            for cut in map(last_source, numbers.cuts):
                if cuts and cuts[-1] == cut:  # No argument lands between the two.
                    cuts.pop()
                else:
                    cuts.append(cut)
            return Numbers(numbers.missing, numbers.lowest, tuple(cuts))

        return self.as_number()._then(undo)._replace(is_scaled=True)

    def _then(self, undo: Callable[[ValueSet], ValueSet], is_raw: bool = False) -> "Column":
        sources_of = self.sources_of
        return self._derive(lambda values: sources_of(undo(values)), is_raw, self.steps + 1)

    def _derive(self, sources_of: Callable[[ValueSet], ValueSet], is_raw: bool, steps: int) -> "Column":
        self._need(steps <= MAX_STEPS, f"goes through more than {MAX_STEPS} operations")
        return Column(self.input, sources_of, is_raw, steps, self.is_scaled)

    def _need(self, holds: bool, problem: str) -> None:
        if not holds:
            raise UnsupportedError(f"{self.input.name!r} {problem}, which is not supported")
