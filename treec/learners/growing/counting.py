"""The kernel that tallies one feature over rows in memory, with no sorting.

Each row's place in its node's table is found in one of three ways: it is the code itself in a node with many rows for
each code, it is found by comparing pairs in a small node, and otherwise it is read off a bitset. The indexes are
unsigned, which spares numba's test for negative ones.
"""

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64

from treec.jit import kernel
from treec.learners.arrays import Array
from treec.learners.growing.intrinsics import FEW_ROWS, ones, those_below
from treec.learners.growing.tally import ROWS, SUMS, WEIGHT

Scratch = tuple[Array, Array, Array, Array, Array]


@kernel(_nrt=False, forceinline=True)
def _rank_by_pairs(found: Array, first: u64, count: u64, places: Array) -> u64:
    """Count the codes below each, and then close the gaps that equal codes leave. Returns the number of places."""
    taken, in_node = u64(0), ~u64(0) >> (u64(FEW_ROWS) - count)
    for i in range(count):
        places[i] = smaller = ones(those_below(found, first, found[first + i]) & in_node)
        taken |= u64(1) << smaller
    if ones(taken) < count:
        for i in range(count):
            places[i] = ones(taken & ((u64(1) << u64(places[i])) - u64(1)))
    return u64(ones(taken))


@kernel(_nrt=False)
def _rank_by_bits(found: Array, places: Array, words: Array, used_words: Array, before: Array) -> u64:
    """Set a bit for each code; a code's place is then the number of bits below its own."""
    count, distinct = u64(len(found)), u64(0)
    for i in range(count):
        words[u64(found[i]) >> u64(6)] |= u64(1) << (u64(found[i]) & u64(63))
    crowded = 4 * len(found) >= len(words)  # Then it is quicker to look at every word than to note which are used.
    if crowded:
        for word in range(u64(len(words))):
            before[word] = distinct
            distinct += ones(words[word])
    else:
        for i in range(count):
            used_words[u64(found[i]) >> u64(12)] |= u64(1) << ((u64(found[i]) >> u64(6)) & u64(63))
        for group in range(u64(len(used_words))):
            used, used_words[group] = used_words[group], 0
            while used:
                word = group * u64(64) + ones(~used & (used - u64(1)))
                before[word] = distinct
                distinct += ones(words[word])
                used &= used - u64(1)
    for i in range(count):
        code = u64(found[i])
        places[i] = before[code >> u64(6)] + ones(words[code >> u64(6)] & ((u64(1) << (code & u64(63))) - u64(1)))
    if crowded:
        for word in range(u64(len(words))):
            words[word] = 0
    else:
        for i in range(count):
            words[u64(found[i]) >> u64(6)] = 0
    return distinct


@kernel(_nrt=False)
def count_codes(
    column: Array,
    size: int,
    nodes: Array,
    rows: tuple[Array, Array, Array, Array, Array],
    scratch: Scratch,
    starts: Array,
    codes: Array,
    table: Array,
) -> None:
    """Fill `starts`, `codes` and `table` with the tally of `column`, whose codes are below `size`."""
    row_starts, row_numbers, weights, slots, amounts = rows
    found, places, words, used_words, before = scratch
    words, used_words = words[: size // 64 + 1], used_words[: size // 4096 + 1]
    # In a loop of their own, many of these scattered reads are under way at once.
    for node in nodes:
        for i in range(u64(row_starts[node]), u64(row_starts[node + 1])):
            found[i] = column[row_numbers[i]]
    width, cells, end = u64(table.shape[1]), table.reshape(-1), u64(0)
    for segment in range(len(nodes)):
        first = u64(row_starts[nodes[segment]])
        count = u64(row_starts[nodes[segment] + 1]) - first
        by_code = u64(4 * size) <= count
        if by_code:
            used = u64(size)
        elif count <= FEW_ROWS:
            used = _rank_by_pairs(found, first, count, places)
        else:
            used = _rank_by_bits(found[first : first + count], places, words, used_words, before)

        if used < count or width > SUMS + 1:
            for cell in range(end * width, (end + used) * width):
                cells[cell] = 0.0
        if used == count:  # Each row is an entry, so there is nothing to add up.
            for i in range(first, first + count):
                entry = end + places[i - first]
                codes[entry], cells[entry * width + slots[i]] = found[i], amounts[i]
                cells[entry * width + u64(ROWS)], cells[entry * width + u64(WEIGHT)] = 1.0, weights[i]
        else:
            for i in range(first, first + count):
                entry = end + (found[i] if by_code else places[i - first])
                codes[entry] = found[i]
                cells[entry * width + u64(ROWS)] += 1.0
                cells[entry * width + u64(WEIGHT)] += weights[i]
                cells[entry * width + slots[i]] += amounts[i]
        end = _drop_empty(codes, table, end, used) if by_code else end + used
        starts[segment + 1] = end


@kernel(_nrt=False)
def _drop_empty(codes: Array, table: Array, end: u64, used: u64) -> u64:
    for entry in range(end, end + used):
        if table[entry, ROWS]:
            codes[end] = codes[entry]
            for j in range(u64(table.shape[1])):
                table[end, j] = table[entry, j]
            end += u64(1)
    return end


def make_scratch(rows: int, size: int) -> Scratch:
    """Working space for so many rows, and codes below `size`. `count_codes` leaves it ready for reuse."""
    found, places = np.empty((2, rows + FEW_ROWS), u32)
    words = size // 64 + 1
    return found, places, np.zeros(words, u64), np.zeros(words // 64 + 1, u64), np.empty(words, u32)
