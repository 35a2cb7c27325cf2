"""Guards: conditions on single features, joined by and, or and not.

A guard as written can come out unknown, as a test on SQL's NULL does. `when_true` and `when_false` give *plain*
guards, which are never unknown and hold no `Not`. Guards are shallow (see `limits`), so these functions may recurse.
"""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from treec.ir.values import Value, ValueSet


class Condition(Struct, frozen=True, gc=False):
    feature: str
    values: ValueSet
    """Where the condition is true."""
    unknown: ValueSet | None = None
    """Where it is neither true nor false. Shares nothing with `values`."""


class And(Struct, frozen=True, gc=False):
    parts: "tuple[Guard, ...]"


class Or(Struct, frozen=True, gc=False):
    parts: "tuple[Guard, ...]"


class Not(Struct, frozen=True, gc=False):
    part: "Guard"


Guard = Condition | And | Or | Not

ALWAYS: Guard = And(())
NEVER: Guard = Or(())


def all_of(guards: Iterable[Guard]) -> Guard:
    """The conjunction of plain guards: flat, with one condition a feature and constants folded."""
    return _join(guards, And)


def any_of(guards: Iterable[Guard]) -> Guard:
    """The disjunction of plain guards: flat, with one condition a feature and constants folded."""
    return _join(guards, Or)


def _join(guards: Iterable[Guard], joint: type[And] | type[Or]) -> Guard:
    neutral, decisive = (ALWAYS, NEVER) if joint is And else (NEVER, ALWAYS)
    parts: dict[object, Guard] = {}
    for guard in guards:
        for part in guard.parts if isinstance(guard, joint) else (guard,):
            if not isinstance(part, Condition):
                parts[part] = part
            elif isinstance(earlier := parts.get(part.feature), Condition):
                values = earlier.values & part.values if joint is And else earlier.values | part.values
                parts[part.feature] = Condition(part.feature, values)
            else:
                parts[part.feature] = part
    kept = [folded for part in parts.values() if (folded := _fold_constant(part)) != neutral]
    if decisive in kept:
        return decisive
    return kept[0] if len(kept) == 1 else joint(tuple(kept))


def _fold_constant(guard: Guard) -> Guard:
    if isinstance(guard, Condition):
        return NEVER if not guard.values else guard if ~guard.values else ALWAYS
    return guard


def when_true(guard: Guard) -> Guard:
    """The plain guard that holds exactly where `guard` is true."""
    if isinstance(guard, Condition):
        return guard if guard.unknown is None else Condition(guard.feature, guard.values)
    if isinstance(guard, Not):
        return when_false(guard.part)
    return (all_of if isinstance(guard, And) else any_of)(map(when_true, guard.parts))


def when_false(guard: Guard) -> Guard:
    """The plain guard that holds exactly where `guard` is false. For a plain guard, its negation."""
    if isinstance(guard, Condition):
        return Condition(guard.feature, ~guard.values if guard.unknown is None else ~guard.values - guard.unknown)
    if isinstance(guard, Not):
        return when_true(guard.part)
    return (any_of if isinstance(guard, And) else all_of)(map(when_false, guard.parts))


def truth(guard: Guard, row: Mapping[str, Value]) -> bool | None:
    """The guard's value on a row of values as `Feature.read` gives them; `None` is unknown."""
    if isinstance(guard, Condition):
        value = row[guard.feature]
        return None if guard.unknown is not None and value in guard.unknown else value in guard.values
    if isinstance(guard, Not):
        inner = truth(guard.part, row)
        return None if inner is None else not inner
    decisive = isinstance(guard, Or)
    results = {truth(part, row) for part in guard.parts}
    return decisive if decisive in results else None if None in results else not decisive


def conditions_in(guard: Guard) -> Iterator[Condition]:
    if isinstance(guard, Condition):
        yield guard
    elif isinstance(guard, Not):
        yield from conditions_in(guard.part)
    else:
        for part in guard.parts:
            yield from conditions_in(part)


def guard_depth(guard: Guard) -> int:
    """How deeply and, or and not nest; 0 for a condition. Safe on a guard that has not been validated."""
    depth, level = 0, [guard]
    while level := [
        part for g in level if not isinstance(g, Condition) for part in ((g.part,) if isinstance(g, Not) else g.parts)
    ]:
        depth += 1
    return depth
