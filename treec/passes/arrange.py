"""Arrange: choose which side of each test is its `else`, which continues an `elif` chain and so costs no nesting."""

from treec.ir import Branch, Condition, Guard, Node, Subtree, fold, when_false


def arrange(root: Subtree, max_nesting: int) -> Subtree:
    """Turn total nodes into two-way nodes, with missing values in the `else`, where every language sends them free.

    If that nests deeper than `max_nesting`, the deeper side becomes the `else` instead, and nesting is then at most
    log2(leaves) + 1.
    """
    if max_nesting:
        arranged, nesting = _arrange(root, shallowest=False)
        if nesting <= max_nesting:
            return arranged
    return _arrange(root, shallowest=True)[0]


def _arrange(root: Subtree, shallowest: bool) -> tuple[Subtree, int]:
    def on_node(node: Node, children: list[tuple[Subtree, int]]) -> tuple[Subtree, int]:
        no, no_nesting = children.pop()
        for branch in reversed(node.branches):
            guard, (yes, yes_nesting) = branch.guard, children.pop()
            if shallowest and yes_nesting != no_nesting:
                swap = yes_nesting > no_nesting
            else:
                swap = len(node.branches) == 1 and _lets_missing_in(guard)
            if swap:
                guard, yes, no, yes_nesting, no_nesting = when_false(guard), no, yes, no_nesting, yes_nesting
            no, no_nesting = Node((Branch(guard, yes),), no, node.stats), max(yes_nesting + 1, no_nesting)
        return no, no_nesting

    return fold(root, lambda leaf: (leaf, 0), on_node)


def _lets_missing_in(guard: Guard) -> bool:
    return isinstance(guard, Condition) and guard.values.missing and guard.values.has_present
