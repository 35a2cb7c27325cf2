"""Fields, their types, and how a model's schema treats missing, invalid and outlying values."""

import re
from collections.abc import Callable, Iterable
from functools import reduce
from math import inf
from operator import or_
from typing import Any, NamedTuple

from treec.importers.columns import MISSING, Column
from treec.importers.inputs import Input
from treec.importers.pmml.document import Element
from treec.importers.rounding import single
from treec.ir import Categories, Kind, Numbers, ValueSet
from treec.ir.features import EXACT_WHOLE, FALSE_TEXTS, NUMBER_PATTERN, TRUE_TEXTS

TYPES = ("string", "boolean", "integer", "float", "double")
ORDERINGS: dict[str, Callable[[float], Numbers]] = {
    "lessThan": Numbers.below,
    "lessOrEqual": Numbers.at_most,
    "greaterThan": Numbers.above,
    "greaterOrEqual": Numbers.at_least,
}
CLOSURES = ("openOpen", "openClosed", "closedOpen", "closedClosed")


class Field(NamedTuple):
    column: Column
    type: str
    ranking: tuple[str, ...] = ()
    """The texts of an ordinal field, lowest first."""

    def values(self, element: Element, texts: Iterable[str]) -> ValueSet:
        listed = [parse_value(element, text, self.type) for text in texts]
        if self.type == "integer" and any(abs(number) >= EXACT_WHOLE for number in listed):
            raise element.unsupported("that lists an integer too long for a double, in a field that is not text,")
        if self.type != "string":
            return Numbers.of(map(float, listed))
        self.column.as_category(listed)
        return Categories.of(listed)

    def satisfying(self, element: Element, operator: str, texts: list[str]) -> ValueSet:
        """The values on which a comparison is true. Only `isMissing` is true of the missing value."""
        if operator in ("isMissing", "isNotMissing"):
            return MISSING if operator == "isMissing" else ~MISSING
        if operator in ("equal", "isIn"):
            return self.values(element, texts)
        if operator in ("notEqual", "isNotIn"):
            return (~self.values(element, texts)).with_missing(False)
        if self.type != "string":  # An integer field may well be split at 2.5.
            return ORDERINGS[operator](float(parse_value(element, texts[0], self.type.replace("integer", "double"))))
        if texts[0] not in self.ranking:
            raise element.unsupported(f"with {operator} on text that is not among an ordinal field's values")
        ranks = ORDERINGS[operator](self.ranking.index(texts[0]))
        return Categories.of(text for rank, text in enumerate(self.ranking) if rank in ranks)


def parse_value(element: Element, text: str, type: str) -> Any:
    if type == "string":
        return text
    if type == "boolean":
        if text.strip().lower() not in TRUE_TEXTS + FALSE_TEXTS:
            raise element.invalid(f"has {text!r} where true or false belongs")
        return text.strip().lower() in TRUE_TEXTS
    number = element.parse_number(text)
    return single(number) if type == "float" else int(number) if type == "integer" and number % 1 == 0 else number


def interval(element: Element, type: str) -> Numbers:
    closure = element.choice("closure", CLOSURES)
    low, high = element.number("leftMargin", -inf), element.number("rightMargin", inf)
    if type == "float":
        low, high = single(low), single(high)
    above = Numbers.at_least(low) if closure.startswith("closed") or low == -inf else Numbers.above(low)
    return above & (Numbers.at_most(high) if closure.endswith("Closed") or high == inf else Numbers.below(high))


def declared_values(field: Element, property: str = "valid") -> list[str]:
    values = field.all("Value")
    return [v["value"] for v in values if v.choice("property", ("valid", "invalid", "missing"), "valid") == property]


def ranking_of(field: Element) -> tuple[str, ...]:
    return tuple(declared_values(field)) if field.get("optype") == "ordinal" else ()


def read_input(declared: Element, use: Element) -> Field:
    """A `DataField` as the outermost model's `MiningField` prepares it."""
    declared.allow(("Value", "Interval"))
    type, valid_texts = declared.choice("dataType", TYPES), [text for text in declared_values(declared) if text]
    kinds: dict[str, Kind] = {"string": "category", "boolean": "boolean"}
    is_code = type == "integer" and valid_texts and declared.get("optype") != "continuous"
    is_code = is_code and use.get("invalidValueTreatment") != "asIs" and not declared.all("Interval")
    raw = Input(declared["name"], "code" if is_code else kinds.get(type, "number"))
    raw.tested = True  # An invalid value takes the prediction away even if no tree reads it.
    if is_code:
        raw.levels = dict.fromkeys(parse_value(declared, text, "integer") for text in valid_texts)
        if not all(isinstance(level, int) for level in raw.levels):
            raise declared.invalid("lists a value that is not an integer")
    column = Column.of(raw)
    field = Field(column.rounded_to_single() if type == "float" else column, type, ranking_of(declared))
    spans = [interval(span, type) for span in declared.all("Interval")]
    if spans and type == "string":
        raise declared.invalid("is text, so it cannot have an interval")
    valid = reduce(or_, spans, field.values(declared, valid_texts))
    missing, listed_invalid = (_marked(field, declared, property) for property in ("missing", "invalid"))
    invalid = (listed_invalid | ~valid if spans or valid_texts else listed_invalid) - missing
    column = field.column.replace(missing, None) if missing else field.column
    return treat(field._replace(column=column), use, invalid.with_missing(False))


def _marked(field: Field, declared: Element, property: str) -> ValueSet:
    """A marker such as `NA` in a number field is left out: treec reads it as missing, or reports it, first."""
    texts = declared_values(declared, property)
    if field.type != "string":
        texts = [text for text in texts if re.fullmatch(NUMBER_PATTERN, text.strip().lower())]
    return field.values(declared, filter(None, texts))


def treat(field: Field, use: Element, invalid: ValueSet | None = None) -> Field:
    """Apply a `MiningField`. A segment's has no `invalid`, as the outermost model has dealt with those values."""
    use.allow(())
    column = field.column
    treatment = use.choice("invalidValueTreatment", ("returnInvalid", "asIs", "asMissing", "asValue"), "returnInvalid")
    if use.get("missingValueTreatment") == "returnInvalid":
        column.refuse(MISSING)
    treated = _treat_outliers(field, use)
    if invalid and treatment == "returnInvalid":
        column.refuse(invalid)
    elif invalid:
        replaced = treatment == "asValue" or use.get("invalidValueReplacement") is not None
        substitute = parse_value(use, use["invalidValueReplacement"], field.type) if replaced else None
        outcome = column if treatment == "asIs" and not replaced else substitute
        if treated is not column:
            treated = column.cases([(invalid, outcome), (~invalid, treated)])
        elif outcome is not column:
            treated = column.replace(invalid, substitute)
    if (filler := use.get("missingValueReplacement")) is not None:
        treated = treated.fill(parse_value(use, filler, field.type))
    return field._replace(column=treated)


def _treat_outliers(field: Field, use: Element) -> Column:
    treatment = use.choice("outliers", ("asIs", "asMissingValues", "asExtremeValues"), "asIs")
    if treatment == "asIs":
        return field.column
    if field.type == "string":
        raise use.invalid("treats outliers of a text field")
    low, high = (float(parse_value(use, use[limit], field.type)) for limit in ("lowValue", "highValue"))
    if treatment == "asExtremeValues":
        return field.column.clipped(low, high)
    return field.column.replace(Numbers.below(low) | Numbers.above(high), None)
