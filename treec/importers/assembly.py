"""The last step of every importer: trees and inputs to a model."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from treec.importers.inputs import Input
from treec.ir import (
    ALWAYS,
    NO_ANSWER,
    Branch,
    Condition,
    Ensemble,
    Feature,
    Label,
    Model,
    Node,
    Tree,
    ValueSet,
    all_of,
)


class Predictor(NamedTuple):
    """A model without its features."""

    trees: Sequence[Tree]
    ensemble: Ensemble | None = None
    classes: tuple[Label, ...] = ()


def assemble(inputs: Sequence[Input], predictor: Predictor, target: str | None = None) -> Model:
    """The model. One test above the first tree gives no answer to the rows on which the source raises an error."""
    trees = list(predictor.trees)
    accepted = [_accepted(raw) for raw in inputs]
    guard = all_of(Condition(raw.name, values) for raw, values in zip(inputs, accepted, strict=True) if ~values)
    if guard != ALWAYS and trees:
        root = trees[0].root
        trees[0] = trees[0].with_root(Node((Branch(guard, root),), NO_ANSWER, root.stats))
    features = tuple(map(_declare, inputs, accepted))
    return Model(features, tuple(trees), predictor.classes, predictor.ensemble, target=target)


def _accepted(raw: Input) -> ValueSet:
    values = raw.feature.all_values
    for refused in raw.refusals if raw.tested else ():
        values -= refused()
    return values


def _declare(raw: Input, accepted: ValueSet) -> Feature:
    """Say of the feature what the test above the first tree enforces, so that it is not taken for a gap."""
    feature = raw.feature
    closed = bool(feature.levels) and accepted == feature.values_of(feature.levels, accepted.missing)
    return replace(feature, closed=closed, required=not accepted.missing)
