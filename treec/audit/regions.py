"""The regions in which two trees disagree. A region is a pair of paths, one through each tree."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from treec.audit.boxwalk import walk
from treec.audit.circuit import TRUE, Budget, Circuit
from treec.audit.findings import sample_row
from treec.ir import (
    And,
    Condition,
    Feature,
    Guard,
    Leaf,
    Model,
    Node,
    Row,
    Subtree,
    all_of,
    bottom_up,
    count_paths,
    route,
    top_down,
    when_false,
)
from treec.ir.boxes import Box, box_guard, narrow, restrict, strongest
from treec.passes.graph import Interner, rebuild_with_forks, sides

PATHS_A_NODE = 20
"""Up to this much sharing, walking every path is quicker than the solver."""
MAX_CHOICES = 40
"""A region behind more false `and`s than this says only that no earlier rule applies."""

STEPS_A_NODE, LINKS_A_STEP = 20, 100
"""How long boxes are tried on compound tests, and how much of a path takes as long to follow as a step does."""
MIN_REGIONS, MAX_REGIONS, MAX_LISTING_WORK = 20, 1_000, 400_000

Path = tuple[Subtree, ...]


class Disagreement(NamedTuple):
    row: Row
    paths: tuple[Path, Path]


class Graphs:
    """Both trees as two-way nodes on plain guards. Equal parts, within a tree or across the two, are one node."""

    def __init__(self, models: Sequence[Model], key: Callable[[Leaf], Hashable], budget: Budget) -> None:
        self._features: Sequence[Feature] = models[0].features
        self._budget, interner, leaves = budget, Interner(), dict[Hashable, Leaf]()
        self._old, self._new = (
            rebuild_with_forks(model.root, lambda leaf: leaves.setdefault(key(leaf), leaf), interner.fork)
            for model in models
        )
        subtrees = dict.fromkeys(subtree for root in (self._old, self._new) for subtree in top_down(root))
        self._nodes = [node for node in subtrees if isinstance(node, Node)]
        self._plain = [root for root in (self._old, self._new) if _is_plain(root)]
        self._negations: dict[Node, Guard] = {}

    @property
    def usual_limit(self) -> int:
        """How many regions can be listed in a moment. In a list of rules, each takes a pass over the whole list."""
        affordable = MAX_REGIONS if len(self._plain) == 2 else MAX_LISTING_WORK // (len(self._nodes) + 1)
        return max(MIN_REGIONS, min(MAX_REGIONS, affordable))

    def disagreement_at(self, row: Row) -> Disagreement:
        return Disagreement(row, (tuple(route(self._old, row)), tuple(route(self._new, row))))

    def disagreements(self) -> Iterator[Disagreement]:
        """At least one for each region. Boxes are quicker than the solver, until compound tests shatter them."""
        if self._old is self._new:
            return
        if self._plain:
            first, left = self._plain[0], inf if len(self._plain) == 2 else STEPS_A_NODE * len(self._nodes)
            for box in walk(first, self._new if first is self._old else self._old):
                self._budget.spend()
                if box is not None:
                    yield (found := self.disagreement_at(sample_row(self._features, box)))
                if (left := left - (1 if box is None else 1 + sum(map(len, found.paths)) / LINKS_A_STEP)) < 0:
                    break
            else:
                return
        yield from self._solve()

    def describe(self, found: Disagreement) -> tuple[Guard, bool]:
        """The region's guard, and whether it stands alone; if not, it holds on rows of earlier rules too."""
        box: Box = {}
        choices: list[Guard] = []
        for path in found.paths:
            for node, following in pairwise(path):
                assert isinstance(node, Node)
                guard, yes, _ = sides(node)
                if following is not yes:
                    guard = self._negations.get(node) or self._negations.setdefault(node, when_false(guard))
                choices += narrow(box, guard)
        if len(choices) > 2 * MAX_CHOICES:
            return box_guard(box), False
        while len(left := narrow(box, restrict(And(tuple(choices)), box))) < len(choices):
            choices = left
        return all_of([box_guard(box), *strongest(left)]), True

    def _solve(self) -> Iterator[Disagreement]:
        """Ask for a row whose two paths never meet, rule out that pair of paths, and ask again."""
        circuit = Circuit(self._features, {}, self._budget)
        tests = {node: circuit.holds(sides(node)[0]) for node in self._nodes}
        old, new = (_reaching(root, tests, circuit) for root in (self._old, self._new))
        for shared in old:
            if shared in new:
                circuit.forbid([old[shared], new[shared]])
        forks: dict[Subtree, tuple[int, list[Subtree]]] = {node: (tests[node], node.children) for node in tests}
        while circuit.solve_naturally([]):
            solution, paths, taken = circuit.solution(), ([self._old], [self._new]), set()
            for path in paths:
                while path[-1] in forks:
                    test, (yes, no) = forks[path[-1]]
                    holds = solution[test]
                    taken.add(test if holds else -test)
                    path.append(yes if holds else no)
            yield Disagreement(sample_row(self._features, circuit.box_of(solution)), (tuple(paths[0]), tuple(paths[1])))
            circuit.forbid(sorted(taken))


def _is_plain(root: Subtree) -> bool:
    """Whether each test is one condition, and there are few enough paths to walk them all."""
    nodes = [node for node in bottom_up(root) if isinstance(node, Node)]
    is_simple = all(isinstance(sides(node)[0], Condition) for node in nodes)
    return is_simple and count_paths(root) <= PATHS_A_NODE * (len(nodes) + 1)


def _reaching(root: Subtree, tests: dict[Node, int], circuit: Circuit) -> dict[Subtree, int]:
    """For each node and leaf, the literal that holds if a row gets there."""
    ways: dict[Subtree, list[int]] = {root: [TRUE]}
    reached = {}
    for node in top_down(root):
        reached[node] = circuit.any(ways.pop(node))
        if isinstance(node, Node):
            for child, side in zip(node.children, (tests[node], -tests[node]), strict=True):
                ways.setdefault(child, []).append(circuit.all([reached[node], side]))
    return reached
