"""The kernels that score ways to part a tally's entries in two."""

from functools import cache
from math import log, log2

import numpy as np
from numpy import uint64 as u64

from treec.jit import kernel
from treec.learners.arrays import Array
from treec.learners.growing.tally import ROWS, SUMS, WEIGHT

SQUARES, ENTROPY, STANDARDISED, AGREEMENT, GIVEN = range(5)
"""What a gain measures: the fall in squared error, which on classes is Gini's; the fall in entropy; the largest
two-sample statistic of any class; the weight of class 0 on the left and class 1 on the right; or a given number."""

MAX_EXHAUSTIVE = 16
"""The most categories in a node for which every subset is tried."""


@cache
def x_log_x_table() -> Array:
    counts = np.arange(1 << 16, dtype=np.float64)
    table: Array = counts * np.log2(np.maximum(counts, 1))
    return table


@kernel(inline="always")
def _x_log_x(x: float, logs: Array) -> float:
    if x <= 0:
        return 0.0
    return logs[u64(x)] if x < len(logs) and x == int(x) else x * log2(x)


@kernel(_nrt=False, forceinline=True)
def _gain(measure: int, left: Array, total: Array, logs: Array) -> float:
    """The gain from parting `left` from the rest of `total`. Squares and entropy are summed over the rows."""
    weight, left_weight = total[WEIGHT], left[WEIGHT]
    right_weight = weight - left_weight
    gain = 0.0
    if measure == AGREEMENT:
        gain = left[SUMS] + total[SUMS + 1] - left[SUMS + 1]
    elif measure == ENTROPY:
        gain = _x_log_x(weight, logs) - _x_log_x(left_weight, logs) - _x_log_x(right_weight, logs)
        for j in range(u64(SUMS), u64(len(total))):
            gain += _x_log_x(left[j], logs) + _x_log_x(total[j] - left[j], logs) - _x_log_x(total[j], logs)
    elif right_weight > 0:
        for j in range(u64(SUMS), u64(len(total))):
            excess = left[j] * weight - total[j] * left_weight
            if measure == SQUARES:
                gain += excess * excess
            elif 0 < total[j] < weight:
                gain = max(gain, excess * excess / (total[j] * (weight - total[j])))
        gain /= weight * left_weight * right_weight
    return gain


