"""The plain interpreter that defines a model's answer. Every faster path and every target is tested against it."""

from collections.abc import Mapping, Sequence
from functools import reduce
from math import exp, inf
from operator import add
from typing import NamedTuple

from treec.ir.guards import truth
from treec.ir.model import Ensemble, Link, Model
from treec.ir.nodes import NO_ANSWER, Label, Leaf, Node, Subtree
from treec.ir.values import Value

Row = Mapping[str, Value]
"""Values by feature name, as `Feature.read` gives them."""

LARGEST_EXPONENT = 709.782712893384


class Answer(NamedTuple):
    """All are `None` where the model gives no answer."""

    prediction: Label | None
    probabilities: tuple[float, ...] | None = None
    raw: tuple[float, ...] | None = None
    """An ensemble's scores before the link."""


def route(root: Subtree, row: Row) -> list[Subtree]:
    """The nodes that a row visits, and last its leaf, which is `NO_ANSWER` if no branch takes it."""
    path = [root]
    while isinstance(node := path[-1], Node):
        for branch in node.branches:
            taken = truth(branch.guard, row)
            if taken is not False:
                path.append(branch.child if taken else NO_ANSWER)
                break
        else:
            path.append(node.otherwise or NO_ANSWER)
    return path


def find_leaf(root: Subtree, row: Row) -> Leaf:
    leaf = route(root, row)[-1]
    assert isinstance(leaf, Leaf)
    return leaf


def answer(model: Model, row: Row) -> Answer:
    if model.ensemble is None:
        leaf = find_leaf(model.root, row)
        return Answer(leaf.value, model.scores_of(leaf) if model.classes else None)
    totals = list(model.ensemble.base)
    for tree in model.trees:
        leaf = find_leaf(tree.root, row)
        if leaf.value is None:
            return Answer(None)
        if tree.output is None:
            for output, score in enumerate(model.scores_of(leaf) or ()):
                totals[output] += tree.weight * score
        else:
            totals[tree.output] += tree.weight * float(leaf.value)
    return _combine(model.ensemble, model.classes, tuple(total / model.ensemble.divisor for total in totals))


def _combine(ensemble: Ensemble, classes: Sequence[Label], raw: tuple[float, ...]) -> Answer:
    linked = apply_link(ensemble.link, [ensemble.scale * score for score in raw])
    if not classes:
        return Answer(linked[0], None, raw)
    ranked, probabilities = raw, linked
    if len(raw) < len(classes):
        ranked, probabilities = (0.0, raw[0]), (1.0 - linked[0], linked[0])
    winners = [label for label, score in zip(classes, ranked, strict=True) if score == max(ranked)]
    return Answer(winners[0 if ensemble.ties == "first" else -1], probabilities, raw)


def apply_link(link: Link, scores: Sequence[float]) -> tuple[float, ...]:
    match link:
        case "identity":
            return tuple(scores)
        case "sigmoid":
            return tuple(1.0 / (1.0 + _exp(-score)) for score in scores)
        case "exp":
            return tuple(map(_exp, scores))
        case "signed_square":
            return tuple(score * abs(score) for score in scores)
        case "softmax":
            top = max(scores)
            powers = [exp(score - top) for score in scores]
            total = reduce(add, powers)  # `sum` rounds differently from one Python to the next.
            return tuple(power / total for power in powers)


def _exp(score: float) -> float:
    return inf if score > LARGEST_EXPONENT else exp(score)
