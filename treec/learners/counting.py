"""The kernel that tallies one feature over rows in memory, with no sorting.

Each row's place in its node's table is found in one of three ways, by the node's size. The indexes are unsigned, which
spares numba's test for negative ones.
"""

import numpy as np
from numpy import uint64 as u64

from treec.jit import kernel
from treec.learners.arrays import Array
from treec.learners.tally import ROWS, WEIGHT

FEW_ROWS = 16
"""Up to here, comparing every pair of rows is quicker than a bitset."""
UNUSED = 0xFFFFFFFF


@kernel(inline="always")
def _ones(word: u64) -> u64:
    """The number of set bits. LLVM knows this idiom and emits one instruction."""
    word -= (word >> u64(1)) & u64(0x5555555555555555)
    word = (word & u64(0x3333333333333333)) + ((word >> u64(2)) & u64(0x3333333333333333))
    word = (word + (word >> u64(4))) & u64(0x0F0F0F0F0F0F0F0F)
    return (word * u64(0x0101010101010101)) >> u64(56)


@kernel(_nrt=False)
def _rank_by_pairs(found: Array, count: u64, places: Array) -> u64:
    """Place each code after all smaller ones. Equal codes share a place, and leave places unused."""
    for i in range(count, u64(FEW_ROWS)):
        found[i] = UNUSED
    for i in range(count):
        smaller = 0
        for j in range(FEW_ROWS):
            smaller += found[j] < found[i]
        places[i] = smaller
    return count


@kernel(_nrt=False)
def _rank_by_bits(found: Array, count: u64, places: Array, words: Array, used_words: Array, before: Array) -> u64:
    """Set a bit for each code; a code's place is then the number of bits below its own."""
    for i in range(count):
        code = u64(found[i])
        words[code >> u64(6)] |= u64(1) << (code & u64(63))
        used_words[code >> u64(12)] |= u64(1) << ((code >> u64(6)) & u64(63))
    distinct = u64(0)
    for group in range(u64(len(used_words))):
        used = used_words[group]
        used_words[group] = 0
        while used:
            word = group * u64(64) + _ones(~used & (used - u64(1)))
            before[word] = distinct
            distinct += _ones(words[word])
            used &= used - u64(1)
    for i in range(count):
        code = u64(found[i])
        places[i] = before[code >> u64(6)] + _ones(words[code >> u64(6)] & ((u64(1) << (code & u64(63))) - u64(1)))
    for i in range(count):
        words[found[i] >> u64(6)] = 0
    return distinct


@kernel(_nrt=False)
def count_codes(
    column: Array,
    size: int,
    nodes: Array,
    rows: tuple[Array, Array, Array, Array, Array],
    scratch: tuple[Array, Array, Array, Array, Array],
    starts: Array,
    codes: Array,
    table: Array,
) -> None:
    """Fill `starts`, `codes` and `table` with the tally of `column`, whose codes are below `size`."""
    row_starts, row_numbers, weights, slots, amounts = rows
    found, places, words, used_words, before = scratch
    width, cells = u64(table.shape[1]), table.reshape(-1)
    end = u64(0)
    for segment in range(len(nodes)):
        first = u64(row_starts[nodes[segment]])
        count = u64(row_starts[nodes[segment] + 1]) - first
        for i in range(count):
            found[i] = column[row_numbers[first + i]]
        if size <= count:
            place_of, used = found, u64(size)
        elif count <= FEW_ROWS:
            place_of, used = places, _rank_by_pairs(found, count, places)
        else:
            place_of, used = places, _rank_by_bits(found, count, places, words, used_words, before)

        for entry in range(end, end + used):
            codes[entry] = UNUSED
        for cell in range(end * width, (end + used) * width):
            cells[cell] = 0.0
        for i in range(count):
            entry = end + place_of[i]
            codes[entry] = found[i]
            cells[entry * width + u64(ROWS)] += 1.0
            cells[entry * width + u64(WEIGHT)] += weights[first + i]
            cells[entry * width + slots[first + i]] += amounts[first + i]

        for entry in range(end, end + used):
            if codes[entry] != UNUSED:
                if entry != end:
                    codes[end] = codes[entry]
                    for cell in range(width):
                        cells[end * width + cell] = cells[entry * width + cell]
                end += u64(1)
        starts[segment + 1] = end


def make_scratch(rows: int, size: int) -> tuple[Array, Array, Array, Array, Array]:
    """Working space for nodes of up to `rows` rows and codes below `size`. `count_codes` leaves it ready for reuse."""
    found, places = np.empty((2, rows + FEW_ROWS), np.uint32)
    words = size // 64 + 1
    return found, places, np.zeros(words, u64), np.zeros(words // 64 + 1, u64), np.empty(words, np.uint32)
