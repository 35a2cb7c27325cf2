"""Tests of whether the target is independent of a feature, in each of a tally's segments."""

import numpy as np

from treec.learners.arrays import Array, segment_of, segment_sums
from treec.learners.growing.tally import SUMS, WEIGHT, Tally


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=below > 0)


def excesses(tally: Tally) -> Array:
    """How far each entry's sums are above what its weight alone would give."""
    means = _ratio(tally.totals[:, SUMS:], tally.totals[:, WEIGHT, None])
    return tally.table[:, SUMS:] - tally.table[:, WEIGHT, None] * means[segment_of(tally.starts)]  # type: ignore[no-any-return]


def explained_by_categories(tally: Tally) -> Array:
    """For each of the sums, the squares between the entries."""
    return segment_sums(excesses(tally) ** 2 / tally.table[:, WEIGHT, None], tally.starts)


def explained_by_line(tally: Tally, scale: Array) -> Array:
    """For each of the sums, the squares that a straight line on the feature explains."""
    segments, weights = segment_of(tally.starts), tally.table[:, WEIGHT]
    x = scale[tally.codes - 1]
    x -= x[tally.starts[segments]]  # So that a constant is exactly 0.
    x -= _ratio(segment_sums(x * weights, tally.starts), tally.totals[:, WEIGHT])[segments]
    products = segment_sums(tally.table[:, SUMS:] * x[:, None], tally.starts)
    return _ratio(products**2, segment_sums(x * x * weights, tally.starts)[:, None])


def across_classes(explained: Array, tally: Tally) -> tuple[Array, Array]:
    """The chi-square statistic from each class's explained squares, and the number of classes less one."""
    counts, weights = tally.totals[:, SUMS:], tally.totals[:, WEIGHT]
    counts = np.where(counts > 1e-9 * weights[:, None], counts, 0)
    return _ratio(explained, counts).sum(axis=1) * weights, np.count_nonzero(counts, axis=1) - 1


def pearson_test(tally: Tally) -> tuple[Array, Array]:
    """The statistic and its degrees of freedom."""
    statistics, freedoms = across_classes(explained_by_categories(tally), tally)
    return statistics, freedoms * (tally.lengths - 1)
