"""Tests that do no harm but may not be what was meant: always true, of no effect, or true for a missing value."""

from collections.abc import Iterator
from itertools import groupby

from treec.audit.findings import Finding, as_example, quote
from treec.audit.rewriting import change_guard
from treec.audit.rowsets import Rows, Visit, valid_values
from treec.ir import (
    And,
    Branch,
    Condition,
    Guard,
    Leaf,
    Node,
    Not,
    Subtree,
    ValueSet,
    bottom_up,
    conditions_in,
    when_false,
    when_true,
)
from treec.ir.boxes import Box, box_guard
from treec.ir.phrases import phrase_name


def meanings(root: Subtree) -> dict[Subtree | None, int]:
    """A number for each subtree, which those that read alike share. `None`, a missing `else`, has its own."""
    numbers: dict[object, int] = {}
    found: dict[Subtree | None, int] = {None: -1}
    for subtree in bottom_up(root):
        if isinstance(subtree, Leaf):
            found[subtree] = numbers.setdefault(subtree.outcome, len(numbers))
        elif all(found[child] == found[subtree.otherwise] for child in subtree.children):
            found[subtree] = found[subtree.otherwise]
        else:
            arms = tuple((branch.guard, found[branch.child]) for branch in subtree.branches)
            found[subtree] = numbers.setdefault((arms, found[subtree.otherwise], Node), len(numbers))
    return found


def notes(node: Node, visit: Visit, meaning: dict[Subtree | None, int]) -> Iterator[Iterator[Finding]]:
    """Searches that may each run out of time alone. The node's unreachable branches must have been found already."""
    yield _idle_branches(node, visit, meaning)
    # From the last test up, since a value that gets to one test also gets to all before it.
    arrived: Box = {}
    for at, branch in reversed(list(enumerate(node.branches))):
        if visit.taken[at]:
            yield _needless_tests(branch, visit.asked[at], visit.asked[at + 1], arrived)
            yield _missing_passes(branch, visit.taken[at])


def _needless_tests(branch: Branch, asked: Rows, passed: Rows, arrived: Box) -> Iterator[Finding]:
    if not passed:
        yield Finding("always_true", branch.line, None, f"{quote(branch.guard)} is always true here")
    elif not isinstance(branch.guard, Condition):
        yield from list(_settled_conditions(branch, asked, arrived)) or _implied_parts(branch, branch.guard)


def _idle_branches(node: Node, visit: Visit, meaning: dict[Subtree | None, int]) -> Iterator[Finding]:
    """Branches whose rows would get the same from the branches right after them."""
    arms = reversed(list(zip(node.branches, visit.taken, strict=True)))
    for place, (result, run) in enumerate(groupby(arms, key=lambda arm: meaning[arm[0].child])):
        like_else = place == 0 and result == meaning[node.otherwise]
        escaping, after = Rows.everything(visit.rows.circuit), None
        for branch, taken in run:
            if after is not None and not like_else:
                escaping = escaping.where(when_false(when_true(after.guard)))
            if taken and (like_else or (after is not None and not taken.meets(escaping))):
                message = f"{quote(branch.guard)} changes nothing: what follows gives its rows the same answer"
                yield Finding("no_effect", branch.line, None, message)
            after = branch


def _settled_conditions(branch: Branch, asked: Rows, arrived: Box) -> Iterator[Finding]:
    for test in dict.fromkeys(conditions_in(branch.guard)):
        if not _can_be(when_false(test), asked, arrived):
            yield Finding("always_true", branch.line, None, f"{quote(test)} is always true here")
        elif not _is_conjunct(test, branch.guard) and not _can_be(when_true(test), asked, arrived):
            yield Finding("no_effect", branch.line, None, f"{quote(test)} is never true here")


def _is_conjunct(test: Condition, guard: Guard) -> bool:
    return isinstance(guard, And) and test in guard.parts


def _can_be(test: Guard, asked: Rows, arrived: Box) -> bool:
    """Whether a condition holds for some of the rows. `arrived` gathers values known to be among them."""
    assert isinstance(test, Condition)
    if test.feature in arrived and arrived[test.feature] & test.values:
        return True
    rows, circuit = asked.where(test), asked.circuit
    if rows.known is not None:
        return rows.known
    if not circuit.solve([rows.literal]):
        return False
    for name, values in circuit.box_of(circuit.solution()).items():
        arrived[name] = arrived[name] | values if name in arrived else values
    return True


def _implied_parts(branch: Branch, guard: Guard) -> Iterator[Finding]:
    """Conditions that a neighbour on the same input makes needless, as in `x > 5 and x > 3`."""
    if isinstance(guard, Not):
        yield from _implied_parts(branch, guard.part)
    elif not isinstance(guard, Condition):
        kept: dict[str, list[Condition]] = {}
        for part in guard.parts:
            if isinstance(part, Condition):
                kept.setdefault(part.feature, []).append(part)
            else:
                yield from _implied_parts(branch, part)
        for tests in kept.values():
            for test in _needless(tests, isinstance(guard, And)):
                message = f"{quote(test)} changes nothing, given the rest of the test"
                yield Finding("no_effect", branch.line, None, message)


def _needless(tests: list[Condition], conjoined: bool) -> Iterator[Condition]:
    """Those that exclude (in an `and`) or admit (in an `or`) only values that the others already do."""
    if len(tests) < 2:
        return
    effects = [~test.values if conjoined else test.values for test in tests]
    earlier: list[ValueSet] = [effects[0] - effects[0]]
    for effect in effects[:-1]:
        earlier.append(earlier[-1] | effect)
    later = earlier[0]
    for test, effect, before in reversed(list(zip(tests, effects, earlier, strict=True))):
        if not effect - before - later:
            yield test
        else:
            later |= effect


def _missing_passes(branch: Branch, taken: Rows) -> Iterator[Finding]:
    """Rows that take the branch only because a comparison with a missing value is false and `not` turns that true."""
    features = taken.circuit.features
    for name in dict.fromkeys(test.feature for test in _negated(branch.guard, False) if _compares(test)):
        missing = features[name].values_of((), missing=True)

        def doubting(test: Condition, name: str = name, missing: ValueSet = missing) -> Guard:
            doubted = test.feature == name and _compares(test)
            return Condition(name, test.values, (test.unknown or missing) | missing) if doubted else test

        rows = taken.where(box_guard(valid_values(features.values()))).where(Condition(name, missing))
        if (row := rows.where(when_false(when_true(change_guard(branch.guard, doubting)))).example()) is not None:
            message = f"'not' lets a missing {phrase_name(name)} through in {quote(branch.guard)}"
            yield Finding("missing_passes", branch.line, as_example(row), message)


def _negated(guard: Guard, negated: bool) -> Iterator[Condition]:
    if isinstance(guard, Not):
        yield from _negated(guard.part, not negated)
    elif not isinstance(guard, Condition):
        for part in guard.parts:
            yield from _negated(part, negated)
    elif negated:
        yield guard


def _compares(test: Condition) -> bool:
    """Whether the test is false for a missing value without being about missing values."""
    return not test.values.missing and (~test.values).has_present and not (test.unknown and test.unknown.missing)
