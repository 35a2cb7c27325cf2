"""The compiled loops of batch prediction. `treec.ir.meaning` is their slow twin, and they match it to the last bit.

Rows go down a tree a block at a time and a level at a time, so the processor overlaps the steps of different rows.
"""

from math import exp
from typing import Any

import numpy as np

from treec.jit import kernel
from treec.scoring.packing import Steps

Array = np.ndarray
u64: Any = np.uint64
BLOCK_ROWS = 256


@kernel(inline="always")
def _step(steps: Steps, lanes: Array, node: int, row: int) -> Any:
    return steps.children[u64(2) * node + u64(lanes[steps.lane_start[node] + row] > steps.threshold[node])]


@kernel(inline="always")
def _step_with_sets(steps: Steps, lanes: Array, codes: Array, node: int, row: int) -> Any:
    cell, start = steps.lane_start[node] + row, steps.set_start[node]
    code = codes[cell] * u64(start != 0)
    member = (steps.sets[start + (code >> u64(6))] >> (code & u64(63))) & u64(1)
    return steps.children[u64(2) * node + (u64(lanes[cell] > steps.threshold[node]) | member)]


@kernel
def _descend(steps: Steps, walk: Array, lanes: Array, first: int, at: Array, moving: Array) -> None:
    """Leave in `at` the leaf of each row from `first` on."""
    root, depth, together, has_sets = walk[0], walk[1], walk[2], walk[3]
    codes, start, count = lanes.view(np.uint64), u64(first), u64(len(at))
    at[:] = root
    for _ in range(together):
        if has_sets:
            for row in range(count):
                at[row] = _step_with_sets(steps, lanes, codes, at[row], start + row)
        else:
            for row in range(count):
                at[row] = _step(steps, lanes, at[row], start + row)
    if together == depth:
        return
    for row in range(count):
        moving[row] = row
    while count:
        kept = u64(0)
        for place in range(count):
            row = moving[place]
            node = at[row]
            if has_sets:
                child = _step_with_sets(steps, lanes, codes, node, start + row)
            else:
                child = _step(steps, lanes, node, start + row)
            at[row], moving[kept] = child, row
            kept += u64(child != node)
        count = kept


@kernel
def find_leaves(steps: Steps, walk: Array, lanes: Array, leaves: Array) -> None:
    moving = np.empty(BLOCK_ROWS, np.uint32)
    for first in range(0, len(leaves), BLOCK_ROWS):
        _descend(steps, walk, lanes, first, leaves[first : first + BLOCK_ROWS], moving)


@kernel
def add_leaves(steps: Steps, walks: Array, lanes: Array, outputs: Array, amounts: Array, totals: Array) -> None:
    """Add each tree's `amounts[leaf]` to a row's totals: one to the tree's output or, if that is -1, one to each."""
    leaves, moving = np.empty(BLOCK_ROWS, np.uint32), np.empty(BLOCK_ROWS, np.uint32)
    for first in range(0, len(totals), BLOCK_ROWS):
        block = totals[first : first + BLOCK_ROWS]
        at = leaves[: len(block)]
        for tree in range(len(walks)):
            _descend(steps, walks[tree], lanes, first, at, moving)
            every = outputs[tree] < 0
            for column in range(u64(totals.shape[1] if every else 1)):
                output = column if every else u64(outputs[tree])
                for row in range(u64(len(at))):
                    block[row, output] += amounts[at[row], column]


@kernel
def exponentiate(scores: Array) -> None:
    """In place, with the C library's `exp` as Python's is. numpy's own can differ in the last bit."""
    for row in range(scores.shape[0]):
        for output in range(scores.shape[1]):
            scores[row, output] = exp(scores[row, output])
