"""The table that splits are chosen from: one feature's distinct values against the target, for many nodes at once."""

from typing import NamedTuple

import numpy as np

from treec.learners.arrays import Array, segment_of, spans, starts_of
from treec.learners.encoding.codes import MISSING

ROWS, WEIGHT, SUMS = 0, 1, 2
"""A tally's columns. From `SUMS` on come each class's weight or, for a numeric target, its one weighted sum."""


class Tally(NamedTuple):
    """A segment for each of `nodes`, with an entry for each code that occurs in the node."""

    nodes: Array
    starts: Array
    codes: Array
    table: Array
    totals: Array
    """The sum of each segment's entries."""

    @property
    def lengths(self) -> Array:
        return self.starts[1:] - self.starts[:-1]

    @property
    def has_missing(self) -> Array:
        """For each segment, as counted: in ascending order and not empty."""
        found: Array = self.codes[self.starts[:-1]] == MISSING
        return found

    def select(self, segments: Array) -> "Tally":
        lengths = self.lengths[segments]
        entries = spans(self.starts[:-1][segments], lengths)
        return Tally(self.nodes[segments], starts_of(lengths), *self._entries(entries), self.totals[segments])

    def reordered(self, order: Array) -> "Tally":
        return Tally(self.nodes, self.starts, *self._entries(order), self.totals)

    def known(self) -> "Tally":
        """Without the missing value's entries."""
        has_missing = self.has_missing
        if not has_missing.any():
            return self
        totals = self.totals.copy()
        totals[has_missing] -= self.table[self.starts[:-1][has_missing]]
        kept = np.flatnonzero(self.codes != MISSING)
        return Tally(self.nodes, starts_of(self.lengths - has_missing), *self._entries(kept), totals)

    def missing_last(self) -> "Tally":
        has_missing = self.has_missing
        order = np.arange(len(self.codes)) + np.repeat(has_missing, self.lengths)
        order[self.starts[1:][has_missing] - 1] = self.starts[:-1][has_missing]
        return self.reordered(order)

    def with_every_level(self, levels: int) -> "Tally":
        """A tally of known values, with an empty entry added for each level that a node lacks."""
        table = np.zeros((len(self.nodes) * levels, self.table.shape[1]))
        table[segment_of(self.starts) * levels + self.codes - 1] = self.table
        codes = np.tile(np.arange(1, levels + 1, dtype=np.uint32), len(self.nodes))
        return Tally(self.nodes, np.arange(len(self.nodes) + 1) * levels, codes, table, self.totals)

    def _entries(self, chosen: Array) -> tuple[Array, Array]:
        return self.codes.take(chosen), self.table.take(chosen, axis=0)
