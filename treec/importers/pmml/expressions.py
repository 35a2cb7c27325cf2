"""Derived fields: expressions of one input, folded into columns."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from treec.importers.columns import MISSING, Column
from treec.importers.pmml.document import Element
from treec.importers.pmml.fields import ORDERINGS, TYPES, Field, interval, parse_value, ranking_of
from treec.ir import Numbers, Value, ValueSet
from treec.ir.features import NUMBER_PATTERN

Lookup = Callable[[Element, str], Field]
"""Finds the field that an element names."""
TESTS = (*ORDERINGS, "equal", "notEqual", "isIn", "isNotIn", "isMissing", "isNotMissing")
TRUE, FALSE = Numbers.of([1.0]), Numbers.of([0.0])
JUNCTIONS = {"and": FALSE, "or": TRUE}
"""The value of an argument that decides each."""


class Constant(NamedTuple):
    value: Any
    type: str


def derive(derived: Element, lookup: Lookup) -> Field:
    expressions = [child for child in derived.children if child.tag not in ("Value", "Interval")]
    if len(expressions) != 1:
        raise derived.invalid("needs one expression")
    type = derived.choice("dataType", TYPES) if derived.get("dataType") else None
    field = _field(expressions[0], lookup, type)
    if type is not None and type != field.type:
        whole = field.type == "boolean" or expressions[0].tag == "NormDiscrete"
        if "string" in (type, field.type) or (type in ("integer", "boolean") and not whole):
            raise derived.unsupported(f"that casts {field.type} to {type}")
        field = _typed(field.column, type)
    return field._replace(ranking=ranking_of(derived) or field.ranking)


def _typed(column: Column, type: str) -> Field:
    return Field(column.rounded_to_single() if type == "float" else column, type)


def _field(element: Element, lookup: Lookup, type: str | None = None) -> Field:
    result = _evaluate(element, lookup, type)
    if isinstance(result, Constant):
        raise element.unsupported("in place of a field")
    return result


def _evaluate(element: Element, lookup: Lookup, type: str | None = None) -> Field | Constant:
    """`type` is the one that the result will be cast to, if known."""
    if element.tag == "Constant":
        return constant(element)
    if element.tag == "Apply":
        return _apply(element, lookup)
    if element.tag == "MapValues":
        return _map_values(element, lookup, element.choice("dataType", TYPES, type or "string"))
    if element.tag not in ("FieldRef", "NormDiscrete", "NormContinuous", "Discretize"):
        raise element.unsupported()
    field = lookup(element, element["field"])
    if element.tag == "FieldRef":
        return _filled(field, element, "mapMissingTo")
    if element.tag == "NormDiscrete":
        return _filled(_choose(field, field.values(element, [element["value"]]), "double"), element, "mapMissingTo")
    if field.type == "string":
        raise element.invalid("needs a field of numbers")
    if element.tag == "NormContinuous":
        return _filled(Field(_interpolate(element, field.column), "double"), element, "mapMissingTo")
    type = element.choice("dataType", TYPES, type or "string")
    bins = [
        (interval(b.one(("Interval",), "<Interval>"), field.type), b["binValue"])
        for b in element.listed("DiscretizeBin")
    ]
    return _look_up(element, field, bins, type)


def constant(element: Element) -> Constant:
    text = element.text
    whole, number = (re.fullmatch(pattern, text.strip().lower()) for pattern in (r"[+-]?[0-9]+", NUMBER_PATTERN))
    type = element.choice("dataType", TYPES, "integer" if whole else "double" if number else "string")
    is_missing = element.get("missing") == "true" or not text
    return Constant(None if is_missing else parse_value(element, text, type), type)


def _filled(field: Field, element: Element, attribute: str) -> Field:
    text = element.get(attribute)
    return field if text is None else field._replace(column=field.column.fill(parse_value(element, text, field.type)))


def _choose(field: Field, values: ValueSet, type: str, missing_is_false: bool = False) -> Field:
    """1 among the values and 0 elsewhere."""
    others = ~values if missing_is_false else (~values).with_missing(False)
    return Field(field.column.cases([(values, 1.0), (others, 0.0)]), type)


def _look_up(element: Element, field: Field, rows: list[tuple[Any, str]], type: str) -> Field:
    """The first row that holds the value gives the result."""

    def result(text: str | None) -> Value:
        return None if text is None else parse_value(element, text, type)

    rest = ~field.values(element, ())
    cases: list[tuple[ValueSet, Value]] = [(MISSING, result(element.get("mapMissingTo")))]
    for values, text in rows:
        cases.append((values & rest, result(text)))
        rest -= values
    return Field(field.column.cases([*cases, (rest.with_missing(False), result(element.get("defaultValue")))]), type)


def _map_values(element: Element, lookup: Lookup, type: str) -> Field:
    element.allow(("FieldColumnPair", "InlineTable"))
    if len(pairs := element.all("FieldColumnPair")) != 1:
        raise element.unsupported(f"of {len(pairs)} fields")
    field = lookup(element, pairs[0]["field"])
    columns = [name.rpartition(":")[2] for name in (pairs[0]["column"], element["outputColumn"])]
    keys_by_result: dict[str, list[str]] = {}
    for row in element.inside("InlineTable", "row"):
        key, result = (row.one((name,), f"<{name}>").text for name in columns)
        keys_by_result.setdefault(result, []).append(key)
    return _look_up(
        element, field, [(field.values(element, keys), text) for text, keys in keys_by_result.items()], type
    )


def _interpolate(element: Element, column: Column) -> Column:
    points = [(point.number("orig"), point.number("norm")) for point in element.listed("LinearNorm")]
    if len(points) < 2 or any(a[0] >= b[0] for a, b in pairwise(points)):
        raise element.invalid("needs two or more points in rising order")
    outliers = element.choice("outliers", ("asIs", "asMissingValues", "asExtremeValues"), "asIs")
    lines: list[tuple[ValueSet, Column | Value]] = []
    rest = Numbers.at_least(points[0][0]) if outliers != "asIs" else Numbers(False, True)
    for (x0, y0), (x1, y1) in pairwise(points):
        span = rest if outliers == "asIs" and x1 == points[-1][0] else rest & Numbers.at_most(x1)
        lines.append((span, y0 if y0 == y1 else column.plus(-x0).over(x1 - x0).times(y1 - y0).plus(y0)))
        rest -= span
    if outliers == "asExtremeValues":
        lines += (Numbers.below(points[0][0]), points[0][1]), (rest, points[-1][1])
    return column.cases(lines)


def _apply(element: Element, lookup: Lookup) -> Field:
    function = element.choice("function", (*TESTS, "+", "-", "*", "/", "min", "max", "abs", "if", "not", *JUNCTIONS))
    if not element.children:
        raise element.invalid("needs arguments")
    if function == "if":
        result = _conditional(element, lookup)
    elif function in JUNCTIONS:
        result = _junction(element, lookup, JUNCTIONS[function])
    elif function in TESTS:
        field, constants = _field(element.children[0], lookup), element.children[1:]
        if any(other.tag != "Constant" for other in constants):
            raise element.unsupported("that compares two fields")
        if not constants and not function.endswith("Missing"):
            raise element.invalid("needs a value to compare with")
        values = field.satisfying(element, function, [other.text for other in constants])
        result = _choose(field, values, "boolean", missing_is_false=function.endswith("Missing"))
    else:
        result = _calculate(element, function, [_evaluate(child, lookup) for child in element.children])
    return _filled(_filled(result, element, "mapMissingTo"), element, "defaultValue")


def _conditional(element: Element, lookup: Lookup) -> Field:
    if len(element.children) not in (2, 3):
        raise element.invalid("needs a test and one or two results")
    if element.get("mapMissingTo") is not None:
        raise element.unsupported('with function="if" and mapMissingTo')
    test = _field(element.children[0], lookup)
    results = [_evaluate(child, lookup) for child in element.children[1:]]
    types = {result.type for result in results if result[0] is not None} or {"double"}
    if test.type != "boolean" or ("string" in types and len(types) > 1):
        raise element.invalid("needs a test that is true or false, and results of one type")
    cases = [(values, result[0]) for values, result in zip((TRUE, FALSE), results, strict=False)]
    return Field(test.column.cases(cases), max(types, key=TYPES.index))


def _junction(element: Element, lookup: Lookup, deciding: Numbers) -> Field:
    """Missing if any argument is, as for other functions."""
    tests = [_field(child, lookup) for child in element.children]
    if any(test.type != "boolean" for test in tests):
        raise element.invalid("needs tests that are true or false")
    result = tests[0].column
    for test in tests[1:]:
        decided = test.column.cases([(TRUE | FALSE, float(deciding is TRUE))])
        result = result.cases([(deciding, decided), ((TRUE | FALSE) - deciding, test.column)])
    return Field(result, "boolean")


def _calculate(element: Element, function: str, arguments: list[Field | Constant]) -> Field:
    fields = [argument for argument in arguments if isinstance(argument, Field)]
    amounts = [argument.value for argument in arguments if isinstance(argument, Constant)]
    if len(fields) != 1 or len(amounts) != (function not in ("abs", "not")):
        raise element.unsupported(f'with function="{function}" on {len(fields)} fields and {len(amounts)} constants')
    if None in amounts or any(argument.type == "string" for argument in arguments):
        raise element.invalid("needs numbers")
    column, type = fields[0].column, max((argument.type for argument in arguments), key=TYPES.index)
    amount, field_is_first = float(amounts[0] if amounts else 0), arguments[0] is fields[0]
    match function:
        case "not":
            return _choose(fields[0], FALSE, "boolean")
        case "abs":
            column = column.cases([(Numbers.below(0), column.times(-1)), (Numbers.at_least(0), column)])
        case "min" | "max":  # These skip a missing argument.
            column = (column.clipped(high=amount) if function == "min" else column.clipped(low=amount)).fill(amount)
        case "+":
            column = column.plus(amount)
        case "-":
            column = column.plus(-amount) if field_is_first else column.times(-1).plus(amount)
        case "*":
            column = column.times(amount)
        case _:
            if not field_is_first or type == "integer":
                raise element.unsupported("that divides by a field, or one integer by another,")
            column = column.over(amount)
    return _typed(column, type)
