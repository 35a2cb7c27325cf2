"""Sets of rows, and the set that gets to each part of a tree.

A set is a box for as long as a box can say it, which is all that a learned tree needs. Past the first `or`, or the
first `and` that is false, it is a literal of the circuit.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from treec.audit.circuit import FALSE, Circuit
from treec.audit.findings import sample_row
from treec.audit.overlap import SIZES, Overlaps
from treec.ir import (
    NEVER,
    And,
    Condition,
    Feature,
    Guard,
    Leaf,
    Node,
    Not,
    Subtree,
    Value,
    conditions_in,
    top_down,
    when_false,
    when_true,
)
from treec.ir.boxes import Box, hull, narrow, restrict


class Rows:
    """Exactly the box or, given a literal, the rows in it on which that holds. `bool` may have to solve."""

    def __init__(self, circuit: Circuit, box: Box, literal: int | None = None, core: Box | None = None) -> None:
        self.circuit, self.box, self._literal = circuit, box, literal
        self.is_box = literal is None
        self.core = box if self.is_box else core
        """A box that lies wholly among them, if one is at hand. It spares most calls to the solver."""
        self.known: bool | None = True if self.core is not None else False if literal == FALSE else None
        """Whether there are any, if that has been settled."""

    @classmethod
    def everything(cls, circuit: Circuit) -> "Rows":
        return cls(circuit, circuit.domain)

    @classmethod
    def union(cls, sets: Sequence["Rows"]) -> "Rows":
        if len(sets) == 1:
            return sets[0]
        circuit, box = sets[0].circuit, reduce(hull, (rows.box for rows in sets))
        joined = cls(circuit, box, circuit.any(rows.literal for rows in sets), sets[0].core)
        joined.known = any(rows.known for rows in sets) or joined.known
        return joined

    @property
    def literal(self) -> int:
        if self._literal is None:
            narrowed = [Condition(name, values) for name, values in self.box.items() if self._narrows(name)]
            self._literal = self.circuit.holds(And(tuple(narrowed)))
        return self._literal

    def _narrows(self, name: str) -> bool:
        return self.box[name] is not self.circuit.domain.get(name)

    def where(self, guard: Guard) -> "Rows":
        """Those on which a plain guard holds."""
        if self.known is False:
            return self
        box = dict(self.box)
        choices = narrow(box, guard)
        if choices and self.is_box:
            choices = narrow(box, restrict(And(tuple(choices)), box))
        if choices == [NEVER] or not all(values for name, values in box.items() if values is not self.box.get(name)):
            return Rows(self.circuit, box, FALSE)
        if self.is_box and not choices:
            return Rows(self.circuit, box)
        core = None if self.core is None else _part_where(self.core, guard)
        return Rows(self.circuit, box, self.circuit.all([self.literal, self.circuit.holds(guard)]), core)

    def meets(self, other: "Rows") -> bool:
        if not _boxes_meet(self.box, other.box):
            return False
        if self.core is not None and other.core is not None and _boxes_meet(self.core, other.core):
            return True
        return self.circuit.solve([self.literal, other.literal])

    def __bool__(self) -> bool:
        if self.known is None:
            self.known = self.circuit.solve([self.literal])
        return self.known

    def example(self) -> dict[str, Value] | None:
        """A natural row of the set, if there is any."""
        if self.is_box:
            return sample_row(self.circuit.features.values(), self.box)
        if self.known is False or not self.circuit.solve_naturally([self.literal]):
            return None
        return sample_row(self.circuit.features.values(), self.circuit.box_of(self.circuit.solution()))


def _boxes_meet(first: Box, second: Box) -> bool:
    return all(values & second[name] for name, values in first.items() if name in second)


def _part_where(box: Box, guard: Guard) -> Box | None:
    """A part of the box on which a plain guard holds. It takes the first way through each `or`, so it may miss one."""
    if isinstance(guard, Condition):
        values = box[guard.feature] & guard.values if guard.feature in box else guard.values
        return box | {guard.feature: values} if values else None
    assert not isinstance(guard, Not)
    if not isinstance(guard, And):
        return next((part for choice in guard.parts if (part := _part_where(box, choice)) is not None), None)
    for needed in guard.parts:
        if (part := _part_where(box, needed)) is None:
            return None
        box = part
    return box


def valid_values(features: Iterable[Feature]) -> Box:
    """The rows whose required inputs are present and whose listed inputs are in their lists."""
    return {feature.name: ~feature.unknown_values for feature in features if feature.unknown_values}


class Visit(NamedTuple):
    subtree: Subtree
    asked: list[Rows]
    """The rows that get to each of a node's tests, and last those that pass them all. For a leaf, just its rows."""
    taken: list[Rows]
    """The rows that take each branch."""

    @property
    def rows(self) -> Rows:
        return self.asked[0]


def visits(root: Subtree, rows: Rows) -> Iterator[Visit]:
    """Each subtree once, from the top. One is left out if by then it is known that no row leads to it."""
    arrivals = {root: [rows]}
    for subtree in top_down(root):
        if subtree not in arrivals:
            continue
        visit = Visit(subtree, [Rows.union(arrivals.pop(subtree))], [])
        if isinstance(subtree, Leaf):
            yield visit
            continue
        _share_out(subtree, visit)
        yield visit
        for child, arriving in zip(subtree.children, [*visit.taken, visit.asked[-1]], strict=False):
            if arriving.known is not False:
                arrivals.setdefault(child, []).append(arriving)


def _share_out(node: Node, visit: Visit) -> None:
    passes = [when_false(branch.guard) for branch in node.branches]
    is_long = len(passes) in SIZES and not all(isinstance(guard, Condition) for guard in passes)
    stops = Overlaps([when_false(guard) for guard in passes]) if is_long else None
    for at, branch in enumerate(node.branches):
        guard = when_true(branch.guard)
        # In a decision table no earlier rule overlaps this one, so none needs a mention.
        if stops and not stops.of((alone := visit.rows.where(guard)).box) % (1 << at):
            visit.taken.append(alone)
        else:
            visit.taken.append(visit.asked[-1].where(guard))
        visit.asked.append(visit.asked[-1].where(passes[at]))


def untaken(visit: Visit) -> Iterator[Rows]:
    """The rows of a node that no branch takes, leaving aside those with a missing or unlisted required input."""
    node, circuit = visit.subtree, visit.rows.circuit
    assert isinstance(node, Node)
    if node.otherwise is None:
        yield visit.asked[-1]
    for branch, asked in zip(node.branches, visit.asked, strict=False):
        tests = conditions_in(branch.guard)
        if any(test.unknown and test.unknown != circuit.features[test.feature].unknown_values for test in tests):
            yield asked.where(when_false(when_true(branch.guard))).where(when_false(when_false(branch.guard)))
