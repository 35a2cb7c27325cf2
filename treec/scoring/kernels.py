"""The compiled loops of batch prediction. `treec.ir.meaning` is their slow twin, and they match it to the last bit.

Rows go down a tree a block at a time and a level at a time, so the processor overlaps the steps of different rows.
"""

from math import exp
from typing import Any

import numpy as np

from treec.jit import kernel
from treec.scoring.lanes import Lanes
from treec.scoring.packing import Steps
from treec.scoring.sweeps import BYTE, Sweeps

Array = np.ndarray
u64: Any = np.uint64
STEP_ROWS = 256
SUM_ROWS = 2048


@kernel(inline="always")
def _step(steps: Steps, cells: Array, starts: Array, node: int, row: int) -> Any:
    return steps.children[u64(2) * node + u64(steps.sign[node] * cells[starts[node] + row] > steps.threshold[node])]


@kernel(inline="always")
def _step_with_sets(steps: Steps, cells: Array, codes: Array, starts: Array, node: int, row: int) -> Any:
    cell, start = starts[node] + row, steps.set_start[node]
    code = u64(np.uint32(codes[cell])) * u64(start != 0)
    member = (steps.sets[start + (code >> u64(6))] >> (code & u64(63))) & u64(1)
    return steps.children[u64(2) * node + (u64(steps.sign[node] * cells[cell] > steps.threshold[node]) | member)]


@kernel(inline="always")
def _descend(steps: Steps, walk: Array, lanes: Lanes, first: int, at: Array, moving: Array) -> None:
    root, depth, together, has_sets = walk[0], walk[1], walk[2], walk[3]
    cells, codes, starts, stride = lanes.cells, lanes.codes, lanes.by_node, u64(lanes.stride)
    start, count = u64(first) * stride, u64(len(at))
    at[:] = root
    for _ in range(together):
        if has_sets:
            for row in range(count):
                at[row] = _step_with_sets(steps, cells, codes, starts, at[row], start + row * stride)
        else:
            for row in range(count):
                at[row] = _step(steps, cells, starts, at[row], start + row * stride)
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
                child = _step_with_sets(steps, cells, codes, starts, node, start + row * stride)
            else:
                child = _step(steps, cells, starts, node, start + row * stride)
            at[row], moving[kept] = child, row
            kept += u64(child != node)
        count = kept


@kernel
def find_leaves(steps: Steps, walk: Array, lanes: Lanes, first: int, leaves: Array) -> None:
    """Leave in `leaves` the leaf of each row from `first` on."""
    moving = np.empty(STEP_ROWS, np.uint32)
    for start in range(0, len(leaves), STEP_ROWS):
        _descend(steps, walk, lanes, first + start, leaves[start : start + STEP_ROWS], moving)


@kernel
def _to_bytes(sweeps: Sweeps, lanes: Lanes, first: int, count: int, out: Array) -> None:
    """Find each number's rank by binary search, where NaN is above no cut, and look up the other values' flags."""
    numbers = np.empty(count)
    for index in range(len(sweeps.cuts)):
        cells = lanes.cells[lanes.by_node[sweeps.nodes[index]] + u64(first) :]
        sign, halvings, cuts, rank = sweeps.signs[index], sweeps.halvings[index], sweeps.cuts[index], out[index]
        for row in range(u64(count)):
            numbers[row], rank[row] = sign * cells[row], 1
        for _ in range(halvings):
            for row in range(u64(count)):
                rank[row] = u64(2) * rank[row] + u64(numbers[row] > cuts[rank[row]])
        for row in range(u64(count)):
            rank[row] &= (u64(1) << halvings) - u64(1)
    for index in range(len(sweeps.cuts), len(out)):
        codes = lanes.codes[lanes.by_node[sweeps.nodes[index]] + u64(first) :]
        table, flags = sweeps.flags[index - len(sweeps.cuts)], out[index]
        for row in range(u64(count)):
            flags[row] = table[np.uint32(codes[row])]


@kernel
def _sweep(sweeps: Sweeps, tree: int, values: Array, places: Array) -> None:
    places[:] = 0
    for index in range(sweeps.bounds[tree], sweeps.bounds[tree + 1]):
        lanes, given = sweeps.pass_lanes[index], sweeps.pass_bytes[index]
        top, low, high = values[lanes[0]], values[lanes[1]], values[lanes[2]]
        top_mask, low_mask, high_mask = given[0], given[1], given[2]
        top_cut, low_cut, high_cut = given[3], given[4], given[5]
        here, low_low, low_high, high_low, high_high = given[6], given[7], given[8], given[9], given[10]
        for row in range(u64(len(places))):
            if_low = low_high if low[row] & low_mask > low_cut else low_low
            if_high = high_high if high[row] & high_mask > high_cut else high_low
            moved = if_high if top[row] & top_mask > top_cut else if_low
            places[row] = moved if places[row] == here else places[row]


@kernel(inline="always")
def _add(amounts: Array, entries: Array, output: int, totals: Array) -> None:
    """One amount to one output or, if `output` is -1, one to each."""
    for column in range(len(totals) if output < 0 else 1):
        source, total = amounts[column], totals[column if output < 0 else output]
        for row in range(u64(len(entries))):
            total[row] += source[entries[row]]


@kernel
def add_leaves(
    steps: Steps, sweeps: Sweeps, walks: Array, lanes: Lanes, outputs: Array, amounts: Array, totals: Array
) -> None:
    """Add the `amounts` of each tree's leaf to each row of `totals`, in order. The lanes' stride must be 1."""
    leaves = np.empty(SUM_ROWS, np.uint32)
    values, places = np.empty((len(sweeps.nodes), SUM_ROWS), np.uint8), np.empty(SUM_ROWS, np.uint8)
    sums, by_place = np.empty((totals.shape[1], SUM_ROWS + 8)), np.empty((len(amounts), BYTE))
    for first in range(0, len(totals), SUM_ROWS):
        count = min(SUM_ROWS, len(totals) - first)
        for output in range(len(sums)):
            for row in range(count):
                sums[output, row] = totals[first + row, output]
        _to_bytes(sweeps, lanes, first, count, values)
        for tree in range(len(walks)):
            if sweeps.bounds[tree] == sweeps.bounds[tree + 1]:
                find_leaves(steps, walks[tree], lanes, first, leaves[:count])
                _add(amounts, leaves[:count], outputs[tree], sums)
                continue
            _sweep(sweeps, tree, values, places[:count])
            for column in range(len(amounts)):
                for place in range(BYTE):
                    by_place[column, place] = amounts[column, sweeps.leaves[tree, place]]
            _add(by_place, places[:count], outputs[tree], sums)
        for output in range(len(sums)):
            for row in range(count):
                totals[first + row, output] = sums[output, row]


@kernel
def exponentiate(scores: Array) -> None:
    """In place, with the C library's `exp` as Python's is. numpy's own can differ in the last bit."""
    for row in range(scores.shape[0]):
        for output in range(scores.shape[1]):
            scores[row, output] = exp(scores[row, output])
