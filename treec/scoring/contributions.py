"""Path contributions (Saabas): each step down a tree moves its expected score, and the split's feature earns the move.

With the roots' expected scores and the base, a row's contributions add up to its raw score.
"""

import numpy as np

from treec.ir import Leaf, Model, Node, Subtree, Tree, count_paths, fold
from treec.ir.boxes import too_many_rules
from treec.ir.limits import MAX_RULES
from treec.scoring.importance import child_shares, credited
from treec.scoring.scorer import LeafFinder
from treec.tables.batches import Batch


class Contributions:
    def __init__(self, model: Model) -> None:
        assert model.ensemble is not None
        self.model, self.ensemble = model, model.ensemble
        position = {feature.name: at for at, feature in enumerate(model.inputs)}
        self.trees = [_Steps(model, tree, position) for tree in model.trees]
        self.finder = LeafFinder([steps.numbered for steps in self.trees])

    def of(self, batch: Batch, outputs: np.ndarray) -> np.ndarray:
        """What each of the model's inputs adds, on each row, to the raw score that `outputs` picks for that row."""
        earned = np.zeros((batch.size, len(self.model.inputs)))
        if not self.model.inputs:
            return earned
        leaves, found = self.finder.find(batch)
        step_of = np.array([leaf.value or 0 for leaf in leaves], np.intp)
        for tree, steps, reached in zip(self.model.trees, self.trees, found, strict=True):
            rows = np.arange(batch.size) if tree.output is None else np.flatnonzero(outputs == tree.output)
            at = step_of[reached[rows]]
            while len(rows := rows[at > 0]):
                at = at[at > 0]
                earned[rows, steps.feature[at]] += steps.move[at, outputs[rows] if tree.output is None else 0]
                at = steps.parent[at]
        return earned / self.ensemble.divisor


class _Steps:
    """A tree written out, with its nodes numbered from 0 at the root. The arrays describe the step into each."""

    def __init__(self, model: Model, tree: Tree, position: dict[str, int]) -> None:
        if count_paths(tree.root) > MAX_RULES:
            raise too_many_rules()
        subtrees, parents, features, first_child = [tree.root], [0], [0], {}
        for at, subtree in enumerate(subtrees):
            if isinstance(subtree, Node):
                first_child[at] = len(subtrees)
                guards = [branch.guard for branch in (*subtree.branches, subtree.branches[-1])]
                for child, guard in zip(subtree.children, guards, strict=False):
                    subtrees.append(child)
                    parents.append(at)
                    features.append(next((position[name] for name in credited(subtree, guard)), 0))
        by_subtree = _expected_scores(model, tree)
        expected = np.array([by_subtree[subtree] for subtree in subtrees])
        self.parent, self.feature = np.array(parents), np.array(features)
        self.move = tree.weight * np.nan_to_num(expected - expected[self.parent])
        built: list[Subtree] = [Leaf(float(at)) for at in range(len(subtrees))]
        for at, start in reversed(first_child.items()):
            node = subtrees[at]
            assert isinstance(node, Node)
            built[at] = node.with_children(built[start : start + len(node.children)])
        self.numbered = built[0]
        """The tree with each leaf's number as its value."""


def _expected_scores(model: Model, tree: Tree) -> dict[Subtree, list[float]]:
    """The mean score under each node, over the leaves that answer. NaN if none does."""
    width = len(model.classes) if tree.output is None else 1
    expected: dict[Subtree, list[float]] = {}

    def on_leaf(leaf: Leaf) -> bool:
        if leaf.value is None:
            expected[leaf] = [np.nan] * width
        else:
            expected[leaf] = list(model.scores_of(leaf) or ()) if tree.output is None else [float(leaf.value)]
        return leaf.value is not None

    def on_node(node: Node, answers: list[bool]) -> bool:
        children = zip(node.children, child_shares(node), answers, strict=True)
        parts = [(expected[child], share) for child, share, answered in children if answered]
        total = sum(share for _, share in parts) or np.nan
        expected[node] = [sum(scores[at] * share for scores, share in parts) / total for at in range(width)]
        return total == total

    fold(tree.root, on_leaf, on_node)
    return expected
