"""A second layout for an ensemble's small trees, in bytes, of which a processor handles 32 or 64 at once.

Each number becomes its *rank* among the thresholds of its lane, and each row's place in a tree is one byte. A *pass*
over all rows moves those that wait at one node two levels down. A tree is *swept* by one pass for each such node.
That is far more tests than a row needs, yet several times faster than stepping each row along its own path.
"""

from typing import NamedTuple

import numpy as np

from treec.scoring.packing import PackedTrees

BYTE = 256
PASSES_PER_STEP = 30
"""How many passes cost as much as one step, or one halving in the search for a rank. Measured with AVX-512."""


class Sweeps(NamedTuple):
    rank_lanes: np.ndarray
    """For each lane of ranks: where its numbers start, and how many halvings find a rank."""
    cuts: np.ndarray
    """For each lane of ranks, up to 255 thresholds as a search tree: the children of `i` are `2i` and `2i + 1`."""
    bounds: np.ndarray
    """Tree `t` has the passes from `bounds[t]` to `bounds[t + 1]`. A tree that has none is stepped."""
    pass_lanes: np.ndarray
    """The lanes of ranks that a pass reads: for its node, the node's false child and its true child."""
    pass_bytes: np.ndarray
    """The node's place, the three tests' ranks, and the four places that they lead to."""
    leaves: np.ndarray
    """For each tree, the leaf at each place."""


class _Plan(NamedTuple):
    tests: list[tuple[int, int, int]]
    places: list[list[int]]
    leaves: list[int]


NO_PLAN = _Plan([], [], [0] * BYTE)


def plan_sweeps(packed: PackedTrees) -> Sweeps:
    """Sweep the trees that fit, unless ranking the numbers would cost more than that saves."""
    children = packed.steps.children.reshape(-1, 2).tolist()
    walks = packed.walks.tolist()
    plans = [
        NO_PLAN if has_sets else _plan(root, children, PASSES_PER_STEP * steps) for root, _, steps, has_sets in walks
    ]
    sweeps = _lay_out(packed, plans)
    saved = sum(
        walk[2] - len(plan.tests) / PASSES_PER_STEP for walk, plan in zip(walks, plans, strict=True) if plan.tests
    )
    ranking = sweeps.rank_lanes[:, 1].sum()
    return sweeps if saved > ranking else _lay_out(packed, [NO_PLAN] * len(plans))


def _plan(root: int, children: list[list[int]], max_passes: int) -> _Plan:
    """A node's place is given out again after its pass, so a tree with 256 leaves still fits in a byte."""
    plan = _Plan([], [], [0] * BYTE)
    place_of, free = {root: 0}, list(range(BYTE - 1, 0, -1))
    waiting = [root] if children[root][0] != root else []
    while waiting:
        # Children are packed before their parents, so no row comes to the highest waiting node later.
        waiting.sort()
        node = waiting.pop()
        free.append(here := place_of.pop(node))
        low, high = children[node]
        targets = children[low] + children[high]
        for target in targets:
            if target not in place_of:
                if not free or len(plan.tests) >= max_passes:
                    return NO_PLAN
                place_of[target] = free.pop()
                waiting += [target] * (children[target][0] != target)
        # A leaf leads to itself whatever the test, so it borrows its parent's.
        plan.tests.append((node, node if targets[0] == low else low, node if targets[2] == high else high))
        plan.places.append([here, *(place_of[target] for target in targets)])
    for leaf, place in place_of.items():
        plan.leaves[place] = leaf
    return plan


def _lay_out(packed: PackedTrees, plans: list[_Plan]) -> Sweeps:
    tests = np.array([nodes for plan in plans for nodes in plan.tests], np.intp).reshape(-1, 3)
    places = np.array([bytes_ for plan in plans for bytes_ in plan.places], np.uint8).reshape(-1, 5)
    starts, thresholds = packed.steps.lane_start[tests], packed.steps.threshold[tests]
    pass_lanes, ranks = np.zeros(tests.shape, np.uint32), np.zeros(tests.shape, np.uint8)
    rank_lanes: list[tuple[int, int]] = []
    cuts = []
    for start in np.unique(starts).tolist():
        reads = starts == start
        distinct, index = np.unique(thresholds[reads], return_inverse=True)
        pass_lanes[reads], ranks[reads] = len(rank_lanes) + index // (BYTE - 1), index % (BYTE - 1)
        for part in np.split(distinct, range(BYTE - 1, len(distinct), BYTE - 1)):
            rank_lanes.append((start, len(part).bit_length()))
            cuts.append(_search_tree(part))
    return Sweeps(
        np.array(rank_lanes, np.uint64).reshape(-1, 2),
        np.array(cuts).reshape(-1, BYTE),
        np.cumsum([0, *(len(plan.tests) for plan in plans)]),
        pass_lanes,
        np.hstack([places[:, :1], ranks, places[:, 1:]]),
        np.array([plan.leaves for plan in plans], np.uint32),
    )


def _search_tree(ordered: np.ndarray) -> np.ndarray:
    levels = len(ordered).bit_length()
    padded, tree = np.full(2**levels - 1, np.inf), np.full(BYTE, np.inf)
    padded[: len(ordered)] = ordered
    for level in range(levels):
        gap = 2 ** (levels - level)
        tree[2**level : 2 ** (level + 1)] = padded[gap // 2 - 1 :: gap]
    return tree
