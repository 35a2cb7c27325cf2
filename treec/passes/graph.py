"""The decision graph: two-way tests on one feature each, in which equal subgraphs are one node."""

from collections.abc import Callable

from treec.ir import And, Branch, Condition, Guard, Leaf, Node, Not, Subtree, fold
from treec.passes.total import UNANSWERED, totalize

MakeFork = Callable[[Guard, Subtree, Subtree], Subtree]


def fork(guard: Guard, yes: Subtree, no: Subtree) -> Node:
    return Node((Branch(guard, yes),), no)


def sides(node: Node) -> tuple[Guard, Subtree, Subtree]:
    """The guard of a two-way node, and where its true and its false rows go."""
    assert node.otherwise is not None
    return node.branches[0].guard, node.branches[0].child, node.otherwise


class Interner:
    """Makes leaves and two-way nodes, giving the same object for equal ones."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], Subtree] = {}

    def leaf(self, leaf: Leaf) -> Subtree:
        return self._known.setdefault(leaf.outcome, leaf)

    def fork(self, guard: Guard, yes: Subtree, no: Subtree) -> Subtree:
        return yes if yes is no else self._known.setdefault((guard, yes, no), fork(guard, yes, no))


def rebuild_with_forks(root: Subtree, make_leaf: Callable[[Leaf], Subtree], make_fork: MakeFork) -> Subtree:
    """Rebuild a tree from the leaves up, with each node as a chain of two-way nodes on plain guards."""

    def on_node(node: Node, children: list[Subtree]) -> Subtree:
        total = totalize(node.with_children(children))
        *taken, rest = [make_leaf(UNANSWERED) if child is UNANSWERED else child for child in total.children]
        for branch, child in zip(reversed(total.branches), reversed(taken), strict=True):
            rest = make_fork(branch.guard, child, rest)
        return rest

    return fold(root, make_leaf, on_node)


def lower_guards(root: Subtree, make_leaf: Callable[[Leaf], Subtree], make_fork: MakeFork) -> Subtree:
    """Rebuild a tree so that every guard is one plain condition. The size stays linear, as children are shared."""

    def lower(guard: Guard, yes: Subtree, no: Subtree) -> Subtree:
        if isinstance(guard, Condition):
            return make_fork(guard, yes, no)
        assert not isinstance(guard, Not)
        rest = yes if isinstance(guard, And) else no
        for part in reversed(guard.parts):
            rest = lower(part, rest, no) if isinstance(guard, And) else lower(part, yes, rest)
        return rest

    return rebuild_with_forks(root, make_leaf, lower)


def decision_graph(root: Subtree) -> Subtree:
    """Every node has one branch, on a plain `Condition`, and an `otherwise`. Leaves with one outcome are one leaf."""
    interner = Interner()
    return lower_guards(root, interner.leaf, interner.fork)


def share(root: Subtree) -> Subtree:
    """Like `decision_graph`, but compound guards stay whole."""
    interner = Interner()
    return rebuild_with_forks(root, interner.leaf, interner.fork)
