"""The search for each node's best two-way split, among all the tallies that it is offered."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treec.learners.arrays import Array
from treec.learners.growing.splits import NO_SPLITS, TEST, UNDECIDED, Splits, chain_splits, listed_splits
from treec.learners.growing.tally import ROWS, Tally
from treec.learners.splitting.gains import GIVEN, find_cuts, mark_best_subsets, sort_segments, x_log_x_table

ANY_NUMBER = 1 << 40
ANYWHERE = np.zeros(0, bool)
NO_GAINS = np.zeros(0)


class Cuts(NamedTuple):
    """For each of a tally's segments."""

    last_left: Array
    """The entry before the cut, or -1 where it does not improve on the best so far."""
    admissible: Array


class Search:
    """A later offer must beat the best so far by `tolerance`, so ties go to the earlier feature and the lower cut.

    `floor`, `tolerance` and `min_side` have a number for each node of the level. A side's size is its `size_column`.
    """

    def __init__(
        self,
        measure: int,
        floor: Array,
        tolerance: Array,
        min_side: Array,
        size_column: int = ROWS,
        min_weight: float = 0.0,
        given: Callable[[int, Tally], Array] | None = None,
    ) -> None:
        self.measure, self.tolerance, self.min_side = measure, tolerance, min_side
        self.size_column, self.min_weight, self.given = size_column, min_weight, given
        self.gains = floor.copy()
        self._offers: list[Splits] = []
        self._offered = 0
        self._winner = np.full(len(floor), -1)  # Each node's best test, among all that were offered.

    def find_cuts(self, feature: int, tally: Tally, max_entries: int = ANY_NUMBER, allowed: Array = ANYWHERE) -> Cuts:
        """Raise `gains` where a cut between neighbouring entries does better."""
        found = np.empty((2, len(tally.nodes)), np.int64)
        measure, given = (GIVEN, self.given(feature, tally)) if self.given else (self.measure, NO_GAINS)
        limits, left = (
            (self.size_column, self.min_side, self.min_weight, max_entries, allowed),
            np.empty(tally.table.shape[1]),
        )
        find_cuts(_arrays(tally), measure, x_log_x_table(), given, limits, self.tolerance, left, self.gains, found)
        return Cuts(*found)

    def offer_cuts(
        self, feature: int, tally: Tally, missing: Array | int = UNDECIDED, below: int = 0, allowed: Array = ANYWHERE
    ) -> Cuts:
        """Try each threshold. `missing` is the branch for missing values, in all segments or in each."""
        cuts = self.find_cuts(feature, tally, allowed=allowed)
        better = np.flatnonzero(cuts.last_left >= 0)
        if len(better):
            last_left = cuts.last_left[better]
            tests = np.zeros(len(better), TEST)
            tests["node"], tests["feature"], tests["arity"], tests["below"] = tally.nodes[better], feature, 2, below
            tests["low"], tests["high"] = tally.codes[last_left], tally.codes[last_left + 1]
            tests["missing"] = missing if isinstance(missing, int) else missing[better]
            self._record(Splits(tests, NO_SPLITS.listed))
        return cuts

    def offer_order(self, feature: int, tally: Tally, keys: Array, max_entries: int = ANY_NUMBER) -> None:
        """Try each way to part categories with low keys from those with high keys."""
        order = np.arange(len(keys))
        sort_segments(tally.starts, keys, order)
        tally = tally.reordered(order)
        last_left = self.find_cuts(feature, tally, max_entries).last_left
        better = np.flatnonzero(last_left >= 0)
        if len(better):
            branches = np.arange(len(order)) > np.repeat(last_left, tally.lengths)
            self._record(listed_splits(feature, tally, branches, 2, 0.0).take(better))

    def offer_subsets(self, feature: int, tally: Tally, singles: bool = False) -> None:
        """Try every subset of the categories or, with `singles`, each one against the rest."""
        keys, left = np.empty(len(tally.codes)), np.empty(tally.table.shape[1])
        mark_best_subsets(_arrays(tally), self.measure, x_log_x_table(), self.min_side, singles, left, keys)
        self.offer_order(feature, tally, keys, 1 if singles else ANY_NUMBER)

    def _record(self, splits: Splits) -> None:
        self._winner[splits.tests["node"]] = np.arange(self._offered, self._offered + len(splits.tests))
        self._offered += len(splits.tests)
        self._offers.append(splits)

    @property
    def solved(self) -> Array:
        """Whether each node has a split."""
        return self._winner >= 0

    def splits(self) -> Splits:
        nodes = np.flatnonzero(self.solved)
        best = chain_splits(self._offers).take(self._winner.take(nodes))
        best.tests["score"] = self.gains.take(nodes)
        return best


def _arrays(tally: Tally) -> tuple[Array, Array, Array, Array]:
    return tally.nodes, tally.starts, tally.table, tally.totals
