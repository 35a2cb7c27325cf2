"""A model and the output that is asked of it: all that a target needs to know."""

from dataclasses import dataclass
from functools import cached_property

from treec.emit.header import describe
from treec.ir import Leaf, Model, OptionError, Tree, map_leaves
from treec.ir.outputs import REASON_COLUMNS, Column, answer_columns
from treec.passes.arrange import arrange
from treec.passes.flatten import flatten
from treec.passes.graph import share
from treec.passes.merge import merge
from treec.passes.rules import explained
from treec.passes.simplify import simplify

STYLES = ("nested", "rules")
READABLE_NESTING = 12


@dataclass(frozen=True)
class Program:
    model: Model
    target: str
    style: str | None = None
    """`None` leaves the shape to the target."""
    merge: bool = False
    proba: bool = False
    raw: bool = False
    explain: bool = False

    def __post_init__(self) -> None:
        if self.style is not None and self.style not in STYLES:
            raise OptionError(f"style must be {' or '.join(STYLES)}, not {self.style!r}")
        if self.proba and not self.model.classes:
            raise OptionError("proba needs a model with classes, and this one predicts a number")
        if self.raw and self.model.ensemble is None:
            raise OptionError("raw needs an ensemble, and this model is a single tree")
        if self.raw and self.proba:
            raise OptionError("choose one of raw and proba")
        if self.explain and self.model.ensemble is not None:
            raise OptionError("explain compiles for a single tree only; for an ensemble, use predict --explain")

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """What the code gives for each row."""
        prediction, probabilities, raw = answer_columns(self.model)
        if self.raw:
            return raw
        return prediction, *(probabilities if self.proba else ()), *(REASON_COLUMNS if self.explain else ())

    def cells(self, leaf: Leaf) -> tuple[object, ...]:
        """A single tree's value in each of the `columns` at one of its leaves."""
        scores = (self.model.scores_of(leaf) or (None,) * len(self.model.classes)) if self.proba else ()
        return leaf.value, *scores, *((leaf.reason.rule, leaf.reason.text) if leaf.reason else ())

    @property
    def header(self) -> list[str]:
        """Printable lines for a comment at the top: what goes in, what comes out, and which model this is."""
        return describe(self.model, self.target, [column.name for column in self.columns], self.raw)

    def trees(self, max_nesting: int = READABLE_NESTING) -> list[Tree]:
        """The trees in the style asked for: total, with plain guards, and with only what the output needs on a leaf.

        An ensemble's weights are multiplied into the leaves: its `value` is what to add to the tree's `output` or,
        where that is `None`, its `scores` are what to add to each. See `arrange` for `max_nesting`.
        """
        return [self.shaped(self.simplified(tree), max_nesting) for tree in self.model.trees]

    def simplified(self, tree: Tree) -> Tree:
        """One of the model's trees as in `trees`, but in no style yet."""

        def strip(leaf: Leaf) -> Leaf:
            if leaf.value is None or self.model.ensemble is None:
                return Leaf(
                    leaf.value, self.model.scores_of(leaf) if self.proba else None, leaf.stats, None, leaf.reason
                )
            if tree.output is not None:
                return Leaf(tree.weight * float(leaf.value), None, leaf.stats)
            return Leaf(leaf.value, tuple([tree.weight * s for s in self.model.scores_of(leaf) or ()]), leaf.stats)

        root = explained(self.model) if self.explain else tree.root
        if self.merge and self.style != "rules":
            # Share first: simplifying equal subtrees along different paths could make them differ.
            return Tree(merge(simplify(share(map_leaves(root, strip)))), 1.0, tree.output)
        return Tree(simplify(root, strip), 1.0, tree.output)

    def shaped(self, simplified: Tree, max_nesting: int = READABLE_NESTING) -> Tree:
        root = simplified.root
        return simplified.with_root(flatten(root, self.merge) if self.style == "rules" else arrange(root, max_nesting))
