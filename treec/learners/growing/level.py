"""The nodes that are about to be split, as the grower and the rules see them, wherever their rows are."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from treec.learners.arrays import Array
from treec.learners.encoding.columns import Column
from treec.learners.growing.splits import Splits
from treec.learners.growing.tally import SUMS, WEIGHT, Tally

TOLERANCE = 1e-10
"""Gains that differ by less than this share of the node's loss are tied."""


class Summary(NamedTuple):
    """The target in each of some nodes."""

    totals: Array
    """With a tally's columns."""
    values: Array
    """The mean or median of a numeric target, or the number of the heaviest class."""
    losses: Array
    """The impurity times the weight."""

    @property
    def weights(self) -> Array:
        return self.totals[:, WEIGHT]

    @property
    def counts(self) -> Array:
        return self.totals[:, SUMS:]

    def take(self, nodes: Array) -> "Summary":
        return Summary(*(part.take(nodes, axis=0) for part in self))


class Level(Protocol):
    @property
    def columns(self) -> Sequence[Column]: ...

    @property
    def summary(self) -> Summary: ...

    def tally(self, feature: int, nodes: Array) -> Tally:
        """Valid until the next call."""

    def divide(self, forks: Array, splits: Splits) -> "Sequence[Level]":
        """The children, in order, as one level or several. Fills in each fork's fallback."""


Rule = Callable[[Level, Array], Splits]
"""Chooses splits for some of the given nodes of a level."""


def x_log_x(weights: Array) -> Array:
    products: Array = weights * np.log2(np.where(weights > 0, weights, 1.0))
    return products


def class_losses(counts: Array, criterion: str | None) -> Array:
    """Each row's weight times its entropy in bits or, for any other criterion, its Gini impurity."""
    ones = np.ones(counts.shape[1])
    weights = counts @ ones
    if criterion == "entropy":
        return np.maximum(x_log_x(weights) - x_log_x(counts) @ ones, 0.0)
    return (counts * (weights[:, None] - counts)) @ ones / np.maximum(weights, 1e-300)


def summarise_classes(totals: Array, criterion: str | None) -> Summary:
    counts = totals[:, SUMS:]
    return Summary(totals, counts.argmax(axis=1).astype(np.float64), class_losses(counts, criterion))
