"""Writing a guard as a boolean expression. Each language says only how it spells the simplest tests."""

from collections.abc import Sequence
from math import isinf
from typing import Any, NamedTuple

from treec.ir.guards import And, Condition, Guard, Not
from treec.ir.values import Booleans, Bound, Categories, Interval, Numbers, ValueSet


class Joined(NamedTuple):
    word: str
    terms: "Sequence[Term]"


Term = str | Joined


class Speller:
    """No test but `missing` may hold for a missing value. Features are given by name."""

    AND = "and"
    OR = "or"
    TRUE = "true"
    FALSE = "false"

    def compare(self, feature: str, operator: str, number: float) -> Term:
        """`operator` is one of `<`, `<=`, `>` and `>=`, and `number` is finite."""
        raise NotImplementedError

    def member(self, feature: str, listed: Sequence[Any], negated: bool) -> Term:
        """Whether the value is one of some sorted numbers, codes or texts or, if `negated`, none of them."""
        raise NotImplementedError

    def boolean(self, feature: str, value: bool) -> Term:
        raise NotImplementedError

    def missing(self, feature: str, negated: bool) -> Term:
        raise NotImplementedError

    def between(self, feature: str, low: Bound, high: Bound) -> Term:
        return Joined(self.AND, [self._interval(feature, side) for side in (Interval(low, None), Interval(None, high))])

    def negation(self, guard: Guard) -> Term:
        """Only guards as written need this; plain ones hold no `Not`."""
        raise NotImplementedError

    def join(self, word: str, texts: Sequence[str]) -> str:
        return f" {word} ".join(texts)

    def spell(self, guard: Guard) -> str:
        return self.text(self.term(guard))

    def term(self, guard: Guard) -> Term:
        if isinstance(guard, Condition):
            return self.condition(guard.feature, guard.values)
        if isinstance(guard, Not):
            return self.negation(guard.part)
        if not guard.parts:
            return self.TRUE if isinstance(guard, And) else self.FALSE
        return Joined(self.AND if isinstance(guard, And) else self.OR, [self.term(part) for part in guard.parts])

    def text(self, term: Term) -> str:
        if isinstance(term, str):
            return term
        parts = [part if isinstance(part, str) else f"({self.text(part)})" for part in _flat_terms(term)]
        return self.join(term.word, parts)

    def condition(self, feature: str, values: ValueSet) -> Term:
        if not values.has_present:
            return self.missing(feature, False) if values.missing else self.FALSE
        if not (~values).has_present:
            return self.TRUE if values.missing else self.missing(feature, True)
        present = self._present(feature, values)
        return Joined(self.OR, [present, self.missing(feature, False)]) if values.missing else present

    def _present(self, feature: str, values: ValueSet) -> Term:
        if isinstance(values, Categories):
            return self.member(feature, sorted(values.listed), values.inverted)
        if isinstance(values, Booleans):
            return self.boolean(feature, values.true)
        assert isinstance(values, Numbers)
        intervals = values.intervals()
        if len(values.cuts) == 1:
            return self._interval(feature, intervals[0])
        if values.lowest and all(gap.is_point for gap in (~values).intervals()):
            return self.member(feature, _points((~values).intervals()), True)
        terms = [self._interval(feature, interval) for interval in intervals if not interval.is_point]
        if points := _points(intervals):
            terms.append(self.member(feature, points, False))
        return terms[0] if len(terms) == 1 else Joined(self.OR, terms)

    def _interval(self, feature: str, interval: Interval) -> Term:
        low, high = interval
        if low and high:
            return self.between(feature, low, high)
        if low:
            return self.compare(feature, ">=" if low.closed else ">", low.value)
        assert high and not isinf(high.value)
        return self.compare(feature, "<=" if high.closed else "<", high.value)


def _points(intervals: Sequence[Interval]) -> list[float]:
    return [interval.low.value for interval in intervals if interval.low and interval.is_point]


def _flat_terms(joined: Joined) -> list[Term]:
    flat: list[Term] = []
    for term in joined.terms:
        flat += _flat_terms(term) if isinstance(term, Joined) and term.word == joined.word else [term]
    return flat
