"""Simplify: drop the tests that the path decides, and join branches with one outcome."""

from collections.abc import Callable

from treec.ir import (
    ALWAYS,
    NEVER,
    Branch,
    Categories,
    Condition,
    Guard,
    Leaf,
    Node,
    Subtree,
    any_of,
    bottom_up,
    when_false,
)
from treec.ir.boxes import Box, hull, narrow, restrict
from treec.passes.total import totalize


def simplify(root: Subtree, change_leaf: Callable[[Leaf], Leaf] = lambda leaf: leaf) -> Subtree:
    """An equal tree of total nodes. `change_leaf` first strips each leaf down to the output that is wanted."""
    if isinstance(root, Leaf):
        return change_leaf(root)
    boxes: dict[Node, Box] = {root: {}}
    reached = [
        (node, *_live_branches(node, boxes))
        for node in reversed(bottom_up(root))
        if isinstance(node, Node) and node in boxes
    ]
    done: dict[Node, Subtree] = {}

    def result(child: Subtree) -> Subtree:
        return change_leaf(child) if isinstance(child, Leaf) else done[child]

    for node, arms, otherwise in reversed(reached):
        branches, fallback = [Branch(guard, result(child)) for guard, child in arms], result(otherwise)
        if len(branches) > 1:
            branches = _join_categories(branches, fallback) or _join_neighbours(branches)
        while branches and _identity(branches[-1].child) == _identity(fallback):
            branches.pop()
        done[node] = Node(tuple(branches), fallback, node.stats) if branches else fallback
    return done[root]


def _live_branches(node: Node, boxes: dict[Node, Box]) -> tuple[list[tuple[Guard, Subtree]], Subtree]:
    """The branches that a row in the node's box can take, and the one that takes the rest. Hands boxes down."""
    box = boxes.pop(node)
    total = totalize(node)
    arms, otherwise = [], total.children[-1]
    for branch in total.branches:
        guard = restrict(branch.guard, box)
        if guard == ALWAYS:
            otherwise = branch.child
            break
        if guard != NEVER:
            arms.append((guard, branch.child))
            if isinstance(branch.child, Node):
                inner = dict(box)
                narrow(inner, guard)
                _hand_down(boxes, branch.child, inner)
            narrow(box, when_false(guard))
    if isinstance(otherwise, Node):
        _hand_down(boxes, otherwise, box)
    return arms, otherwise


def _hand_down(boxes: dict[Node, Box], child: Node, box: Box) -> None:
    boxes[child] = hull(boxes[child], box) if child in boxes else box


def _identity(subtree: Subtree) -> object:
    return subtree.outcome if isinstance(subtree, Leaf) else subtree


def _join_categories(branches: list[Branch], otherwise: Subtree) -> list[Branch]:
    """For a multiway split on categories, one branch for each outcome; for any other node, no branches."""
    first = branches[0].guard
    if not (isinstance(first, Condition) and isinstance(first.values, Categories)):
        return []
    joined: dict[object, Branch] = {}
    untaken = ~Categories.of(())
    for branch in branches:
        if not (isinstance(branch.guard, Condition) and branch.guard.feature == first.feature):
            return []
        guard: Guard = Condition(first.feature, branch.guard.values & untaken)
        untaken -= branch.guard.values
        if earlier := joined.get(_identity(branch.child)):
            guard = any_of([earlier.guard, guard])
        joined[_identity(branch.child)] = Branch(guard, branch.child)
    return sorted(joined.values(), key=lambda branch: _identity(branch.child) == _identity(otherwise))


def _join_neighbours(branches: list[Branch]) -> list[Branch]:
    """Join neighbours that test one feature. Joining others takes an `or`, which is the merge pass's job."""
    joined = branches[:1]
    for branch in branches[1:]:
        last = joined[-1]
        if (
            isinstance(last.guard, Condition)
            and isinstance(branch.guard, Condition)
            and last.guard.feature == branch.guard.feature
            and _identity(last.child) == _identity(branch.child)
        ):
            joined[-1] = Branch(any_of([last.guard, branch.guard]), last.child)
        else:
            joined.append(branch)
    return joined
