"""Keeping what is learned within what a model file holds. Writing a model takes far longer than growing it."""

from collections.abc import Callable
from math import ceil

from treec.ir import UnsupportedError
from treec.ir.limits import MAX_FILE_BYTES, MAX_NODES
from treec.learners.options import Options
from treec.notices import notice

NODE_BYTES, BYTES_PER_CLASS = 150, 8
"""About the least that a learned node takes in the file."""
SHARE_TO_FILL = 0.6
"""Leaves room for long names and lists of categories."""


def check_size(nodes: int, classes: int, options: Options) -> None:
    if nodes > (most := _most_nodes(classes)):
        message = f"the model has {nodes:,} nodes, and a model file holds at most {most:,} of them; raise min_leaf"
        if options.for_a_file:
            raise UnsupportedError(message)
        notice(f"{message} if it is to be saved")


def min_leaf_that_fits(rows: int, classes: int, trees: int, nodes_with: Callable[[int], int]) -> int:
    """`nodes_with` grows a trial tree with some `min_leaf`, and counts its nodes."""
    room, min_leaf = max(SHARE_TO_FILL * _most_nodes(classes) / trees, 1), 1
    while 2 * rows > room and (nodes := nodes_with(min_leaf)) > room:
        min_leaf = ceil(min_leaf * nodes / room)
    if min_leaf > 1:
        notice(f"using min_leaf={min_leaf}, as {trees:,} full trees would be too large for a model file")
    return min_leaf


def _most_nodes(classes: int) -> int:
    return min(MAX_NODES, MAX_FILE_BYTES // (NODE_BYTES + BYTES_PER_CLASS * classes))
