"""A tree as the steps of an if/elif/else text, which a target only has to spell."""

from collections.abc import Container, Iterator
from typing import Literal

from treec.ir import Guard, Leaf, Node, Subtree, bottom_up, conditions_in, count_paths
from treec.ir.boxes import too_many_rules
from treec.ir.limits import MAX_RULES
from treec.ir.nodes import count_uses

Step = (
    tuple[Literal["if", "elif"], int, Guard]
    | tuple[Literal["else", "end"], int, None]
    | tuple[Literal["leaf"], int, Leaf]
    | tuple[Literal["part"], int, Node]
)
"""What to write, how deeply it is nested, and its subject. Every `if` has an `end` and, in a total tree, an `else`."""

PART_OVERHEAD = 3
"""What naming a part costs, in conditions and leaves."""


def outline(root: Subtree, parts: Container[Node] = ()) -> Iterator[Step]:
    """The steps of a tree. A node in `parts` is only referred to; any other shared node is written each time."""
    stack: list[Step | tuple[Literal["subtree"], int, Subtree]] = [("subtree", 0, root)]
    while stack:
        step = stack.pop()
        if step[0] != "subtree":
            yield step
            continue
        _, depth, subtree = step
        if isinstance(subtree, Leaf):
            yield "leaf", depth, subtree
        elif subtree in parts and subtree is not root:
            yield "part", depth, subtree
        else:
            branches, otherwise = list(subtree.branches), subtree.otherwise
            while isinstance(otherwise, Node) and otherwise not in parts:
                branches += otherwise.branches
                otherwise = otherwise.otherwise
            stack.append(("end", depth, None))
            if otherwise is not None:
                stack += (("subtree", depth + 1, otherwise), ("else", depth, None))
            for branch in reversed(branches):
                stack += (("subtree", depth + 1, branch.child), ("elif", depth, branch.guard))
            stack.pop()
            yield "if", depth, branches[0].guard


def expect_writable(root: Subtree) -> None:
    """For a target with no functions, which must write a shared node out for each path to it."""
    if (paths := count_paths(root)) > MAX_RULES and paths > len(bottom_up(root)):
        raise too_many_rules()


def shared_parts(root: Subtree) -> list[Node]:
    """The shared nodes that are shorter as a function of their own than written out, each after those it uses."""
    order = [subtree for subtree in bottom_up(root) if isinstance(subtree, Node)]
    uses = count_uses(order)
    if all(uses[node] <= 1 for node in order):
        return []
    parts = []
    sizes: dict[Subtree, int] = {}
    for node in order:
        size = sum(1 for branch in node.branches for _ in conditions_in(branch.guard))
        size += sum(sizes.get(child, 1) for child in node.children)
        if (uses[node] - 1) * size > uses[node] + PART_OVERHEAD:
            parts.append(node)
        else:
            sizes[node] = size
    return parts
