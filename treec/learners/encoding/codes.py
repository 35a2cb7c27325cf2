"""The codes that stand for a column's values, and giving them to a column of numbers."""

import numpy as np
import pandas as pd
from numpy import uint64 as u64

from treec.jit import kernel
from treec.learners.arrays import Array

MISSING = 0
"""The code of a missing value. Known values are numbered from 1, in ascending order."""
SIGN = 1 << 63


def rank_numbers(numbers: Array) -> tuple[Array, int, Array | None]:
    """Each one's code, which is `MISSING` for NaN; how many are distinct; and those, if they are few."""
    sample = numbers[:: len(numbers) // 2000 + 1]
    if len(pd.unique(sample)) < 0.7 * len(sample):  # Hashing beats sorting where values repeat.
        found, distinct = pd.factorize(numbers)
        order = np.argsort(distinct)
        ranks = np.full(len(order) + 1, MISSING, np.uint32)
        ranks[order] = np.arange(1, len(order) + 1)
        return ranks.take(found), len(order), distinct[order]
    # Sorting is several times faster than an argsort, so each row's number rides in its value's lowest bits.
    numbers, row_bits = np.array(numbers), u64((1 << len(numbers).bit_length()) - 1)
    rows, codes = np.empty(len(numbers), u64), np.empty(len(numbers), np.uint32)
    _make_keys(numbers.view(u64), row_bits, rows)
    rows.sort()
    rows &= row_bits
    count = _number_in_order(numbers, rows, codes)
    if count < 0:  # Some differ only in those bits.
        count = _number_in_order(numbers, rows[np.argsort(numbers[rows], kind="stable")], codes)
    return codes, count, None


@kernel(_nrt=False)
def _make_keys(bits: Array, row_bits: u64, keys: Array) -> None:
    for row in range(u64(len(bits))):
        in_order = ~bits[row] if bits[row] & u64(SIGN) else bits[row] | u64(SIGN)
        keys[row] = in_order & ~row_bits | u64(row)


@kernel(_nrt=False)
def _number_in_order(numbers: Array, rows: Array, codes: Array) -> int:
    """The number of codes given, or -1 if the rows are not in ascending order."""
    code, last = 0, np.nan
    for row in rows:
        if np.isnan(numbers[row]):
            codes[row] = MISSING
        elif numbers[row] < last:
            return -1
        else:
            code += numbers[row] != last
            codes[row], last = code, numbers[row]
    return code
