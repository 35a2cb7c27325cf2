"""A tree as a merged graph, in which each answer and each repeated subtree is one node."""

from collections.abc import Mapping
from itertools import pairwise
from math import isclose
from typing import NamedTuple

from treec.audit.findings import sample_row
from treec.ir import Leaf, Model, Node, Stats, Subtree, Tree, bottom_up, count_paths, fold, map_leaves, route
from treec.ir.boxes import chains
from treec.passes.graph import share
from treec.passes.merge import merge
from treec.passes.rules import trace_rules
from treec.passes.simplify import simplify
from treec.view.support import pooled

Flows = Mapping[tuple[Subtree, Subtree], float]
"""The rows that go from a node to a child."""


class Merged(NamedTuple):
    tree: Tree
    """Each node has the statistics of all that it stands for, where those can be known."""
    flows: Flows


def merged(model: Model, tree: Tree) -> Merged:
    def bare(leaf: Leaf) -> Leaf:
        return Leaf(leaf.value, leaf.scores if model.ensemble else None)

    graph = merge(simplify(share(map_leaves(tree.root, bare))))
    leaves = [leaf for leaf in bottom_up(tree.root) if isinstance(leaf, Leaf)]
    alike: dict[object, list[Stats | None]] = {}
    for leaf in leaves:
        alike.setdefault(bare(leaf).outcome, []).append(leaf.stats)
    is_complete = _holds_every_row(tree.root, leaves)
    passing = _passing(model, tree.root, graph) if is_complete else {}
    flows: dict[tuple[Subtree, Subtree], float] = {}

    def on_leaf(leaf: Leaf) -> Subtree:
        # Rows that no branch takes get no answer too, and no leaf counted those.
        is_known = is_complete or leaf.value is not None
        return Leaf(leaf.value, leaf.scores, pooled(alike.get(leaf.outcome, [])) if is_known else None)

    def on_node(node: Node, children: list[Subtree]) -> Subtree:
        arms = [passing.get((node, child), []) for child in node.children]
        stats = pooled([tree.root.stats] if node is graph else [each for arm in arms for each in arm])
        built = Node(node.branches, node.otherwise, stats).with_children(children)
        for child, arm in zip(children, arms, strict=True) if passing else ():
            flows[built, child] = sum(each.weight for each in arm)
        return built

    return Merged(tree.with_root(fold(graph, on_leaf, on_node)), flows)


def _holds_every_row(root: Subtree, leaves: list[Leaf]) -> bool:
    """Whether each row was counted at a leaf to which one path leads."""
    total = pooled([leaf.stats for leaf in leaves if leaf.stats])
    is_complete = total and root.stats and isclose(total.weight, root.stats.weight, rel_tol=1e-4)
    return bool(is_complete) and count_paths(root) == len(leaves)


def _passing(model: Model, root: Subtree, graph: Subtree) -> dict[tuple[Subtree, Subtree], list[Stats]]:
    """For each edge of the graph, the statistics of the leaves whose rows take it. Nothing, if that is not known.

    Merging only drops and joins tests, so all the rows of one leaf take one path, and any one of them shows it.
    """
    passing: dict[tuple[Subtree, Subtree], list[Stats]] = {}
    for rule in trace_rules(root):
        if rule.leaf.stats and rule.leaf.stats.weight:
            box = next(chains(rule.guard), None) if rule.stands_alone else None
            if box is None:
                return {}
            for edge in pairwise(route(graph, sample_row(model.inputs, box))):
                passing.setdefault(edge, []).append(rule.leaf.stats)
    return passing
