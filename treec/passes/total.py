"""Total nodes: every guard is plain, and every row takes some branch. All other passes work on these."""

from collections.abc import Callable

from treec.ir import Branch, Condition, Guard, Leaf, Node, conditions_in, when_false, when_true

UNANSWERED = Leaf(None)
"""Where a gap or an unknown guard leads. Unlike `return nothing`, it is not one of the model's own leaves."""


def totalize(node: Node, refusal: Callable[[Guard | None], Leaf] = lambda _: UNANSWERED) -> Node:
    """The node with a branch to no answer after each guard that can be unknown, and with an `otherwise`.

    `refusal` makes the leaf for such a guard, or for a gap if it is given `None`.
    """
    if len(node.branches) == 1 and node.otherwise is not None:
        guard = node.branches[0].guard
        if isinstance(guard, Condition) and guard.unknown is None:
            return node
    branches = []
    for branch in node.branches:
        branches.append(Branch(when_true(branch.guard), branch.child, branch.line))
        if any(condition.unknown for condition in conditions_in(branch.guard)):
            # The true rows have left, so those that are not false are the unknown ones.
            branches.append(Branch(when_false(when_false(branch.guard)), refusal(branch.guard), branch.line))
    return Node(tuple(branches), node.otherwise or refusal(None), node.stats, node.otherwise_line)
