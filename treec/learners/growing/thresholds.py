"""Where between two neighbouring values a cut is put. Each algorithm does as its usual program."""

from collections.abc import Sequence

import numpy as np

from treec.learners.arrays import Array
from treec.learners.encoding.codes import MISSING
from treec.learners.encoding.columns import Column
from treec.learners.options import Options


def place_thresholds(tests: Array, columns: Sequence[Column], options: Options) -> Array:
    """The `t` of each cut's `x <= t`. Moves each `low` up to it, for the sake of rows that were not in the node."""
    thresholds = np.full(len(tests), np.inf)
    features = np.where(tests["count"] == 0, tests["feature"], -1)
    for feature in np.flatnonzero(np.bincount(features + 1)[1:]).tolist():
        column, cuts = columns[feature], np.flatnonzero(features == feature)
        assert column.scale
        scale, high_codes = column.scale(), tests["high"][cuts]
        tests["low"][cuts[high_codes == MISSING]] = column.size
        cuts, high_codes = cuts[high_codes != MISSING], high_codes[high_codes != MISSING]
        low_codes = tests["low"][cuts]
        low, high = scale[low_codes - 1], scale[high_codes - 1]
        with np.errstate(all="ignore"):
            middle = _between(low / 2 + high / 2, low, high, low)
            exact = short = _between(_shorten(middle, high - low), low, high, middle)
        if column.binned or options.algorithm == "ctree":
            exact = short = low
        elif options.algorithm == "c45":
            exact = short = scale[np.searchsorted(scale, short, "right") - 1]
        elif options.cuts_like_rpart:  # Its cross-validation compares with the midpoint as computed, error and all.
            exact, short = (np.maximum(np.nextafter(t, -np.inf), low) for t in (middle, short))
        thresholds[cuts], apart = short, np.flatnonzero(high_codes > low_codes + 1)
        tests["low"][cuts[apart]] = np.searchsorted(scale, exact[apart], "right")
    return thresholds


def _shorten(middle: Array, gap: Array) -> Array:
    """Rounded to a ten-thousandth of the gap or finer, and never to less than one decimal."""
    scale = 10.0 ** np.clip(4 - np.floor(np.log10(gap)), 1, 22)
    return np.round(middle * scale) / scale  # type: ignore[no-any-return]


def _between(thresholds: Array, low: Array, high: Array, otherwise: Array) -> Array:
    return np.where((low < thresholds) & (thresholds < high), thresholds, otherwise)
