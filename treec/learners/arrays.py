"""Arrays that are cut into segments: segment `i` runs from `starts[i]` up to `starts[i + 1]`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def starts_of(lengths: Array) -> Array:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def spans(first: Array, lengths: Array) -> Array:
    """The ranges that begin at `first` and have these lengths, end to end."""
    starts = starts_of(lengths)
    positions: Array = np.arange(starts[-1]) + np.repeat(first - starts[:-1], lengths)
    return positions


def segment_of(starts: Array) -> Array:
    """The segment that each element is in."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def segment_sums(values: Array, starts: Array) -> Array:
    """The sum of each segment's elements (or rows), which is 0 for an empty one."""
    sums = np.zeros((len(starts) - 1, *values.shape[1:]))
    filled = starts[:-1] < starts[1:]
    sums[filled] = np.add.reduceat(values, starts[:-1][filled], axis=0, dtype=np.float64)
    return sums