@kernel(_nrt=False)
def find_cuts(
    tally: tuple[Array, Array, Array, Array],
    measure: int,
    logs: Array,
    given: Array,
    limits: tuple[int, Array, float, int, Array],
    tolerance: Array,
    left: Array,
    gains: Array,
    found: Array,
) -> None:
    """In each segment, find the first cut that beats its node's entry in `gains`, and every other, by `tolerance`.

    `limits` is the column that measures a side, each node's smallest side, the least weight of a side, the most entries
    left of a cut, and (unless empty) whether a cut may follow each entry. For each segment, `found` gets the last entry
    left of the best cut, or -1, and the number of cuts that were admissible.
    """
    nodes, starts, table, totals = tally
    size_column, min_side, min_weight, max_entries, allowed = limits
    last = u64(len(left) - 1)
    one_sum = (
        measure in (SQUARES, ENTROPY)
        and last <= SUMS + 1
        and size_column == ROWS
        and min_weight == 0
        and not len(allowed)
    )
    for segment in range(len(nodes)):
        node, total = nodes[segment], totals[segment]
        smallest, largest = min_side[node], total[size_column] - min_side[node]
        to_beat, admissible = gains[node] + tolerance[node], 0
        first, stop = u64(starts[segment]), u64(max(min(starts[segment + 1] - 1, starts[segment] + max_entries), 0))
        best = stop
        if one_sum:
            # The usual case, in registers. With two classes, one's excess is minus the other's, so it counts twice.
            weight, whole, times = total[WEIGHT], total[last], float(len(total) - SUMS)
            if measure == ENTROPY:  # The gain in nats is at most Pearson's chi-square, which rules out most cuts.
                times = weight * weight / max(whole * (weight - whole), 1e-30 * weight * weight) / log(2)
            rows, left_weight, left_sum = 0.0, 0.0, 0.0
            for entry in range(first, stop):
                rows += table[entry, ROWS]
                left_weight += table[entry, WEIGHT]
                left_sum += table[entry, last]
                admissible += (smallest <= rows) & (rows <= largest)
                excess, spread = left_sum * weight - whole * left_weight, weight * left_weight * (weight - left_weight)
                if times * excess * excess > to_beat * spread and smallest <= rows <= largest and spread > 0:
                    left[WEIGHT], left[SUMS], left[last] = left_weight, left_weight - left_sum, left_sum
                    gain = _gain(measure, left, total, logs) if measure == ENTROPY else times * excess * excess / spread
                    if gain > to_beat:
                        to_beat, best = gain + tolerance[node], u64(entry)
        else:
            for j in range(len(left)):
                left[j] = 0.0
            for entry in range(first, stop):
                for j in range(u64(len(left))):
                    left[j] += table[entry, j]
                heavy = min_weight == 0 or min_weight <= left[WEIGHT] <= total[WEIGHT] - min_weight
                if smallest <= left[u64(size_column)] <= largest and heavy and (not len(allowed) or allowed[entry]):
                    admissible += 1
                    gain = given[entry] if measure == GIVEN else _gain(measure, left, total, logs)
                    if gain > to_beat:
                        to_beat, best = gain + tolerance[node], u64(entry)
        found[0, segment], found[1, segment] = -1, admissible
        if best != stop:
            gains[node], found[0, segment] = to_beat - tolerance[node], best


@kernel(_nrt=False)
def mark_best_subsets(
    tally: tuple[Array, Array, Array, Array],
    measure: int,
    logs: Array,
    min_side: Array,
    singles: bool,
    left: Array,
    keys: Array,
) -> None:
    """Set `keys` to 0 for the entries of each segment's best subset or, with `singles`, for its best one entry."""
    nodes, starts, table, totals = tally
    for segment in range(len(nodes)):
        first, count, total = starts[segment], starts[segment + 1] - starts[segment], totals[segment]
        for j in range(len(left)):
            left[j] = 0.0
        best, best_gain = 0, -1.0
        for step in range(1, count + 1 if singles else 1 << max(count - 1, 0)):
            if singles:
                for j in range(len(left)):
                    left[j] = table[first + step - 1, j]
            else:  # In a Gray code, each subset differs from the last by one entry.
                moved = 0
                while not step >> moved & 1:
                    moved += 1
                sign = 1.0 if (step ^ step >> 1) >> moved & 1 else -1.0
                for j in range(u64(len(left))):
                    left[j] += sign * table[u64(first + moved), j]
            if min(left[ROWS], total[ROWS] - left[ROWS]) >= min_side[nodes[segment]]:
                gain = _gain(measure, left, total, logs)
                if gain > best_gain + 1e-12 * abs(best_gain):
                    best, best_gain = step, gain
        for i in range(count):
            chosen = i == best - 1 if singles else (best ^ best >> 1) >> i & 1 == 1
            keys[first + i] = 0.0 if chosen else 1.0


@kernel(_nrt=False)
def sort_segments(starts: Array, keys: Array, order: Array) -> None:
    """Shell sort of each segment of `order` by its keys, with ties left in order."""
    for segment in range(len(starts) - 1):
        first, stop = starts[segment], starts[segment + 1]
        gap = stop - first
        while gap > 1:
            gap = 1 if gap < 12 else gap // 3 | 1
            for i in range(first + gap, stop):
                entry, at = order[i], i
                while at - gap >= first and (keys[order[at - gap]], order[at - gap]) > (keys[entry], entry):
                    order[at] = order[at - gap]
                    at -= gap
                order[at] = entry
