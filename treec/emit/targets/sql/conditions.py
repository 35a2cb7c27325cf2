"""Guards as SQL. With no NOT around a whole test, one that comes out NULL acts as false."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import inf, isinf
from typing import Any

from treec.emit.targets.sql.dialect import Dialect
from treec.emit.targets.sql.layout import grouped
from treec.emit.targets.sql.numbers import integer_cut, single_cut
from treec.emit.targets.sql.readings import Reading, boolean_texts, text_list
from treec.ir import Booleans, Bound, Numbers, ValueSet
from treec.ir.features import EXACT_WHOLE, MISSING_NUMBER_TEXTS
from treec.ir.spelling import Joined, Speller, Term

MAX_CHAIN = 100
ROUNDINGS: dict[str | None, Callable[[float], float]] = {"single": single_cut, "integer": integer_cut}


class SqlSpeller(Speller):
    AND, OR, TRUE, FALSE = "AND", "OR", "1 = 1", "1 = 0"

    def __init__(self, dialect: Dialect, kinds: Mapping[str, str], readings: Mapping[str, Reading]) -> None:
        self.dialect, self.kinds, self.readings = dialect, kinds, readings
        self._spelled: dict[tuple[str, ValueSet], Term] = {}

    def join(self, word: str, texts: Sequence[str]) -> str:
        joint = f" {word} "
        return joint.join(grouped(texts, MAX_CHAIN, lambda group: f"({joint.join(group)})"))

    def condition(self, feature: str, values: ValueSet) -> Term:
        if (term := self._spelled.get((feature, values))) is None:
            term = self._spelled[feature, values] = self._condition(feature, values)
        return term

    def _condition(self, feature: str, values: ValueSet) -> Term:
        reading = self.readings[feature]
        if isinstance(values, Booleans) and values.missing and values.true != values.false:
            return Joined(self.OR, [self._among(feature, [not values.true], True), reading.is_null])
        if isinstance(values, Numbers):
            if rounding := ROUNDINGS.get(reading.storage):
                counts = Counter(map(rounding, values.cuts))
                values = Numbers(values.missing, values.lowest, tuple(cut for cut in counts if counts[cut] % 2))
            is_upper_side = len(values.cuts) == 1 and not values.lowest and abs(values.cuts[0]) < EXACT_WHOLE
            if is_upper_side and values.missing and reading.strays and reading.strays.greatest:
                low = values.intervals()[0].low
                assert low
                above = self._comparison(reading, ">=" if low.closed else ">", low.value)
                return Joined(self.OR, [above, reading.is_null])
        return super().condition(feature, values)

    def compare(self, feature: str, operator: str, number: float) -> Term:
        reading = self.readings[feature]
        comparison = self._comparison(reading, operator, number)
        lets_strays_in = reading.strays and reading.strays.greatest and operator[0] == ">"
        if reading.maybe_text and operator == ">=" and abs(number) < EXACT_WHOLE:
            low, high = (self.dialect.to_double(self._number(end)) for end in (number, inf))
            return f"{reading.value} BETWEEN {low} AND {high}"
        was_cast = reading.maybe_text and abs(number) >= EXACT_WHOLE
        return self._without_strays(reading, comparison) if lets_strays_in or was_cast else comparison

    def between(self, feature: str, low: Bound, high: Bound) -> Term:
        # The upper end already keeps strays out.
        above = self._comparison(self.readings[feature], ">=" if low.closed else ">", low.value)
        return Joined(self.AND, [above, self.compare(feature, "<=" if high.closed else "<", high.value)])

    def member(self, feature: str, listed: Sequence[Any], negated: bool) -> Term:
        reading = self.readings[feature]
        if self.kinds[feature] == "category":
            texts = [self.dialect.text(text + self.dialect.text_end) for text in (*listed, *[""] * negated)]
            return _membership(reading.value, texts, negated)
        must_cast = reading.maybe_text or any(abs(number) >= EXACT_WHOLE for number in listed)
        value = reading.value if reading.storage else self.dialect.listed_number.format(reading.value)
        if must_cast:
            value = self.dialect.to_double(reading.value)
        test = _membership(value, [self._number(float(number)) for number in listed], negated)
        return self._without_strays(reading, test) if negated or (reading.maybe_text and 0 in listed) else test

    def boolean(self, feature: str, value: bool) -> Term:
        return self._among(feature, [value], False)

    def missing(self, feature: str, negated: bool) -> Term:
        reading, kind = self.readings[feature], self.kinds[feature]
        if kind == "category":
            stray = _membership(reading.value, [self.dialect.text(self.dialect.text_end)], negated)
        elif kind == "boolean" and reading.storage != "boolean":
            stray = self._among(feature, [True, False], not negated)
            if reading.storage == "text" and not negated:
                stray = f"{reading.value} IN {text_list(self.dialect, MISSING_NUMBER_TEXTS)}"
        elif reading.strays:
            stray = (reading.strays.excluded if negated else reading.strays.found).format(reading.value)
        else:
            return f"{reading.value} IS {'NOT NULL' if negated else 'NULL'}"
        if not negated:
            return Joined(self.OR, [reading.is_null, stray])
        # In Spark, NULL is not NaN.
        return Joined(self.AND, [f"{reading.value} IS NOT NULL", stray]) if stray.startswith("NOT") else stray

    def _among(self, feature: str, values: Sequence[bool], negated: bool) -> str:
        reading = self.readings[feature]
        if reading.storage == "text":
            texts = boolean_texts(self.dialect, values)
            return f"{reading.value} {'NOT IN' if negated else 'IN'} {text_list(self.dialect, texts)}"
        literals = self.dialect.booleans if reading.storage == "boolean" else ("0", "1")
        return _membership(reading.value, [literals[value] for value in values], negated)

    def _comparison(self, reading: Reading, operator: str, number: float) -> str:
        # A 64-bit integer must be rounded to a double first, as the model's inputs are.
        value = self.dialect.to_double(reading.value) if abs(number) >= EXACT_WHOLE else reading.value
        limit = self._number(number)
        return f"{value} {operator} {self.dialect.to_double(limit) if reading.maybe_text else limit}"

    def _without_strays(self, reading: Reading, test: str) -> Term:
        return Joined(self.AND, [test, reading.strays.excluded.format(reading.value)]) if reading.strays else test

    def _number(self, number: float) -> str:
        if not isinf(number):
            return self.dialect.threshold(number)
        # Where there is no infinity, no value is it.
        return f"{'-' * (number < 0)}{self.dialect.infinity}" if self.dialect.infinity else ""


def _membership(value: str, literals: Sequence[str], negated: bool) -> str:
    literals = [literal for literal in literals if literal]
    if not literals:
        return f"{value} IS NOT NULL" if negated else SqlSpeller.FALSE
    if len(literals) == 1:
        return f"{value} {'<>' if negated else '='} {literals[0]}"
    return f"{value} {'NOT IN' if negated else 'IN'} ({', '.join(literals)})"
