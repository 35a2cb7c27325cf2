"""The kernels that send the rows of many nodes to the nodes' children, and sum up the target in each."""

import numpy as np
from numpy import uint64 as u64

from treec.jit import kernel
from treec.learners.arrays import Array
from treec.learners.growing.splits import UNDECIDED
from treec.learners.growing.tally import MISSING, ROWS, SUMS, WEIGHT

FORK = np.dtype(
    [
        ("arity", np.int32),  # 0 for a leaf.
        ("first_child", np.int32),
        ("first_test", np.int32),
        ("tests", np.int32),
        ("fallback", np.int32),  # The branch of a row that no test places. `route` fills it in if it is `UNDECIDED`.
    ]
)


@kernel(_nrt=False)
def route(
    forks: Array,
    splits: tuple[Array, Array],
    codes: Array,
    rows: tuple[Array, Array, Array],
    lookup: Array,
    branches: Array,
    shares: Array,
) -> None:
    """Set the branch of each row that its node's tests can place, and each child's weight by the first test alone.

    `branches` and `lookup`, which has room for any code, come filled with `UNDECIDED`, and `shares` with zeros.
    """
    tests, listed = splits
    starts, row_numbers, weights = rows
    child = 0
    for node in range(len(forks)):
        fork = forks[node]
        first, stop = u64(starts[node]), u64(starts[node + 1])
        for number in range(fork.tests if fork.arity else 0):
            test = tests[fork.first_test + number]
            column, low, below, missing = codes[test.feature], test.low, test.below, test.missing
            is_list = test.count > 0
            for entry in range(test.first, test.first + test.count):
                lookup[listed[entry].code] = listed[entry].branch
            for i in range(first, stop):
                if number == 0 or branches[i] == UNDECIDED:
                    code = column[row_numbers[i]]
                    branches[i] = lookup[code] if is_list else missing if code == MISSING else below ^ (code > low)
            for entry in range(test.first, test.first + test.count):
                lookup[listed[entry].code] = UNDECIDED
            if number == 0 and fork.arity == 2:  # In registers, which is several times faster.
                left = right = 0.0
                for i in range(first, stop):
                    left += weights[i] * (branches[i] == 0)
                    right += weights[i] * (branches[i] == 1)
                shares[child], shares[child + 1] = left, right
            elif number == 0:
                for i in range(first, stop):
                    if branches[i] != UNDECIDED:
                        shares[u64(child + branches[i])] += weights[i]
        if fork.fallback == UNDECIDED:
            fork.fallback = 0
            for branch in range(fork.arity):
                if shares[child + branch] >= shares[child + fork.fallback]:
                    fork.fallback = branch
        child += fork.arity


@kernel(_nrt=False)
def size_children(forks: Array, starts: Array, branches: Array, shares: Array, spread: bool, sizes: Array) -> None:
    """Count each child's rows. Undecided ones take the fallback or, with `spread`, every branch that has a share."""
    child = 0
    for node in range(len(forks)):
        arity, fallback = forks[node].arity, forks[node].fallback
        undecided = 0
        for i in range(u64(starts[node]), u64(starts[node + 1] if arity else 0)):
            if branches[i] == UNDECIDED:
                undecided += 1
            else:
                sizes[u64(child + branches[i])] += 1
        spreads = spread and undecided < starts[node + 1] - starts[node]
        for branch in range(arity):
            if shares[child + branch] > 0 if spreads else branch == fallback:
                sizes[child + branch] += undecided
        child += arity


@kernel(_nrt=False)
def share_out(
    forks: Array,
    rows: tuple[Array, Array, Array],
    branches: Array,
    shares: Array,
    spread: bool,
    children: tuple[Array, Array, Array],
) -> None:
    """Copy the rows, in order, to where `size_children` made room. A spread row's weight is divided by the shares."""
    starts, row_numbers, weights = rows
    ends, new_numbers, new_weights = children
    child = 0
    for node in range(len(forks)):
        arity, fallback = forks[node].arity, forks[node].fallback
        known = 0.0
        for branch in range(arity):
            known += shares[child + branch]
        for i in range(u64(starts[node]), u64(starts[node + 1] if arity else 0)):
            if branches[i] != UNDECIDED or not spread or known == 0:
                to = u64(child + (fallback if branches[i] == UNDECIDED else branches[i]))
                new_numbers[u64(ends[to])], new_weights[u64(ends[to])] = row_numbers[i], weights[i]
                ends[to] += 1
                continue
            for branch in range(arity):
                to = u64(child + branch)
                if shares[to] > 0:
                    new_numbers[ends[to]], new_weights[ends[to]] = row_numbers[i], weights[i] * shares[to] / known
                    ends[to] += 1
        child += arity


@kernel(_nrt=False)
def sum_target(
    rows: tuple[Array, Array, Array],
    target: Array,
    numeric: bool,
    parts: tuple[Array, Array],
    summary: tuple[Array, Array, Array],
) -> None:
    """Find what each row adds to a tally, and where; then each node's totals and, if numeric, mean and squared error.

    A numeric target is measured from the node's first row, which keeps the sums small and whole numbers exact.
    """
    starts, row_numbers, weights = rows
    slots, amounts = parts
    totals, means, errors = summary
    for node in range(len(starts) - 1):
        first, stop = u64(starts[node]), u64(starts[node + 1])
        origin = target[row_numbers[first]] if first < stop else 0.0
        weight = total = squares = 0.0
        for i in range(first, stop):
            value = target[row_numbers[i]]
            if numeric:
                slots[i], amounts[i] = SUMS, weights[i] * (value - origin)
                total += amounts[i]
                squares += amounts[i] * (value - origin)
            else:
                slots[i], amounts[i] = SUMS + int(value), weights[i]
                totals[node, slots[i]] += weights[i]
            weight += weights[i]
        totals[node, ROWS], totals[node, WEIGHT] = stop - first, weight
        if numeric and first < stop:
            totals[node, SUMS], means[node] = total, origin + total / weight
            errors[node] = max(squares - total * total / weight, 0.0)
