"""A batch's columns as the kernels read them: every feature in one flat array."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from treec.scoring.packing import UNLISTED, PackedTrees
from treec.tables.batches import Batch
from treec.tables.columns import Coded

RUN_ROWS = 8192
"""So few rows are copied at a time that they stay in the cache."""
LANE_LENGTH = RUN_ROWS + 8 * 17
"""Padded, so that the same rows of different lanes do not compete for one part of the cache."""
ONE = 0x3FF << 52
"""The bits of 1.0. A code is stored in them, since alone it would be a denormal float, which is slow to multiply."""


class Lanes(NamedTuple):
    """A node finds a row's value at `by_node[node] + row * stride`."""

    cells: np.ndarray
    codes: np.ndarray
    """The same memory, whose low 32 bits number a category."""
    by_node: np.ndarray
    stride: int


class LaneCopier:
    """Copies one run of rows after another into the same lanes."""

    def __init__(self, packed: PackedTrees, batch: Batch) -> None:
        self.columns = [batch.columns[name] for name in packed.lanes]
        self.renumbered = [
            np.array([packed.codes[name].get(value, UNLISTED) | ONE for value in column.values], np.uint64)
            if isinstance(column, Coded)
            else np.empty(0)
            for name, column in zip(packed.lanes, self.columns, strict=True)
        ]
        self.table = np.zeros((max(len(self.columns), 1), min(batch.size, LANE_LENGTH)))
        cells = self.table.ravel()
        self.filled = Lanes(cells, cells.view(np.uint64), packed.steps.lane * self.table.shape[1], 1)

    def copy(self, rows: slice) -> Lanes:
        lanes = self.table[:, : rows.stop - rows.start]
        for column, renumbered, lane in zip(self.columns, self.renumbered, lanes, strict=False):
            if isinstance(column, Coded):
                renumbered.take(column.codes[rows], out=lane.view(np.uint64), mode="clip")
            else:
                lane[:] = column[rows]
        return self.filled


def in_place(packed: PackedTrees, batch: Batch) -> Lanes | None:
    """Lanes with no copy, for an array of floats stored row by row. Transposing it costs more than one tree does."""
    columns = [column for name in packed.lanes if isinstance(column := batch.columns[name], np.ndarray)]
    if packed.codes or len({(id(_owner(each)), each.dtype, each.strides, each.flags.aligned) for each in columns}) != 1:
        return None
    lowest = min(columns, key=lambda column: column.ctypes.data)
    if lowest.dtype not in (np.float32, np.float64) or not lowest.flags.aligned or lowest.strides[0] <= lowest.itemsize:
        return None
    starts = np.array([(column.ctypes.data - lowest.ctypes.data) // lowest.itemsize for column in columns], np.uint64)
    stride = lowest.strides[0] // lowest.itemsize
    cells = as_strided(
        lowest, (int(starts.max()) + (batch.size - 1) * stride + 1,), (lowest.itemsize,), writeable=False
    )
    return Lanes(cells, np.empty(0, np.uint64), starts[packed.steps.lane], stride)


def _owner(array: np.ndarray) -> np.ndarray:
    return array.base if isinstance(array.base, np.ndarray) else array
