"""`TreeModel`: https://dmg.org/pmml/v4-4-1/TreeModel.html"""

from collections.abc import Callable, Iterable

from treec.importers.pmml.document import Element
from treec.importers.pmml.predicates import PREDICATES, Predicate
from treec.ir import ALWAYS, NEVER, NO_ANSWER, Branch, Guard, Leaf, Node, Stats, Subtree, any_of, when_false

NODE_PARTS = frozenset({*PREDICATES, "Node", "ScoreDistribution"})
STRATEGIES = ("none", "lastPrediction", "nullPrediction", "defaultChild")
BLENDING_STRATEGIES = ("weightedConfidence", "aggregateNodes")
"""These blend several leaves, so they are supported only where no predicate can be unknown."""


def read_tree(
    model: Element, predicate_of: Callable[[Element], Predicate], leaf_of: Callable[[Element], Leaf], nothing: Leaf
) -> Subtree:
    """`nothing` is the answer where the tree gives none."""
    strategy = model.choice("missingValueStrategy", STRATEGIES + BLENDING_STRATEGIES, "none")
    no_true_child = model.choice("noTrueChildStrategy", ("returnNullPrediction", "returnLastPrediction", ""), "")
    root = model.one(("Node",), "<Node>")
    order = [root]
    for node in order:
        node.allow(NODE_PARTS)
        order += node.all("Node")
    built: dict[Element, Subtree] = {}
    for node in reversed(order):
        own, children = leaf_of(node), node.all("Node")
        if not children:
            built[node] = own
            continue
        on_unknown: Subtree = own if strategy == "lastPrediction" else nothing
        if strategy == "defaultChild" and (name := node.get("defaultChild")) is not None:
            if not (named := [child for child in children if child.get("id") == name]):
                raise node.invalid(f"has no child with the id {name!r}, which is its defaultChild")
            on_unknown = built[named[0]]
        choices: list[tuple[Guard, Subtree]] = []
        for child in children:
            predicate = predicate_of(child)
            if strategy in BLENDING_STRATEGIES and predicate.unknown != NEVER:
                raise model.unsupported(f'with missingValueStrategy="{strategy}", on inputs that may be missing,')
            choices.append((predicate.true, built.pop(child)))
            if strategy != "none":
                choices.append((predicate.unknown, on_unknown))
        built[node] = first_of(choices, own if no_true_child == "returnLastPrediction" else nothing, own.stats)
    return first_of([(predicate_of(root).true, built[root])], nothing, built[root].stats)


def first_of(choices: Iterable[tuple[Guard, Subtree]], otherwise: Subtree, stats: Stats | None = None) -> Subtree:
    """The node that takes the first true choice, without the choices that cannot matter."""
    kept: list[tuple[Guard, Subtree]] = []
    seen = {NEVER}
    for guard, child in choices:
        if guard in seen:
            continue
        seen.add(guard)
        if kept and kept[-1][1] is child:
            guard = any_of([kept.pop()[0], guard])
        kept.append((guard, child))
        if guard == ALWAYS:
            break
    if kept and _cover_everything([guard for guard, _ in kept]):
        otherwise = kept.pop()[1]
    while kept and kept[-1][1] is otherwise:
        kept.pop()
    if not kept:
        return otherwise
    branches = tuple(Branch(guard, child) for guard, child in kept)
    return Node(branches, None if otherwise is NO_ANSWER else otherwise, stats)


def _cover_everything(guards: list[Guard]) -> bool:
    """Whether that is plain to see."""
    return any_of(guards) == ALWAYS or (len(guards) == 2 and when_false(guards[0]) == guards[1])
