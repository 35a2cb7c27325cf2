"""Absolute error. No sum gives it, so it is found from the rows, which each node keeps in the target's order."""

import numpy as np
from numpy import uint32 as u32

from treec.jit import kernel
from treec.learners.arrays import Array, starts_of
from treec.learners.growing.tally import ROWS, Tally


@kernel(_nrt=False)
def summarise_medians(starts: Array, targets: Array, weights: Array, medians: Array, errors: Array) -> None:
    """Each node's weighted median, which is a midpoint where the weight divides evenly, and its absolute error."""
    for node in range(len(starts) - 1):
        first, stop = starts[node], starts[node + 1]
        half = 0.0
        for i in range(first, stop):
            half += weights[i] / 2
        middle, below = first, weights[first]
        while below < half and middle + 1 < stop:
            middle += 1
            below += weights[middle]
        even = below == half and middle + 1 < stop
        medians[node] = (targets[middle] + targets[middle + 1]) / 2 if even else targets[middle]
        errors[node] = 0.0
        for i in range(first, stop):
            errors[node] += weights[i] * abs(targets[i] - medians[node])


def absolute_gains(tally: Tally, size: int, starts: Array, codes: Array, targets: Array, weights: Array) -> Array:
    """The fall in absolute error from a cut after each entry. The last three have an element for each row."""
    gains, room = np.zeros(len(tally.codes)), int(np.diff(starts).max()) + 2
    entry_starts = starts_of(tally.table[:, ROWS].astype(np.int64))
    scratch = np.full(size, -1), np.empty((2, room)), np.empty((3, room), u32)
    _find_gains(
        (tally.nodes, tally.starts, tally.codes), entry_starts, (starts, codes, targets, weights), scratch, gains
    )
    return gains


@kernel(_nrt=False)
def _find_gains(
    tally: tuple[Array, Array, Array],
    entry_starts: Array,
    rows: tuple[Array, Array, Array, Array],
    scratch: tuple[Array, Array, Array],
    gains: Array,
) -> None:
    nodes, starts, entry_codes = tally
    row_starts, codes, targets, weights = rows
    next_place, kept, links = scratch
    for segment in range(len(nodes)):
        first, stop = starts[segment], starts[segment + 1]
        for entry in range(first, stop):
            next_place[entry_codes[entry]] = entry_starts[entry] - entry_starts[first]
        count, origin = 0, targets[row_starts[nodes[segment]]]
        for i in range(row_starts[nodes[segment]], row_starts[nodes[segment] + 1]):
            if next_place[codes[i]] >= 0:  # Rows are numbered from 1, so that both ends of their list have a link.
                count += 1
                kept[0, count], kept[1, count] = targets[i] - origin, weights[i]
                links[2, next_place[codes[i]]] = count
                next_place[codes[i]] += 1
        for entry in range(first, stop):
            next_place[entry_codes[entry]] = -1
        for side in range(2 if count else 0):
            _subtract_errors(kept, links, entry_starts[first : stop + 1], gains[first:stop], side == 0)


@kernel(_nrt=False)
def _subtract_errors(kept: Array, links: Array, entry_starts: Array, gains: Array, of_left: bool) -> None:
    """Take one side's error from each cut's gain, which starts at the whole node's error.

    The rows are a linked list in the target's order. They leave it an entry at a time, from the side that is not being
    measured, and the median follows in a few steps. `links[2]` has the rows in the order of their entries.
    """
    targets, weights, earlier, later, by_entry = kept[0], kept[1], links[0], links[1], links[2]
    count, entries = entry_starts[-1] - entry_starts[0], len(gains)
    weight = total = weight_below = total_below = 0.0
    for row in range(1, count + 1):
        earlier[row], later[row] = row - 1, row + 1
        weight += weights[row]
        total += weights[row] * targets[row]
    middle, whole = u32(1), 0.0
    for gone in range(entries):
        while weight_below > weight / 2 and earlier[middle] > 0:
            middle = earlier[middle]
            weight_below -= weights[middle]
            total_below -= weights[middle] * targets[middle]
        while weight_below + weights[middle] < weight / 2 and later[middle] <= count:
            weight_below += weights[middle]
            total_below += weights[middle] * targets[middle]
            middle = later[middle]
        error = total - 2 * total_below + targets[middle] * (2 * weight_below - weight)
        entry = entries - 1 - gone if of_left else gone
        if gone == 0:
            whole = error
        elif of_left:
            gains[entry] += whole - error
        else:
            gains[entry - 1] -= error
        if gone == entries - 1:
            break
        for place in range(entry_starts[entry] - entry_starts[0], entry_starts[entry + 1] - entry_starts[0]):
            row = by_entry[place]
            if row == middle and later[row] <= count:
                middle = later[row]
            elif row <= middle:  # A row leaves those below the median: this one, or the one that becomes the median.
                middle = earlier[row] if row == middle else middle
                leaving = min(row, middle)
                weight_below -= weights[leaving]
                total_below -= weights[leaving] * targets[leaving]
            later[earlier[row]], earlier[later[row]] = later[row], earlier[row]
            weight -= weights[row]
            total -= weights[row] * targets[row]
