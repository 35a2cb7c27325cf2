"""Nodes and leaves, and ways to visit them without recursion.

Nodes compare by identity, and several branches may lead to the same one.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from msgspec import Struct

from treec.ir.guards import Condition, Guard, conditions_in
from treec.ir.training import Stats

Label = str | bool | int | float
Result = TypeVar("Result")


class Reason(Struct, frozen=True, gc=False):
    rule: int | None
    """`None` where the row reaches none of the stored leaves."""
    text: str


class Leaf(Struct, frozen=True, eq=False, gc=False):
    value: Label | None
    """A class, a number, or `None` for no answer."""
    scores: tuple[float, ...] | None = None
    """One for each class. Where a class has none, it is certain."""
    stats: Stats | None = None
    line: int | None = None
    reason: Reason | None = None
    """Set only on the copy that `--explain` compiles."""

    @property
    def outcome(self) -> tuple[object, ...]:
        """Leaves with equal outcomes can stand for each other."""
        return self.value, self.scores, self.reason


class Branch(Struct, frozen=True, eq=False, gc=False):
    guard: Guard
    child: "Subtree"
    line: int | None = None


class Node(Struct, frozen=True, eq=False, gc=False):
    """The first branch whose guard is true takes the row. A guard that is unknown ends with no answer."""

    branches: tuple[Branch, ...]
    otherwise: "Subtree | None" = None
    """Takes the rows on which every guard is false. Without it they get no answer."""
    stats: Stats | None = None
    otherwise_line: int | None = None

    @property
    def children(self) -> "list[Subtree]":
        children = [branch.child for branch in self.branches]
        if self.otherwise is not None:
            children.append(self.otherwise)
        return children

    def with_children(self, children: "Sequence[Subtree]") -> "Node":
        branches = tuple([Branch(b.guard, child, b.line) for b, child in zip(self.branches, children, strict=False)])
        return Node(branches, None if self.otherwise is None else children[-1], self.stats, self.otherwise_line)


Subtree = Node | Leaf

NO_ANSWER = Leaf(None)


def bottom_up(root: Subtree) -> list[Subtree]:
    """Every distinct node and leaf, each after all that is below it. Reversed, a tree is in reading order."""
    order: list[Subtree] = []
    seen: set[Subtree] = set()
    stack: list[Subtree | None] = [root]
    entered: list[Subtree] = []
    while stack:
        subtree = stack.pop()
        if subtree is None:
            order.append(entered.pop())
        elif subtree not in seen:
            seen.add(subtree)
            if isinstance(subtree, Leaf):
                order.append(subtree)
            else:
                entered.append(subtree)
                stack.append(None)
                for branch in subtree.branches:  # `children` would build a list, and every pass runs this loop.
                    stack.append(branch.child)
                if subtree.otherwise is not None:
                    stack.append(subtree.otherwise)
    return order


def top_down(root: Subtree) -> list[Subtree]:
    """Every distinct node and leaf, each after all that lead to it."""
    return bottom_up(root)[::-1]


def fold(root: Subtree, on_leaf: Callable[[Leaf], Result], on_node: Callable[[Node, list[Result]], Result]) -> Result:
    """Work upwards, giving `on_node` the results for the node's `children`. A shared subtree is done once."""
    results: dict[Subtree, Result] = {}
    for subtree in bottom_up(root):
        if isinstance(subtree, Leaf):
            results[subtree] = on_leaf(subtree)
        else:
            results[subtree] = on_node(subtree, [results[child] for child in subtree.children])
    return results[root]


def map_leaves(root: Subtree, change: Callable[[Leaf], Subtree]) -> Subtree:
    return fold(root, change, Node.with_children)


def conditions_below(root: Subtree) -> list[Condition]:
    found: list[Condition] = []
    for node in bottom_up(root):
        if isinstance(node, Node):
            for branch in node.branches:
                found += (branch.guard,) if isinstance(branch.guard, Condition) else conditions_in(branch.guard)
    return found


def count_paths(root: Subtree) -> int:
    """The number of leaves once shared subtrees are written out, which can be astronomical."""
    return fold(root, lambda _: 1, lambda _, counts: sum(counts))


def count_uses(order: Iterable[Subtree]) -> Counter[Subtree]:
    """How many branches lead to each node and leaf, given all of a tree's subtrees."""
    return Counter(child for subtree in order if isinstance(subtree, Node) for child in subtree.children)
