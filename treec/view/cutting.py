"""Choosing how much of a tree to draw, so that it can be read and so that Graphviz lays it out in seconds."""

from bisect import bisect_left
from collections.abc import Container, Sequence

from treec.ir import Node, Subtree, UnsupportedError, top_down

MAX_BOXES = 1000
MAX_LEVELS_SKIPPED = 1200
"""By all edges together. Graphviz adds a hidden node for each, and with 5,000 it takes half a minute."""


def cut(root: Subtree, depth: int | None, path: Container[Subtree], boxes: int) -> tuple[int, list[Node]]:
    """The depth, which is by default the greatest that fits in `boxes`, and the nodes whose children are drawn."""
    levels = _levels(root)
    nodes = [node for node in top_down(root) if isinstance(node, Node)]

    def opened(limit: int, path: Container[Subtree]) -> list[Node]:
        return [node for node in nodes if levels[node] < limit or node in path]

    def deepest(most: int, path: Container[Subtree]) -> int:
        depths = range(max(levels.values()) + 2)
        return bisect_left(depths, True, key=lambda limit: not _fits(opened(limit, path), most)) - 1

    if depth is None:
        depth = min(deepest(boxes, ()), max(deepest(MAX_BOXES, path), 0))
    if not _fits(opened(depth, path), MAX_BOXES):
        fitting = deepest(MAX_BOXES, path)
        advice = f"use a depth of {fitting} or less" if fitting >= 0 else "show the row's path as text"
        raise UnsupportedError(
            f"the picture is past the limit of {MAX_BOXES:,} boxes, or has too many long edges; {advice}"
        )
    return depth, opened(depth, path)


def _levels(root: Subtree) -> dict[Subtree, int]:
    """The fewest questions that lead to each node and leaf."""
    levels, reached = {root: 0}, [root]
    for subtree in reached:
        for child in subtree.children if isinstance(subtree, Node) else ():
            if child not in levels:
                levels[child] = levels[subtree] + 1
                reached.append(child)
    return levels


def _fits(nodes: Sequence[Node], boxes: int) -> bool:
    """Whether some nodes, given parents first, can be drawn with their children."""
    if len(nodes) > boxes:
        return False
    edges = [(node, child) for node in nodes for child in node.children]
    ranks: dict[Subtree, int] = {}
    for node, child in edges:
        ranks[child] = max(ranks.get(child, 0), ranks.setdefault(node, 0) + 1)
    skipped = sum(ranks[child] - ranks[node] - 1 for node, child in edges)
    return len(ranks) <= boxes and len(edges) <= 2 * boxes and skipped <= MAX_LEVELS_SKIPPED
