"""A second layout for an ensemble's small trees, in bytes, of which a processor handles 32 or 64 at once.

Each number becomes its *rank* among its feature's thresholds, each category becomes *flags* that say which of eight
sets hold it, and every test is `byte & mask > cut`. A row's *place* in a tree is a byte too. A *pass* over all rows
moves those that wait at one node two levels down, and a tree is *swept* by one pass for each such node.
That is far more tests than a row needs, yet several times faster than stepping each row along its own path.
"""

from typing import NamedTuple

import numpy as np

from treec.scoring.packing import PackedTrees

BYTE = 256
PASSES_PER_STEP = 30
"""How many passes cost as much as one step, one halving in the search for a rank, or one look-up. With AVX-512."""
MAX_CODES = 4096
"""Tables of flags grow with the number of categories."""


class Sweeps(NamedTuple):
    """The lanes of bytes are those of ranks and then those of flags."""

    nodes: np.ndarray
    """For each lane of bytes, a node that reads the same feature."""
    signs: np.ndarray
    halvings: np.ndarray
    cuts: np.ndarray
    """For each lane of ranks, up to 255 thresholds as a search tree: the children of `i` are `2i` and `2i + 1`."""
    flags: np.ndarray
    """For each lane of flags, the byte for each code."""
    bounds: np.ndarray
    """Tree `t` has the passes from `bounds[t]` to `bounds[t + 1]`. A tree that has none is stepped."""
    pass_lanes: np.ndarray
    """The lanes of bytes that a pass reads: for its node, the node's false child and its true child."""
    pass_bytes: np.ndarray
    """The three tests' masks and cuts, the node's place, and the four places that they lead to."""
    leaves: np.ndarray
    """For each tree, the leaf at each place."""


class _Plan(NamedTuple):
    tests: list[tuple[int, int, int]]
    places: list[list[int]]
    leaves: list[int]


NO_PLAN = _Plan([], [], [0] * BYTE)


def plan_sweeps(packed: PackedTrees) -> Sweeps:
    """Sweep the trees that fit, unless making the bytes would cost more than that saves."""
    children = packed.steps.children.reshape(-1, 2).tolist()
    walks = packed.walks.tolist()
    many_codes = any(len(codes) >= MAX_CODES for codes in packed.codes.values())
    plans = [
        NO_PLAN if has_sets and many_codes else _plan(root, children, PASSES_PER_STEP * steps)
        for root, _, steps, has_sets in walks
    ]
    sweeps = _lay_out(packed, plans)
    saved = sum(
        walk[2] - len(plan.tests) / PASSES_PER_STEP for walk, plan in zip(walks, plans, strict=True) if plan.tests
    )
    return sweeps if saved > sweeps.halvings.sum() + len(sweeps.flags) else _lay_out(packed, [NO_PLAN] * len(plans))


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
    tests = np.array([node for plan in plans for nodes in plan.tests for node in nodes], np.intp)
    places = np.array([each for plan in plans for each in plan.places], np.uint8).reshape(-1, 5)
    steps, names = packed.steps, list(packed.lanes)
    lanes, masks, limits = np.zeros(len(tests), np.uint32), np.full(len(tests), BYTE - 1), np.zeros(len(tests), int)
    nodes: list[int] = []
    ordered: list[np.ndarray] = []
    flags: list[np.ndarray] = []
    # Numbers sort first, and each sign of a feature has its own ranks.
    groups = 2 * (steps.lane[tests].astype(int) + len(names) * (steps.set_start[tests] > 0)) + (steps.sign[tests] < 0)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        node = tests[members[0]]
        if steps.set_start[node]:
            starts, index = np.unique(steps.set_start[tests[members]], return_inverse=True)
            lanes[members], masks[members] = len(nodes) + index // 8, 1 << index % 8
            flags += _flag_tables(steps.sets, starts, len(packed.codes[names[steps.lane[node]]]) + 1)
        else:
            thresholds, index = np.unique(steps.threshold[tests[members]], return_inverse=True)
            lanes[members], limits[members] = len(nodes) + index // (BYTE - 1), index % (BYTE - 1)
            ordered += np.split(thresholds, range(BYTE - 1, len(thresholds), BYTE - 1))
        nodes += [node] * (len(ordered) + len(flags) - len(nodes))
    width = max(map(len, flags), default=0)
    return Sweeps(
        np.array(nodes, np.intp),
        steps.sign[nodes],
        np.array([len(part).bit_length() for part in ordered], np.uint64),
        np.array(list(map(_search_tree, ordered))).reshape(-1, BYTE),
        np.array([np.resize(table, width) for table in flags], np.uint8).reshape(len(flags), width),
        np.cumsum([0, *(len(plan.tests) for plan in plans)]),
        lanes.reshape(-1, 3),
        np.hstack([masks.reshape(-1, 3), limits.reshape(-1, 3), places]).astype(np.uint8),
        np.array([plan.leaves for plan in plans], np.uint32),
    )


def _flag_tables(sets: np.ndarray, starts: np.ndarray, codes: int) -> list[np.ndarray]:
    """For each eight of the sets, a byte for each code."""
    code = np.arange(codes, dtype=np.uint64)
    members = (sets[starts[:, None] + code // 64] >> code % 64 & 1).astype(np.uint8)
    return list(np.packbits(members, axis=0, bitorder="little"))


def _search_tree(ordered: np.ndarray) -> np.ndarray:
    levels = len(ordered).bit_length()
    padded, tree = np.full(2**levels - 1, np.inf), np.full(BYTE, np.inf)
    padded[: len(ordered)] = ordered
    for level in range(levels):
        gap = 2 ** (levels - level)
        tree[2**level : 2 ** (level + 1)] = padded[gap // 2 - 1 :: gap]
    return tree
