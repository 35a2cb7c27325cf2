"""A level whose rows are in memory."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treec.learners.arrays import Array, starts_of
from treec.learners.encoding.columns import Column
from treec.learners.encoding.dataset import Dataset
from treec.learners.growing.counting import Scratch, count_codes, make_scratch
from treec.learners.growing.level import Summary, summarise_classes
from treec.learners.growing.medians import summarise_medians
from treec.learners.growing.routing import add_undecided, route, share_out, sum_target
from treec.learners.growing.splits import UNDECIDED, Splits
from treec.learners.growing.tally import SUMS, Tally
from treec.learners.options import Options

MANY_ROWS, SCATTERED = 50_000, 1024
"""In a table too large for the processor's cache, a small node's rows lie far apart. So once the nodes are that small,
growing goes on from a copy in which each node's rows are neighbours."""


class Routes(NamedTuple):
    branches: Array
    """Each row's, which may be undecided."""
    shares: Array
    """Each child's weight by its parent's first test."""
    sizes: Array
    """Each child's rows, without the undecided."""


class Rows:
    """Row numbers and weights, with a segment for each node. A row can be in several nodes."""

    def __init__(self, data: Dataset, options: Options, starts: Array, numbers: Array, weights: Array) -> None:
        self.data, self.options = data, options
        self.starts, self.numbers, self.weights = starts, numbers, weights

    @classmethod
    def roots(
        cls, data: Dataset, options: Options, samples: Sequence[Array], repeats: Sequence[Array] | None = None
    ) -> "Rows":
        """A root for each sample of row numbers, which can count each row several times."""
        numbers = np.concatenate(samples, dtype=np.uint32, casting="unsafe")
        weights = data.weights[numbers] * (1 if repeats is None else np.concatenate(repeats))
        starts = starts_of(np.array([len(sample) for sample in samples]))
        if options.criterion == "absolute_error":  # Medians need each node's rows in the target's order.
            order = np.lexsort((data.target[numbers], np.repeat(np.arange(len(samples)), np.diff(starts))))
            numbers, weights = numbers[order], weights[order]
        return cls(data, options, starts, numbers, weights)

    @classmethod
    def all_of(cls, data: Dataset, options: Options) -> "Rows":
        return cls.roots(data, options, [np.arange(len(data))])

    @property
    def columns(self) -> Sequence[Column]:
        return self.data.columns

    @property
    def arrays(self) -> tuple[Array, Array, Array]:
        return self.starts, self.numbers, self.weights

    @property
    def summary(self) -> Summary:
        return self._target[0]

    @cached_property
    def _target(self) -> tuple[Summary, Array, Array]:
        """The summary; and for each row, the column of a tally that it adds to, and how much."""
        nodes, numeric = len(self.starts) - 1, not self.data.classes
        summary = Summary(np.zeros((nodes, SUMS + max(len(self.data.classes), 1))), np.zeros(nodes), np.zeros(nodes))
        slots, amounts = np.empty(len(self.numbers), np.uint16), np.empty(len(self.numbers))
        sum_target(self.arrays, self.data.target, numeric, (slots, amounts), tuple(summary))  # type: ignore[arg-type]
        if not numeric:
            summary = summarise_classes(summary.totals, self.options.criterion)
        elif self.options.criterion == "absolute_error":
            summarise_medians(self.starts, self.data.target[self.numbers], self.weights, summary.values, summary.losses)
        return summary, slots, amounts

    def relabelled(self, totals: Array, weights: Array, slots: Array, amounts: Array) -> "Rows":
        """The same rows, to be tallied against another target."""
        other = copy(self)
        other.weights = weights
        other._target = (self.summary._replace(totals=totals), slots.astype(np.uint16), amounts)
        return other

    @cached_property
    def _scratch(self) -> Scratch:
        return make_scratch(len(self.numbers), self.data.most_codes)

    def tally(self, feature: int, nodes: Array) -> Tally:
        summary, slots, amounts = self._target
        size = self.columns[feature].size
        room = min(len(self.numbers), len(nodes) * size)
        codes, table = np.empty(room, np.uint32), np.empty((room, summary.totals.shape[1]))
        starts, rows = np.zeros(len(nodes) + 1, np.int64), (*self.arrays, slots, amounts)
        count_codes(self.data.codes[feature], size, nodes, rows, self._scratch, starts, codes, table)
        return Tally(nodes, starts, codes[: starts[-1]], table[: starts[-1]], summary.totals.take(nodes, axis=0))

    def route(self, forks: Array, splits: Splits) -> Routes:
        return route_codes(forks, splits, self.data.codes, self.arrays, self.data.most_codes)

    def descend(self, forks: Array, splits: Splits, spread: bool = False) -> "Rows":
        branches, shares, sizes = self.route(forks, splits)
        add_undecided(forks, self.starts, shares, spread, sizes)
        starts = starts_of(sizes)
        numbers, weights = np.empty(starts[-1], np.uint32), np.empty(starts[-1])
        share_out(forks, self.arrays, branches, shares, spread, (starts[:-1].copy(), numbers, weights))
        return Rows(self.data, self.options, starts, numbers, weights)

    def divide(self, forks: Array, splits: Splits) -> "list[Rows]":
        children = self.descend(forks, splits, spread=self.options.missing == "fractional")
        if len(self.data) >= MANY_ROWS and children._mean_size < SCATTERED <= self._mean_size:
            children.data = self.data.take(children.numbers)
            children.numbers = np.arange(len(children.numbers), dtype=np.uint32)
        return [children]

    @property
    def _mean_size(self) -> float:
        return len(self.numbers) / (len(self.starts) - 1)

    def only(self, node: int) -> "Rows":
        first, stop = self.starts[node : node + 2]
        return Rows(
            self.data, self.options, np.array([0, stop - first]), self.numbers[first:stop], self.weights[first:stop]
        )


def route_codes(
    forks: Array, splits: Splits, codes: Array, rows: tuple[Array, Array, Array], most_codes: int
) -> Routes:
    children = forks["arity"].sum()
    routes = np.full(len(rows[1]), UNDECIDED, np.int32), np.zeros(children), np.zeros(children, np.int64)
    lookup = np.full(most_codes if len(splits.listed) else 0, UNDECIDED, np.int32)
    route(forks, (splits.tests, splits.listed), codes, rows, lookup, routes)
    return Routes(*routes)
