"""Comparing two graphs of two-way nodes by splitting a box until both are constant on it."""

from collections.abc import Iterator

from treec.audit.overlap import SIZES, Overlaps
from treec.ir import And, Condition, Guard, Node, Not, Subtree, top_down, when_false
from treec.ir.boxes import Box, narrow
from treec.passes.graph import sides


def walk(first: Subtree, second: Subtree) -> Iterator[Box | None]:
    """For each step, a box in which the graphs end apart, or `None`. The first graph's tests are split on first."""
    descent = _Descent(first, second)
    stack: list[tuple[Box, Subtree, Subtree]] = [({}, first, second)]
    while stack:
        box, first, second = stack.pop()
        (first, first_test), (second, second_test) = descent.run(first, box), descent.run(second, box)
        test = first_test or second_test
        yield box if first is not second and test is None else None
        for guard in (when_false(test), test) if first is not second and test else ():
            part = dict(box)
            narrow(part, guard)
            stack.append((part, first, second))


class _Descent:
    """Indexes long chains of `elif`s, so as to skip the tests that are false throughout a box."""

    def __init__(self, *roots: Subtree) -> None:
        self._places: dict[Subtree, tuple[list[Subtree], Overlaps, int]] = {}
        seen: set[Subtree] = set()
        for head in (subtree for root in roots for subtree in top_down(root)):
            chain, guards = [head], list[Guard]()
            while isinstance(node := chain[-1], Node) and node not in seen and len(guards) < SIZES[-1]:
                seen.add(node)
                guard, _, otherwise = sides(node)
                guards.append(guard)
                chain.append(otherwise)
            if len(guards) in SIZES:
                overlaps = Overlaps(guards)
                self._places |= {link: (chain, overlaps, at) for at, link in enumerate(chain[:-1])}

    def run(self, subtree: Subtree, box: Box) -> tuple[Subtree, Condition | None]:
        """Go down for as long as the box decides the tests. Also gives the condition that it leaves open, if any."""
        while isinstance(subtree, Node):
            guard, yes, no = sides(subtree)
            verdict = _decide(guard, box)
            if isinstance(verdict, Condition):
                return subtree, verdict
            subtree = yes if verdict else self._skip(no, box)
        return subtree, None

    def _skip(self, subtree: Subtree, box: Box) -> Subtree:
        if subtree not in self._places:
            return subtree
        chain, overlaps, at = self._places[subtree]
        possible = overlaps.of(box) >> at
        return chain[at + (possible & -possible).bit_length() - 1] if possible else chain[-1]


def _decide(guard: Guard, box: Box) -> bool | Condition:
    """A plain guard's value throughout the box, or else one of its conditions that goes both ways."""
    if isinstance(guard, Condition):
        known = box.get(guard.feature) or guard.values | ~guard.values
        inside = known & guard.values
        return guard if inside and inside != known else bool(inside)
    assert not isinstance(guard, Not)
    neutral = isinstance(guard, And)
    result: bool | Condition = neutral
    for part in guard.parts:
        if (verdict := _decide(part, box)) is (not neutral):
            return verdict
        result = verdict if result is neutral else result
    return result
