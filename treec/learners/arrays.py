"""Arrays that are cut into segments: segment `i` runs from `starts[i]` up to `starts[i + 1]`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def starts_of(lengths: Array) -> Array:
    starts = np.zeros(len(lengths) + 1, np.int64)
    starts[1:] = lengths  # Converting first is several times faster than while adding.
    starts.cumsum(out=starts)
    return starts


def spans(first: Array, lengths: Array) -> Array:
    """The ranges that begin at `first` and have these lengths, end to end."""
    starts = starts_of(lengths)
    positions: Array = np.arange(starts[-1]) + (first - starts[:-1]).repeat(lengths)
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


def join_records(parts: Sequence[Array], dtype: np.dtype[Any]) -> Array:
    """As bytes, since numpy would copy records a field at a time."""
    return np.concatenate([np.zeros(0, np.uint8), *(part.view(np.uint8) for part in parts)]).view(dtype)
