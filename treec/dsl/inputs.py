"""A tree's declared inputs, and the conditions that its tests put on them."""

import re
from collections.abc import Sequence
from math import isinf

from lark import Token

from treec.dsl.syntax import error_at, text_of
from treec.ir import ALWAYS, NEVER, Condition, DataError, Feature, Guard, Kind, Numbers, Value, ValueSet, did_you_mean
from treec.ir.features import EXACT_WHOLE, EXPECTED
from treec.ir.phrases import phrase_value

KINDS: dict[str, Kind] = {"number": "number", "text": "category", "code": "code", "boolean": "boolean"}
KIND_HINTS = {
    "int": "number",
    "integer": "number",
    "float": "number",
    "str": "text",
    "string": "text",
    "category": "text",
}
ORDERINGS = {"<": Numbers.below, "<=": Numbers.at_most, ">": Numbers.above, ">=": Numbers.at_least}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def number_of(token: Token) -> float:
    if isinf(number := float(token)):
        raise error_at(token, f"{token} is too large for a number")
    return number + 0.0


class Inputs:
    def __init__(self, features: Sequence[Feature] = ()) -> None:
        self.features = {feature.name: feature for feature in features}
        self.lines: dict[str, int] = {}

    def declare(self, name: Token, kind: Token | Sequence[Token], optional: bool) -> None:
        text = text_of(name)
        if not text or text in self.features:
            raise error_at(name, f"the input {text!r} is declared twice" if text else "a name cannot be empty")
        self.lines[text] = name.line or 0
        if not isinstance(kind, Token):
            self.features[text] = _listed_feature(name, kind, optional)
        elif kind in KINDS:
            self.features[text] = Feature(text, KINDS[kind], required=not optional)
        else:
            hint = did_you_mean(KIND_HINTS.get(kind, kind), KINDS)
            raise error_at(kind, f"a type is {', '.join(KINDS)} or a list in braces, not {str(kind)!r}{hint}")

    def flag(self, name: Token) -> Guard:
        if name.type == "NAME" and name in ("true", "false") and name not in self.features:
            return ALWAYS if name == "true" else NEVER
        feature = self._feature(name)
        if feature.kind != "boolean":
            raise error_at(
                name, f"{feature.name!r} is {EXPECTED[feature.kind]}, not a boolean; compare it with something"
            )
        return _condition(feature, feature.values_of([True]))

    def comparison(self, left: Token, operator: Token, right: Token) -> Condition:
        if left.type in ("NUMBER", "TEXT") or (not self._is_input(left) and self._is_input(right)):
            return self._compare(right, MIRRORED[operator], left)
        return self._compare(left, operator, right)

    def range(self, low: Token, first: Token, name: Token, second: Token, high: Token) -> Condition:
        if first[0] != second[0] or first not in ORDERINGS:
            raise error_at(second, "a range needs two signs that point the same way, as in 18 <= age < 65")
        values = self._compare(name, MIRRORED[first], low).values & self._compare(name, second, high).values
        return _condition(self._feature(name), values)

    def membership(self, name: Token, negated: object, listed: Sequence[Token]) -> Condition:
        feature = self._feature(name)
        values = feature.values_of([self._value(feature, token) for token in listed])
        return _condition(feature, (~values).with_missing(False) if negated else values)

    def absence(self, name: Token, negated: object) -> Condition:
        feature = self._feature(name)
        missing = feature.values_of((), missing=True)
        return Condition(feature.name, ~missing if negated else missing)

    def _compare(self, name: Token, operator: str, constant: Token) -> Condition:
        if operator not in ORDERINGS:
            return self.membership(name, operator == "!=", [constant])
        feature = self._feature(name)
        if feature.kind != "number":
            raise error_at(
                name, f"{operator} needs a number, and {feature.name!r} is not declared as one; use == or in"
            )
        self._value(feature, constant)
        return _condition(feature, ORDERINGS[operator](number_of(constant)))

    def _is_input(self, token: Token) -> bool:
        return token.type in ("NAME", "BACKTICKED") and text_of(token) in self.features

    def _feature(self, token: Token) -> Feature:
        if token.type in ("NUMBER", "TEXT"):
            raise error_at(token, f"expected an input, not {token}; a name with spaces goes in backticks")
        if (name := text_of(token)) not in self.features:
            hint = did_you_mean(name, self.features) or f"; the inputs are: {', '.join(self.features) or 'none yet'}"
            raise error_at(token, f"there is no input {name!r}{hint}")
        return self.features[name]

    def _value(self, feature: Feature, token: Token) -> Value:
        text = str(token) if token.type == "NUMBER" else text_of(token)
        if self._is_input(token) and text not in feature.levels:
            raise error_at(token, f"{text!r} is an input, and an input can be compared only with a constant")
        if text == "" or (token.type == "NAME" and text == "missing" and text not in feature.levels):
            raise error_at(token, "to test for a missing value, write 'is missing'")
        if feature.kind in ("number", "code"):
            fits = token.type == "NUMBER"
        else:
            fits = token.type != "NUMBER" or feature.kind == "boolean" or text in feature.levels
        try:
            value = feature.read(number_of(token) if fits and feature.kind == "number" else text) if fits else None
        except DataError:
            value = None
        if value is None:
            raise error_at(
                token, f"{feature.name!r} is {EXPECTED[feature.kind]}, so it cannot be compared with {token}"
            )
        if feature.kind == "code" and abs(number_of(token)) >= EXACT_WHOLE:
            raise error_at(token, f"{token} is too long for a code; declare {feature.name!r} as text, and quote it")
        if feature.closed and value not in feature.levels:
            hint = did_you_mean(text, map(str, feature.levels))
            raise error_at(token, f"{phrase_value(value)} is not among the values of {feature.name!r}{hint}")
        return value


def _listed_feature(name: Token, listed: Sequence[Token], optional: bool) -> Feature:
    """Codes if all are whole numbers, and otherwise texts as they are written: `007` keeps its zeros."""
    is_code = all(token.type == "NUMBER" and re.fullmatch(r"0|-?[1-9][0-9]{0,14}", token) for token in listed)
    levels: dict[str | int, None] = {}
    for token in listed:
        level = int(token) if is_code else str(token) if token.type == "NUMBER" else text_of(token)
        if level == "" or level in levels:
            raise error_at(token, f"{token} is listed twice" if level != "" else "empty text is missing, not a value")
        levels[level] = None
    if not levels:
        raise error_at(name, "the list of values is empty")
    return Feature(text_of(name), "code" if is_code else "category", tuple(levels), True, not optional)


def _condition(feature: Feature, values: ValueSet) -> Condition:
    unknown = feature.unknown_values
    return Condition(feature.name, values - unknown, unknown) if unknown else Condition(feature.name, values)
