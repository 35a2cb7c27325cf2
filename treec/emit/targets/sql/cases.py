"""A tree as a CASE expression, nested no deeper than the engine allows."""

from collections.abc import Callable, Sequence

from treec.emit.outline import outline
from treec.emit.targets.sql.layout import BREAK, case
from treec.ir import Branch, Guard, Label, Leaf, Node, Subtree, all_of, bottom_up, fold


def write_case(
    root: Subtree, spell: Callable[[Guard], str], literal: Callable[[object], str], refusals: Sequence[str] = ()
) -> str:
    """A row for which one of the `refusals` is true gets NULL before the tree is asked."""
    if isinstance(root, Leaf):
        return unless(refusals, literal(root.value))
    pieces: list[str] = []
    for step, depth, subject in outline(root):
        margin = BREAK + "  " * depth
        if isinstance(subject, Leaf):
            pieces.append(literal(subject.value))
        elif subject is None:
            pieces.append(f"{margin}  ELSE " if step == "else" else f"{margin}END")
        else:
            assert not isinstance(subject, Node)
            pieces.append(f"{'CASE' if step == 'if' else ''}{margin}  WHEN {spell(subject)} THEN ")
    first_arms = "".join(f"{BREAK}  WHEN {refusal} THEN NULL" for refusal in refusals)
    return "CASE" + first_arms + "".join(pieces).removeprefix("CASE")


def unless(refusals: Sequence[str], expression: str) -> str:
    is_open = refusals and expression != "NULL"
    return case([(refusal, "NULL") for refusal in refusals], expression) if is_open else expression


def project(root: Subtree, value: Callable[[Leaf], Label | None]) -> Subtree:
    """The tree of one value from each leaf, without the tests that do not change it.

    Some engines refuse a CASE whose every result is NULL, or take it for text.
    """

    def on_node(node: Node, children: list[Subtree]) -> Subtree:
        first = children[0]
        is_constant = isinstance(first, Leaf) and all(isinstance(c, Leaf) and c.value == first.value for c in children)
        return first if is_constant else node.with_children(children)

    return fold(root, lambda leaf: Leaf(value(leaf)), on_node)


def limit_nesting(root: Subtree, most: int) -> Subtree:
    """An equal tree in which a branch that nests too deeply is spread over arms: `a AND b` first, and then `a`."""
    nesting: dict[Subtree | None, int] = {}
    for node in bottom_up(root):
        if isinstance(node, Node):
            deepest = max(nesting.get(branch.child, 0) for branch in node.branches)
            nesting[node] = max(deepest + 1, nesting.get(node.otherwise, 0))
    if nesting.get(root, 0) <= most:
        return root
    branches: list[Branch] = []
    pending: list[tuple[list[Guard], Subtree]] = [([], root)]
    while pending:
        path, subtree = pending.pop()
        if isinstance(subtree, Leaf) or nesting[subtree] < most:
            branches.append(Branch(all_of(path), subtree))
        else:
            pending.append((path, subtree.children[-1]))
            pending += [([*path, branch.guard], branch.child) for branch in reversed(subtree.branches)]
    return Node(tuple(branches[:-1]), branches[-1].child)
