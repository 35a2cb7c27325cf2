"""A model's trees as merged graphs, in which each answer and each repeated subtree is one node."""

from treec.ir import Leaf, Model, Node, Stats, Subtree, Tree, bottom_up, fold, map_leaves
from treec.passes.graph import share
from treec.passes.merge import merge
from treec.passes.simplify import simplify
from treec.view.support import pooled


def merged_tree(model: Model, tree: Tree) -> Tree:
    """Each leaf has the statistics of all that it stands for."""

    def bare(leaf: Leaf) -> Leaf:
        return Leaf(leaf.value, leaf.scores if model.ensemble else None)

    groups: dict[object, list[Stats | None]] = {}
    for leaf in bottom_up(tree.root):
        if isinstance(leaf, Leaf):
            groups.setdefault(bare(leaf).outcome, []).append(leaf.stats)

    def with_stats(leaf: Leaf) -> Subtree:
        return Leaf(leaf.value, leaf.scores, pooled(groups.get(leaf.outcome, [])))

    graph = fold(merge(simplify(share(map_leaves(tree.root, bare)))), with_stats, Node.with_children)
    if isinstance(graph, Node):
        graph = Node(graph.branches, graph.otherwise, pooled([tree.root.stats]))
    return tree.with_root(graph)
