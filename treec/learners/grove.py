"""Grown trees, in arrays. The roots come first, a node's children are neighbours, and each is after its parent."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from treec.learners.arrays import Array, spans
from treec.learners.growing.level import Summary
from treec.learners.growing.splits import UNDECIDED, Splits

if TYPE_CHECKING:
    from treec.learners.growing.rows import Rows


@dataclass(frozen=True)
class Grove:
    """Pruning sets a fork's arity to 0, and leaves what was below it in the arrays."""

    roots: int
    forks: Array
    splits: Splits
    thresholds: Array
    """One for each test."""
    summary: Summary

    def children(self, nodes: Array) -> Array:
        return _children(self.forks.take(nodes))

    def generations(self, root: int | None = None) -> list[Array]:
        """The nodes at each depth, of one tree or of all."""
        generations = [np.arange(self.roots) if root is None else np.array([root])]
        while len(children := self.children(generations[-1])):
            generations.append(children)
        return generations

    def parents(self) -> Array:
        """Each node's, or -1."""
        parents, nodes = np.full(len(self.forks), -1), np.concatenate(self.generations())
        parents[self.children(nodes)] = np.repeat(nodes, self.forks["arity"][nodes])
        return parents

    def pour(self, rows: "Rows", nodes: Array, refit: bool = False) -> Iterator[tuple[Array, Array, "Rows"]]:
        """Send each segment of rows down from its node, and yield each generation with its forks and its rows.

        With `refit`, the rows are training rows: undecided ones are spread, and the fallbacks are chosen anew.
        Otherwise, nodes that no row reaches are skipped.
        """
        while len(nodes):
            forks = self.forks.take(nodes)
            if refit:
                forks["fallback"] = UNDECIDED
            children = rows.descend(forks, self.splits, spread=refit)
            yield nodes, forks, rows
            nodes, rows = _children(forks), children
            if not refit:
                reached = np.flatnonzero(rows.starts[1:] > rows.starts[:-1])
                nodes, rows.starts = nodes.take(reached), np.append(rows.starts.take(reached), rows.starts[-1])

    def find_leaves(self, rows: "Rows", roots: Array | None = None) -> tuple[Array, Array]:
        """The numbers of the rows, which have a segment for each root, and the leaf that each reaches."""
        numbers, leaves = [], []
        for nodes, forks, reached in self.pour(rows, np.arange(self.roots) if roots is None else roots):
            ends = np.flatnonzero(forks["arity"] == 0)
            sizes = np.diff(reached.starts).take(ends)
            numbers.append(reached.numbers.take(spans(reached.starts.take(ends), sizes)))
            leaves.append(nodes.take(ends).repeat(sizes))
        return np.concatenate(numbers), np.concatenate(leaves)

    def answers(self, nodes: Array) -> Summary:
        """What each node answers from: its own rows or, if no training row reached it, its parent's."""
        empty = self.summary.weights[nodes] == 0
        return self.summary.take(np.where(empty, self.parents()[nodes], nodes) if empty.any() else nodes)

    def predictions(self, nodes: Array, classes: bool) -> Array:
        """A row for each node: its share of each class, or its one number."""
        summary = self.answers(nodes)
        return summary.counts / np.maximum(summary.weights, 1e-300)[:, None] if classes else summary.values[:, None]


def _children(forks: Array) -> Array:
    parents = np.flatnonzero(forks["arity"] > 0)
    return spans(forks["first_child"][parents], forks["arity"][parents])
