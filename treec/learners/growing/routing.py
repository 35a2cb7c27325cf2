"""The kernels that send the rows of many nodes to the nodes' children, and sum up the target in each."""

import numpy as np
from numpy import uint64 as u64

from treec.jit import kernel
from treec.learners.arrays import Array
from treec.learners.encoding.codes import MISSING
from treec.learners.growing.splits import UNDECIDED
from treec.learners.growing.tally import ROWS, SUMS, WEIGHT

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
    routes: tuple[Array, Array, Array],
) -> None:
    """Find each row's branch; each child's weight by the first test alone; and the rows that any test sends it.

    The branches and `lookup`, which has room for any code, come filled with `UNDECIDED`, and the rest with zeros.
    """
    tests, listed = splits
    starts, row_numbers, weights = rows
    branches, shares, sizes = routes
    for node in range(len(forks)):  # In a loop of their own, many of these scattered reads are under way at once.
        if forks[node].arity:
            column = codes[tests[forks[node].first_test].feature]
            for i in range(u64(starts[node]), u64(starts[node + 1])):
                branches[i] = column[row_numbers[i]]
    child = u64(0)
    for node in range(len(forks)):
        fork = forks[node]
        first, stop = u64(starts[node]), u64(starts[node + 1])
        for number in range(fork.tests if fork.arity and first < stop else 0):
            test = tests[u64(fork.first_test + number)]
            column, low, below, missing = codes[test.feature], test.low, test.below, test.missing
            is_list = test.count > 0
            for entry in range(test.first, test.first + test.count):
                lookup[listed[entry].code] = listed[entry].branch
            for i in range(first, stop):
                if number == 0 or branches[i] == UNDECIDED:
                    code = column[row_numbers[i]] if number else np.uint32(branches[i])
                    branch = lookup[code] if is_list else missing if code == MISSING else below ^ (code > low)
                    branches[i] = branch
                    if branch != UNDECIDED:
                        sizes[child + u64(branch)] += 1
                        shares[child + u64(branch)] += 0.0 if number else weights[i]
            for entry in range(test.first, test.first + test.count):
                lookup[listed[entry].code] = UNDECIDED
        if fork.fallback == UNDECIDED:
            heaviest = u64(0)
            for other in range(u64(1), u64(fork.arity)):
                heaviest = u64(other) if shares[child + other] >= shares[child + heaviest] else heaviest
            fork.fallback = heaviest
        child += u64(fork.arity)


@kernel(_nrt=False)
def add_undecided(forks: Array, starts: Array, shares: Array, spread: bool, sizes: Array) -> None:
    """Count the rows that no test placed: for the fallback or, with `spread`, for every branch that has a share."""
    child = 0
    for node in range(len(forks)):
        arity, fallback = forks[node].arity, forks[node].fallback
        undecided = rows = starts[node + 1] - starts[node]
        for branch in range(arity):
            undecided -= sizes[child + branch]
        for branch in range(arity if undecided else 0):
            if shares[child + branch] > 0 if spread and undecided < rows else branch == fallback:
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
    """Copy the rows, in order, to their children's places. A spread row's weight is divided by the shares."""
    starts, row_numbers, weights = rows
    ends, new_numbers, new_weights = children
    child = 0
    for node in range(len(forks)):
        arity, fallback = forks[node].arity, forks[node].fallback
        if arity == 2 and not spread:  # The usual case, in registers.
            left, right = u64(ends[child]), u64(ends[child + 1])
            for i in range(u64(starts[node]), u64(starts[node + 1])):
                goes_right = u64(fallback if branches[i] == UNDECIDED else branches[i])
                at = right if goes_right else left
                new_numbers[at], new_weights[at] = row_numbers[i], weights[i]
                left, right = left + u64(1) - goes_right, right + goes_right
            child += 2
            continue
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
