"""Predicates, which are true, false or unknown, as three plain guards."""

from typing import NamedTuple

from treec.importers.columns import MISSING
from treec.importers.pmml.document import Element
from treec.importers.pmml.fields import ORDERINGS, Field
from treec.importers.pmml.scope import Scope
from treec.ir import ALWAYS, NEVER, Condition, Guard, all_of, any_of, when_false

PREDICATES = ("True", "False", "SimplePredicate", "SimpleSetPredicate", "CompoundPredicate")
OPERATORS = (*ORDERINGS, "equal", "notEqual", "isMissing", "isNotMissing")
MAX_CONDITIONS = 20_000
"""How many conditions one predicate may be written out to."""
MAX_SURROGATES = 24


class Predicate(NamedTuple):
    true: Guard
    false: Guard
    unknown: Guard = NEVER
    size: int = 1


class Predicates:
    """Reads one file's predicates, working out each distinct comparison once."""

    def __init__(self) -> None:
        self.known: dict[tuple[object, ...], Predicate] = {}

    def of(self, owner: Element, scope: Scope) -> Predicate:
        return self._read(owner.one(PREDICATES, "predicate"), scope)

    def _read(self, element: Element, scope: Scope) -> Predicate:
        if element.tag in ("True", "False"):
            return Predicate(ALWAYS, NEVER) if element.tag == "True" else Predicate(NEVER, ALWAYS)
        if element.tag == "CompoundPredicate":
            element.allow(PREDICATES)
            return _combine(element, [self._read(part, scope) for part in element.children])
        field = scope.lookup(element, element["field"])
        if element.tag == "SimpleSetPredicate":
            operator = element.choice("booleanOperator", ("isIn", "isNotIn"))
            texts = element.one(("Array",), "<Array>").words()
        else:
            operator = element.choice("operator", OPERATORS)
            texts = [] if operator.endswith("Missing") else [element["value"]]
        key = (field, operator, *texts)
        if key not in self.known:
            self.known[key] = _compare(element, field, operator, texts)
        return self.known[key]


def _compare(element: Element, field: Field, operator: str, texts: list[str]) -> Predicate:
    true = field.column.condition(field.satisfying(element, operator, texts))
    unknown = field.column.condition(MISSING)
    if operator.endswith("Missing") or not unknown.values:
        return Predicate(true, when_false(true))
    return Predicate(true, Condition(true.feature, ~true.values - unknown.values), unknown)


def _combine(element: Element, parts: list[Predicate]) -> Predicate:
    operator = element.choice("booleanOperator", ("and", "or", "xor", "surrogate"))
    if not parts:
        raise element.invalid("is empty")
    size = sum(part.size for part in parts) * (2 if operator != "xor" else 2 ** min(len(parts), 30))
    if size > MAX_CONDITIONS or (operator == "surrogate" and len(parts) > MAX_SURROGATES):
        raise element.unsupported("as large as this")
    if operator in ("and", "or"):
        joint, opposite = (all_of, any_of) if operator == "and" else (any_of, all_of)
        true, false = joint(part.true for part in parts), opposite(part.false for part in parts)
        undecided = when_false(false if operator == "and" else true)
        return Predicate(true, false, all_of([any_of(part.unknown for part in parts), undecided]), size)
    later = parts[-1]
    for part in reversed(parts[:-1]):
        later = _surrogate(part, later) if operator == "surrogate" else _either(part, later)
    return later._replace(size=size)


def _surrogate(first: Predicate, second: Predicate) -> Predicate:
    return Predicate(
        any_of([first.true, all_of([first.unknown, second.true])]),
        any_of([first.false, all_of([first.unknown, second.false])]),
        all_of([first.unknown, second.unknown]),
    )


def _either(one: Predicate, other: Predicate) -> Predicate:
    return Predicate(
        any_of([all_of([one.true, other.false]), all_of([one.false, other.true])]),
        any_of([all_of([one.true, other.true]), all_of([one.false, other.false])]),
        any_of([one.unknown, other.unknown]),
    )
