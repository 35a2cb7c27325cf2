"""Boxes: what a path knows about a row, as one set of values for each feature that it has tested."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from treec.ir.errors import UnsupportedError
from treec.ir.guards import ALWAYS, NEVER, And, Condition, Guard, Not, Or, all_of, any_of
from treec.ir.limits import MAX_RULES
from treec.ir.values import Categories, Numbers, ValueSet

Box = dict[str, ValueSet]


def narrow(box: Box, guard: Guard) -> list[Guard]:
    """Add to the box what a true, plain guard says. Returns the parts that no box can hold, which are `Or`s."""
    if isinstance(guard, Condition):
        known = box.get(guard.feature)
        box[guard.feature] = guard.values if known is None else known & guard.values
        return []
    if isinstance(guard, And):
        return [left for part in guard.parts for left in narrow(box, part)]
    return [guard]


def hull(first: Box, second: Box) -> Box:
    """The smallest box around both."""
    return {feature: values | second[feature] for feature, values in first.items() if feature in second}


def box_guard(box: Mapping[str, ValueSet]) -> Guard:
    return all_of(Condition(feature, values) for feature, values in box.items())


def restrict(guard: Guard, box: Box) -> Guard:
    """The simplest form of a plain guard for rows in the box: `ALWAYS` or `NEVER` if the box decides it."""
    if not isinstance(guard, Condition):
        assert not isinstance(guard, Not)
        return (all_of if isinstance(guard, And) else any_of)(restrict(part, box) for part in guard.parts)
    known = box.get(guard.feature)
    values = guard.values if known is None else _simplest(guard.values, known)
    if not values:
        return NEVER
    if values.missing and not (~values).has_present:
        return ALWAYS
    return guard if values is guard.values else Condition(guard.feature, values)


def _simplest(values: ValueSet, known: ValueSet) -> ValueSet:
    """A short set that agrees with `values` on all that is `known` to be possible."""
    inside, outside = values & known, known - values
    if not inside or not outside:
        return inside if not inside else ~outside
    if not inside.has_present or not outside.has_present:
        return inside if not inside.has_present else ~outside
    if isinstance(inside, Categories) and isinstance(outside, Categories):
        values = min(inside, ~outside, key=lambda choice: (len(choice.listed), choice.inverted))
    elif isinstance(values, Numbers) and isinstance(known, Numbers) and len(values.cuts) > 1:
        values = _without_idle_cuts(values, known)
    return values if values.missing == inside.missing else values.with_missing(inside.missing)


def _without_idle_cuts(values: Numbers, known: Numbers) -> Numbers:
    """Drop the cuts around stretches that hold no known value: given `x >= 18`, `18 <= x < 65` is `x < 65`."""
    live: list[int] = []
    for stretch in range(len(values.cuts) + 1):
        start = bisect_right(known.cuts, values.cuts[stretch - 1]) if stretch else 0
        stop = bisect_left(known.cuts, values.cuts[stretch]) if stretch < len(values.cuts) else len(known.cuts)
        if stop > start or known.lowest != start % 2:
            live.append(stretch)
    cuts = tuple(values.cuts[left] for left, right in pairwise(live) if (right - left) % 2)
    return Numbers(values.missing, values.lowest != live[0] % 2, cuts)


def strongest(choices: Iterable[Guard], kept: Sequence[Guard] = ()) -> list[Guard]:
    """Those of the `or`s that no other implies, given some that are already known not to imply each other."""
    for choice in choices:
        if not any(_implies(other, choice) for other in kept):
            kept = [other for other in kept if not _implies(choice, other)] + [choice]
    return list(kept)


def _implies(first: Guard, second: Guard) -> bool:
    """True only if it plainly does."""
    if isinstance(first, Or):
        return all(_implies(part, second) for part in first.parts)
    if isinstance(second, Or):
        return any(_implies(first, part) for part in second.parts)
    if isinstance(first, Condition) and isinstance(second, Condition):
        return first.feature == second.feature and first.values <= second.values
    return first == second


def chains(guard: Guard) -> Iterator[Box]:
    """A plain guard as AND chains with one condition a feature, any one of which makes it true."""
    stack: list[tuple[Box, list[Guard]]] = [({}, [guard])]
    for _ in range(10 * MAX_RULES):
        if not stack:
            return
        box, pending = stack.pop()
        choices = [left for part in pending for left in narrow(box, part)]
        if not all(box.values()):
            continue
        if not choices:
            yield box
        elif isinstance(choice := restrict(choices[0], box), Or):
            stack += [(dict(box), [part, *choices[1:]]) for part in reversed(choice.parts)]
        else:
            stack.append((box, [choice, *choices[1:]]))
    raise too_many_rules()


def too_many_rules() -> UnsupportedError:
    return UnsupportedError(f"written out, the tree has more than {MAX_RULES:,} rules, which is the limit")
