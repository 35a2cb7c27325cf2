"""Changing every condition of a guard or a tree."""

from collections.abc import Callable, Iterator

from treec.ir import Branch, Condition, Guard, Node, Not, Subtree, bottom_up, conditions_in, fold


def change_guard(guard: Guard, change: Callable[[Condition], Guard]) -> Guard:
    if isinstance(guard, Condition):
        return change(guard)
    if isinstance(guard, Not):
        return Not(change_guard(guard.part, change))
    return type(guard)(tuple(change_guard(part, change) for part in guard.parts))


def change_tree(root: Subtree, change: Callable[[Condition], Guard]) -> Subtree:
    def on_node(node: Node, children: list[Subtree]) -> Subtree:
        branches = tuple(Branch(change_guard(b.guard, change), b.child, b.line) for b in node.branches)
        return Node(branches, node.otherwise, node.stats, node.otherwise_line).with_children(children)

    return fold(root, lambda leaf: leaf, on_node)


def conditions_of(root: Subtree) -> Iterator[Condition]:
    for node in bottom_up(root):
        if isinstance(node, Node):
            for branch in node.branches:
                yield from conditions_in(branch.guard)
