"""Decision graphs packed into arrays, where every step is `at = children[2 * at + test]` with no branch to mispredict.

A step reads one *lane*, which holds one feature's values for many rows. A number is tested by `sign * x > threshold`,
which is false for NaN, so the sign is -1 where missing goes with the high values. Any other kind of value is
numbered, and looked up in the node's set of bits. A leaf's children are itself.
"""

from collections.abc import Sequence
from math import inf, nextafter
from typing import NamedTuple

import numpy as np

from treec.ir import NO_ANSWER, Booleans, Categories, Condition, Leaf, Numbers, Subtree, Value, bottom_up
from treec.passes.graph import decision_graph, sides

UNLISTED, MISSING = 0, 1
"""The numbers of a value that no test lists, and of the missing value."""
SHALLOW = 8
"""Up to this depth, it is faster to let rows idle at their leaves than to set them aside."""


class Steps(NamedTuple):
    """One entry for each node. All indices are unsigned, which spares numba a test for negative ones."""

    lane: np.ndarray
    sign: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    set_start: np.ndarray
    """Where the node's set starts in `sets`, or 0 if the node has none."""
    sets: np.ndarray


class Walk(NamedTuple):
    """How to descend one tree."""

    root: int
    depth: int
    together: int
    """How many steps all rows take before any are set aside."""
    has_sets: bool


class PackedTrees:
    def __init__(self, roots: Sequence[Subtree]) -> None:
        self.lanes: dict[str, int] = {}
        self.codes: dict[str, dict[Value, int]] = {}
        """The numbering of the values of each feature that is not a number."""
        self.leaves: list[Leaf] = []
        """By node. A node that tests something stands as `NO_ANSWER`."""
        self._nodes: list[tuple[int, float, float, int, int]] = []
        self._depths: list[int] = []
        self._sets: dict[int, tuple[str, Categories | Booleans]] = {}
        self.walks = np.array([self._add_tree(root) for root in roots], np.uint32)
        lane, sign, threshold, low, high = zip(*self._nodes, strict=True)
        children = np.array([low, high], np.uint32).T.ravel()
        self.steps = Steps(np.array(lane, np.uint64), np.array(sign), np.array(threshold), children, *self._pack_sets())
        del self._nodes, self._depths, self._sets

    def _add_tree(self, root: Subtree) -> Walk:
        first, sets = len(self._nodes), len(self._sets)
        index: dict[Subtree, int] = {}
        for subtree in bottom_up(decision_graph(root)):
            if isinstance(subtree, Leaf):
                at = index[subtree] = len(self._nodes)
                self.leaves.append(subtree)
                self._nodes.append((0, 1.0, inf, at, at))
                self._depths.append(0)
            else:
                guard, yes, no = sides(subtree)
                assert isinstance(guard, Condition)
                at = index[subtree] = self._add_test(guard, index[yes], index[no])
        depth = self._depths[at]
        together = depth if depth <= SHALLOW else min(depth, (len(self._nodes) - first).bit_length() - 1)
        return Walk(at, depth, together, len(self._sets) > sets)

    def _add_test(self, test: Condition, yes: int, no: int) -> int:
        values = test.values
        if isinstance(values, Numbers):
            targets = (yes, no) if values.lowest else (no, yes)
            return self._add_cuts(test.feature, values.cuts, *targets, yes if values.missing else no)
        assert isinstance(values, Categories | Booleans)
        codes = self.codes.setdefault(test.feature, {None: MISSING})
        for value in values.listed if isinstance(values, Categories) else (False, True):
            codes.setdefault(value, len(codes) + 1)
        self._sets[len(self._nodes)] = test.feature, values
        return self._add_node(test.feature, 1.0, inf, no, yes)

    def _add_cuts(self, feature: str, cuts: Sequence[float], low: int, high: int, missing: int) -> int:
        """A binary search among the cuts. The runs between them go to `low` and `high` in turn."""
        if not cuts:  # Only missing is neither above 0 nor below 1.
            return self._add_node(feature, 1.0, 0.0, self._add_node(feature, -1.0, -1.0, missing, low), low)
        middle = len(cuts) // 2
        under, over = (high, low) if middle % 2 else (low, high)
        if middle:
            under = self._add_cuts(feature, cuts[:middle], low, high, missing)
        if middle + 1 < len(cuts):
            over = self._add_cuts(feature, cuts[middle + 1 :], over, high if over == low else low, missing)
        if middle or under == missing:
            return self._add_node(feature, 1.0, cuts[middle], under, over)
        return self._add_node(feature, -1.0, nextafter(-cuts[middle], -inf), over, under)

    def _add_node(self, feature: str, sign: float, threshold: float, if_false: int, if_true: int) -> int:
        self._nodes.append((self.lanes.setdefault(feature, len(self.lanes)), sign, threshold, if_false, if_true))
        self.leaves.append(NO_ANSWER)
        self._depths.append(1 + max(self._depths[if_false], self._depths[if_true]))
        return len(self._nodes) - 1

    def _pack_sets(self) -> tuple[np.ndarray, np.ndarray]:
        starts = np.zeros(len(self._nodes), np.uint32)
        packed = bytearray(8)
        known: dict[object, int] = {}
        for at, (feature, values) in self._sets.items():
            if (feature, values) not in known:
                known[feature, values] = len(packed) // 8
                packed += _bits(values, self.codes[feature]).to_bytes(
                    8 * (len(self.codes[feature]) // 64 + 1), "little"
                )
            starts[at] = known[feature, values]
        return starts, np.frombuffer(packed, "<u8").astype(np.uint64)


def _bits(values: Categories | Booleans, codes: dict[Value, int]) -> int:
    if isinstance(values, Booleans):
        return sum(1 << code for value, code in codes.items() if value in values)
    listed = sum(1 << codes[value] for value in values.listed)
    present = ((2 << len(codes)) - 1) ^ listed ^ (1 << MISSING) if values.inverted else listed
    return present | values.missing << MISSING
