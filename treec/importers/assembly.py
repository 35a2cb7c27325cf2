"""The last steps of every importer: arrays to nodes, and trees to a model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from treec.importers.inputs import Input
from treec.ir import (
    ALWAYS,
    Branch,
    Condition,
    Ensemble,
    Guard,
    Label,
    Leaf,
    Model,
    ModelError,
    Node,
    Stats,
    Subtree,
    Tree,
    all_of,
)


class Predictor(NamedTuple):
    """A model without its features."""

    trees: Sequence[Tree]
    ensemble: Ensemble | None = None
    classes: tuple[Label, ...] = ()


def binary_tree(
    left: Sequence[int],
    right: Sequence[int],
    stats: Sequence[Stats | None],
    goes_left: Callable[[int], Guard],
    leaf: Callable[[int], Leaf],
) -> Subtree:
    """The tree whose root is at index 0 and whose leaves have a negative `left`."""
    size = len(left)
    order = [0]
    for index in order:
        if not 0 <= index < size:
            raise ModelError(f"a split leads to node {index}, which does not exist")
        if left[index] >= 0:
            order += left[index], right[index]
            if len(order) > size:
                raise ModelError("the splits form a cycle, or lead to more nodes than there are")
    built: dict[int, Subtree] = {}
    for index in reversed(order):
        if left[index] < 0:
            built[index] = leaf(index)
        else:
            built[index] = Node((Branch(goes_left(index), built[left[index]]),), built[right[index]], stats[index])
    return built[0]


def assemble(inputs: Sequence[Input], predictor: Predictor, target: str | None = None) -> Model:
    """The model. One test above the first tree gives no answer to the rows on which the source raises an error."""
    trees = list(predictor.trees)
    accepted = all_of(_acceptances(inputs))
    if accepted != ALWAYS and trees:
        root = trees[0].root
        trees[0] = trees[0].with_root(Node((Branch(accepted, root),), None, root.stats))
    features = tuple(raw.feature for raw in inputs)
    return Model(features, tuple(trees), predictor.classes, predictor.ensemble, target=target)


def _acceptances(inputs: Iterable[Input]) -> Iterator[Condition]:
    return (Condition(raw.name, ~refused()) for raw in inputs if raw.tested for refused in raw.refusals)
