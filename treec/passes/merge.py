"""OR-merge: where several paths lead to one subgraph or outcome, test for any of them and write it once.

if a: X                     if a or b: X
elif b: X         becomes   else: Y
else: Y
"""

from collections import Counter

from treec.ir import ALWAYS, NEVER, Guard, Leaf, Node, Subtree, all_of, any_of, conditions_in, when_false
from treec.ir.guards import guard_depth
from treec.passes.graph import Interner, rebuild_with_forks, sides

# A merge must still read well. A leaf saves little, so it gets a shorter search and a flatter guard than a subgraph.
LEAF_LEVELS, LEAF_GUARD_DEPTH = 2, 2
NODE_LEVELS, NODE_GUARD_DEPTH = 6, 4
MAX_CONDITIONS = 64


def merge(root: Subtree) -> Subtree:
    """An equal graph of two-way nodes that takes fewer tests and leaves to write. Some subgraphs may stay shared."""
    merger = _Merger()
    return rebuild_with_forks(root, merger.interner.leaf, merger.merged_fork)


class _Merger:
    def __init__(self) -> None:
        self.interner = Interner()
        self._costs: dict[Subtree, int] = {}

    def merged_fork(self, guard: Guard, yes: Subtree, no: Subtree) -> Subtree:
        best = self._fork(guard, yes, no)
        while True:
            better = min((self._hoist(best, part) for part in _repeated_below(best)), key=self._cost, default=best)
            if self._cost(better) >= self._cost(best):
                return best
            best = better

    def _cost(self, subtree: Subtree) -> int:
        """The conditions and leaves that it takes to write the subtree out."""
        return self._costs.get(subtree, 1)

    def _fork(self, guard: Guard, yes: Subtree, no: Subtree) -> Subtree:
        if guard in (ALWAYS, NEVER):
            return yes if guard == ALWAYS else no
        made = self.interner.fork(guard, yes, no)
        if yes is not no:
            self._costs[made] = _count_conditions(guard) + self._cost(yes) + self._cost(no)
        return made

    def _hoist(self, top: Subtree, part: Subtree) -> Subtree:
        """`top` with one test for the ways to `part`, or `top` itself if that test would be hard to read."""
        levels, depth = (LEAF_LEVELS, LEAF_GUARD_DEPTH) if isinstance(part, Leaf) else (NODE_LEVELS, NODE_GUARD_DEPTH)
        reach, rest = self._extract(top, part, levels)
        if rest is None or guard_depth(reach) > depth or _count_conditions(reach) > MAX_CONDITIONS:
            return top
        if _is_fallback(top, part, levels):
            return self._fork(when_false(reach), rest, part)
        return self._fork(reach, part, rest)

    def _extract(self, top: Subtree, part: Subtree, levels: int) -> tuple[Guard, Subtree | None]:
        """The guard under which `top` leads to `part` within some levels, and what is left of `top` for other rows."""
        if top is part:
            return ALWAYS, None
        if isinstance(top, Leaf) or not levels:
            return NEVER, top
        guard, yes, no = sides(top)
        via_yes, yes_rest = self._extract(yes, part, levels - 1)
        via_no, no_rest = self._extract(no, part, levels - 1)
        if yes_rest is yes and no_rest is no:
            return NEVER, top
        rest = self._fork(guard, yes_rest, no_rest) if yes_rest and no_rest else yes_rest or no_rest
        return _choose(guard, via_yes, via_no), rest


def _choose(guard: Guard, if_true: Guard, if_false: Guard) -> Guard:
    if if_true == ALWAYS:
        return any_of([guard, if_false])
    if if_false == ALWAYS:
        return any_of([when_false(guard), if_true])
    return any_of([all_of([guard, if_true]), all_of([when_false(guard), if_false])])


def _repeated_below(top: Subtree) -> list[Subtree]:
    uses: Counter[Subtree] = Counter()
    level = [top]
    for depth in range(1, NODE_LEVELS + 1):
        level = [child for parent in level if isinstance(parent, Node) for child in parent.children]
        uses.update(child for child in level if depth <= LEAF_LEVELS or isinstance(child, Node))
    return [part for part, count in uses.items() if count > 1]


def _is_fallback(top: Subtree, part: Subtree, levels: int) -> bool:
    """Whether `part` is what the chain of `else`s leads to, and so reads best as the `else` of the merged test."""
    for _ in range(levels):
        if top is not part and isinstance(top, Node):
            top = sides(top)[2]
    return top is part


def _count_conditions(guard: Guard) -> int:
    return sum(1 for _ in conditions_in(guard))
