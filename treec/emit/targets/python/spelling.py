"""Names, values and tests in Python. A missing number is NaN, and any other missing value is None."""

import keyword
from collections.abc import Sequence
from math import isinf
from typing import Any

from treec.emit.names import identifiers
from treec.ir import Bound, Categories, Feature, Numbers, ValueSet
from treec.ir.spelling import Joined, Speller, Term

RESERVED = frozenset(
    {*keyword.kwlist, "bisect_left", "isnan", "exp", "bool", "float", "int", "str", "max", "abs", "tuple"}
    | {"predict", "predict_proba", "predict_raw", "explain", "CLASSES", "TypeError", "ArithmeticError"}
)


def literal(value: object) -> str:
    """The one place where the user's text becomes Python."""
    if isinstance(value, str):
        # `repr` escapes what is needed, but prefers single quotes.
        return repr(value) if "'" in value or '"' in value else f'"{repr(value)[1:-1]}"'
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, frozenset):
        return _set(sorted(value)) if value else "frozenset()"
    return repr(value).replace("inf", "1e999") if isinstance(value, float) and isinf(value) else repr(value)


def _set(members: Sequence[object]) -> str:
    return "{" + ", ".join(map(literal, members)) + "}"


class PythonSpeller(Speller):
    TRUE = "True"
    FALSE = "False"

    def __init__(self, features: Sequence[Feature]) -> None:
        self.names = identifiers([feature.name for feature in features], RESERVED, ascii_only=False)
        self._numbers = {feature.name for feature in features if feature.kind == "number"}

    def condition(self, feature: str, values: ValueSet) -> Term:
        if isinstance(values, Categories) and values.listed:
            # None is a value like any other here, so it is just listed or not.
            listed = [*sorted(values.listed), *[None] * (values.missing != values.inverted)]
            return self._among(feature, listed, values.inverted)
        if isinstance(values, Numbers) and values.missing and len(values.cuts) == 1:
            return f"not {self.text(super().condition(feature, ~values))}"
        return super().condition(feature, values)

    def compare(self, feature: str, operator: str, number: float) -> Term:
        return f"{self.names[feature]} {operator} {number!r}"

    def between(self, feature: str, low: Bound, high: Bound) -> Term:
        first, second = ("<=" if bound.closed else "<" for bound in (low, high))
        return f"{low.value!r} {first} {self.names[feature]} {second} {high.value!r}"

    def member(self, feature: str, listed: Sequence[Any], negated: bool) -> Term:
        among = self._among(feature, listed, negated)
        return Joined(self.AND, [among, self.missing(feature, True)]) if negated else among

    def boolean(self, feature: str, value: bool) -> Term:
        return self.names[feature] if value else f"{self.names[feature]} is False"

    def missing(self, feature: str, negated: bool) -> Term:
        if feature in self._numbers:
            return f"{'not ' * negated}isnan({self.names[feature]})"
        return f"{self.names[feature]} is {'not ' * negated}None"

    def _among(self, feature: str, listed: Sequence[object], negated: bool) -> str:
        if len(listed) == 1:
            return f"{self.names[feature]} {'!=' if negated else '=='} {literal(listed[0])}"
        return f"{self.names[feature]} {'not in' if negated else 'in'} {_set(listed)}"
