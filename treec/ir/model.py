"""A model: features, classes, trees and how the trees combine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from msgspec import Struct

from treec.ir.features import Feature
from treec.ir.guards import Condition
from treec.ir.nodes import Label, Leaf, Subtree, conditions_below
from treec.ir.training import Training
from treec.ir.values import Categories

Link = Literal["identity", "sigmoid", "softmax", "exp", "signed_square"]


class Tree:
    """One tree. In an ensemble, `weight` times its leaf's number is added to the raw score numbered `output`.

    If `output` is `None`, the leaves are classes, and `weight` times each class's score is added to its raw score.
    `root` may be a function, so that a learner can keep a large tree in arrays until its nodes are needed.
    """

    def __init__(self, root: Subtree | Callable[[], Subtree], weight: float = 1.0, output: int | None = 0) -> None:
        self._root, self.weight, self.output = root, weight, output

    @cached_property
    def root(self) -> Subtree:
        return self._root() if callable(self._root) else self._root

    def with_root(self, root: Subtree) -> "Tree":
        return Tree(root, self.weight, self.output)


class Ensemble(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How trees combine: `raw = (base + tree + tree + ...) / divisor`, and then `link(scale * raw)`.

    Without classes there is one raw score, and the link gives the prediction. With one raw score for each class, the
    link gives the probabilities and the highest raw score the label. With one raw score for two classes, the link is
    the sigmoid and gives the second class's probability; that class wins above 0.
    """

    base: tuple[float, ...]
    divisor: float = 1.0
    link: Link = "identity"
    scale: float = 1.0
    ties: Literal["first", "last"] = "first"


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    features: tuple[Feature, ...]
    trees: tuple[Tree, ...]
    classes: tuple[Label, ...] = ()
    """Sorted. Empty if the model predicts a number."""
    ensemble: Ensemble | None = None
    """`None` for a single tree, whose leaves are the answers."""
    name: str = "model"
    target: str | None = None
    """The name of what is predicted."""
    description: str = ""
    training: Training | None = None
    input_lines: Mapping[str, int] = field(default_factory=dict)
    """Where a hand-written tree declares each input."""

    @property
    def root(self) -> Subtree:
        """The root of a single tree."""
        assert self.ensemble is None
        return self.trees[0].root

    @cached_property
    def inputs(self) -> tuple[Feature, ...]:
        """The features that some guard tests. Wherever inputs go by name, only these are needed."""
        tested = {condition.feature for condition in self.conditions}
        return tuple(feature for feature in self.features if feature.name in tested)

    @cached_property
    def conditions(self) -> list[Condition]:
        """Every condition of every tree."""
        return [condition for tree in self.trees for condition in conditions_below(tree.root)]

    @cached_property
    def known_categories(self) -> dict[str, frozenset[str | int]]:
        """For each input that is a category or a code, its levels and whatever else its conditions list."""
        known = {feature.name: set(feature.levels) for feature in self.inputs if feature.kind in ("category", "code")}
        for condition in self.conditions if known else ():
            if isinstance(condition.values, Categories):
                known[condition.feature] |= condition.values.listed
        return {name: frozenset(listed) for name, listed in known.items()}

    def scores_of(self, leaf: Leaf) -> tuple[float, ...] | None:
        """A score for each class, or `None` if the leaf gives no answer."""
        if leaf.value is None:
            return None
        return leaf.scores or tuple([float(label == leaf.value) for label in self.classes])
