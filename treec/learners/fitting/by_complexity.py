"""Growing a CART tree and pruning it by cost-complexity, with the cross-validated CP table."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from msgspec.structs import replace

from treec.ir import CpRow
from treec.learners.arrays import Array
from treec.learners.fitting.batches import Fit, grow_trees, run_batches
from treec.learners.fitting.scores import cross_validated_scores
from treec.learners.grove import Grove
from treec.learners.growing.grower import risks_of
from treec.learners.growing.level import Level, Summary, class_losses
from treec.learners.options import Options
from treec.learners.pruning.complexity import TIE, Shape, cp_table, find_complexities, survives
from treec.learners.pruning.held_out import Arrivals, node_losses

STANDARD_ERRORS = {"1se": 1.0, "cv": 0.0}
"""The smallest tree wins whose cross-validated error is within this many standard errors of the lowest."""


class Folded(Protocol):
    """A table in folds. Tree 0 is grown from all of it, and tree `i` from all but fold `i - 1`."""

    @property
    def summary(self) -> Summary: ...

    @property
    def batches(self) -> Sequence[range]:
        """The trees to grow together."""

    def roots(self, trees: range) -> Sequence[Level]: ...

    def held_out(self, grove: Grove, trees: range) -> Arrivals: ...


class _Grown(NamedTuple):
    grove: Grove
    complexities: Array
    """Relative to the whole table's risk, and scaled to the whole table's weight."""
    arrivals: Arrivals


def fit_by_complexity(source: Folded, options: Options) -> Fit:
    weight, root_risk = float(source.summary.weights[0]), float(risks_of(source.summary, options)[0])
    unit = (root_risk or 1.0) / weight
    cp = options.cp if options.ccp_alpha is None else options.ccp_alpha / unit

    def grow_batch(trees: range, on_level: Callable[[], None]) -> _Grown:
        grove = grow_trees(source.roots(trees), options, trees.start, cp * unit, on_level)
        generations, scales = grove.generations(), np.empty(len(grove.forks))
        scales[: grove.roots] = unit * grove.summary.weights[: grove.roots]
        for parents, children in pairwise(generations):
            scales[children] = np.repeat(scales[parents], grove.forks["arity"][parents])
        complexities = find_complexities(
            _shape(grove, options), generations, cp * scales if options.cuts_like_rpart else None
        )
        complexities /= np.maximum(scales, 1e-300)
        if options.ccp_alpha != 0:  # To scikit-learn, 0 means no pruning at all.
            grove.forks["arity"][~survives(complexities, cp)] = 0
        return _Grown(grove, complexities, source.held_out(grove, trees))

    grown = run_batches(grow_batch, source.batches, options)
    grove, complexities, _ = grown[0]
    table = cp_table(_shape(grove, options), grove.generations(0), complexities * unit * weight, cp)
    if source.batches[-1].stop == 1:
        return Fit([(grove, 0)], tuple(table), {})
    cps = np.array([row.cp for row in table])
    typical = np.concatenate([[np.inf if options.prune == "cv" else 10 * cps[0]], np.sqrt(cps[:-1] * cps[1:])])
    losses, squares = sum(_losses_by_cp(batch, typical, options) for batch in grown)  # type: ignore[misc]
    deviations = np.sqrt(np.maximum(squares - losses**2 / weight, 0))
    # The Brier score of a root is its Gini impurity, which is not its risk if that is entropy.
    base = _root_loss(source.summary, options) or 1.0
    table = [
        replace(row, xerror=float(loss / base), xstd=float(std / base))
        for row, loss, std in zip(table, losses, deviations, strict=True)
    ]
    chosen = _choose(table, options)
    scores = _scores_at(float(typical[chosen]), grown, options)
    grove.forks["arity"][~survives(complexities, table[chosen].cp) & (chosen < len(table) - 1)] = 0
    return Fit([(grove, 0)], tuple(table), scores)


def _shape(grove: Grove, options: Options) -> Shape:
    return Shape(grove.forks["arity"], grove.forks["first_child"], risks_of(grove.summary, options))


def _root_loss(summary: Summary, options: Options) -> float:
    if options.task == "classification" and options.prune == "cv":
        return float(class_losses(summary.counts, "gini")[0])
    return float(risks_of(summary, options)[0])


def _losses_by_cp(batch: _Grown, cps: Array, options: Options) -> Array:
    """The held-out losses, and their squares, of the trees pruned at each of the descending `cps`."""
    grove, complexities, arrivals = batch
    nodes = np.concatenate(grove.generations())
    own = node_losses(grove, arrivals, options)
    # Each split changes the loss of every pruning that keeps it.
    changes = -own
    np.add.at(changes.T, grove.parents()[nodes[grove.roots :]], own.T[nodes[grove.roots :]])
    splits = nodes[grove.forks["arity"][nodes] > 0]
    first_kept = np.searchsorted(-cps * (1 + TIE), -complexities[splits], "right")
    by_cp = np.array([np.bincount(first_kept, change[splits], len(cps) + 1)[:-1] for change in changes])
    return own[:, : grove.roots].sum(axis=1, keepdims=True) + np.cumsum(by_cp, axis=1)  # type: ignore[no-any-return]


def _choose(table: list[CpRow], options: Options) -> int:
    if options.prune not in STANDARD_ERRORS:
        return len(table) - 1
    errors = np.array([row.xerror for row in table])
    best = int(np.argmax(errors <= errors.min() + 1e-12))
    return int(np.argmax(errors <= errors[best] + STANDARD_ERRORS[options.prune] * (table[best].xstd or 0) + 1e-12))


def _scores_at(cp: float, grown: list[_Grown], options: Options) -> dict[str, float]:
    classes, parts, first_tree = options.task == "classification", [], 0
    for grove, complexities, arrivals in grown:
        answering, parents = np.arange(len(complexities)), grove.parents()
        trees, first_tree = first_tree + answering, first_tree + grove.roots
        for nodes in grove.generations()[1:]:
            trees[nodes] = trees[parents[nodes]]
            cut_off = nodes[~survives(complexities[parents[nodes]], cp)]
            answering[cut_off] = answering[parents[cut_off]]
        predictions, folds = grove.predictions(answering[arrivals.leaves], classes), trees[arrivals.leaves]
        if arrivals.moments is None:
            parts.append((arrivals.targets, predictions, folds, arrivals.rows))
        else:  # Half the group's rows on each side of its mean have its squared error, though not its absolute error.
            spread = np.sqrt(np.maximum(arrivals.moments[0], 0) / arrivals.weights)
            parts += [(arrivals.targets + side * spread, predictions, folds, arrivals.rows / 2) for side in (-1, 1)]
    targets, predictions, folds, rows = map(np.concatenate, zip(*parts, strict=True))
    scores = cross_validated_scores(targets, predictions, classes, folds, rows)
    return {name: score for name, score in scores.items() if name != "cv_mae" or arrivals.moments is None}
