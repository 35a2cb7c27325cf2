"""Fitting a model to rows in memory: each algorithm's growing and pruning, and scoring on rows that it did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from treec.ir import OptionError
from treec.learners.arrays import Array
from treec.learners.encoding.dataset import Dataset
from treec.learners.fitting.batches import Fit, grow_one, in_batches
from treec.learners.fitting.by_complexity import fit_by_complexity
from treec.learners.fitting.forest import fit_forest, sized_for_a_file
from treec.learners.fitting.scores import cross_validated_scores, named_scores
from treec.learners.grove import Grove
from treec.learners.growing.level import Summary
from treec.learners.growing.rows import Rows
from treec.learners.options import BY_COMPLEXITY, BY_VALIDATION, SEARCHABLE, Options, settle
from treec.learners.pruning.held_out import Arrivals, prune_on_validation
from treec.learners.pruning.pessimistic import collapse, prune_pessimistically
from treec.learners.splitting.chaid import refuse_many_categories
from treec.learners.splitting.quinlan import refuse_numbers
from treec.notices import notice


@dataclass(frozen=True)
class FoldedRows:
    data: Dataset
    options: Options

    @cached_property
    def summary(self) -> Summary:
        return self.roots(range(1))[0].summary

    @cached_property
    def _folds(self) -> Array:
        """From 1, with none empty. A single fold would leave nothing to grow from, so it counts as none."""
        if self.data.folds is None or self.data.folds.min() == self.data.folds.max():
            return np.zeros(len(self.data), np.int64)
        return np.cumsum(np.bincount(self.data.folds) > 0)[self.data.folds]

    @property
    def batches(self) -> Sequence[range]:
        trees = range(1 + self._folds.max())
        if self.options.missing == "surrogates":  # The folds' trees can do without most of them.
            return [trees[:1], *in_batches(trees[1:], len(self.data))]
        return in_batches(trees, len(self.data))

    def _left_out(self, tree: int) -> Array:
        return self._folds == (tree or -1)  # type: ignore[no-any-return]

    def roots(self, trees: range) -> list[Rows]:
        return [Rows.roots(self.data, self.options, [np.flatnonzero(~self._left_out(tree)) for tree in trees])]

    def held_out(self, grove: Grove, trees: range) -> Arrivals:
        samples = [np.flatnonzero(self._left_out(tree)) for tree in trees]
        return Arrivals.of(grove, Rows.roots(self.data, self.options, samples))


def fit_and_score(data: Dataset, options: Options, validation: Dataset | None) -> tuple[Fit, Options, int]:
    """The fit, with the scores that the options ask for; the settled options; and the number of rows used."""
    test, options = None, options.sized_for(len(data))
    if options.holdout:
        data, test = split_off(data, "holdout", options.holdout, options.seed)
    options = _search(data, options, validation)
    if options.algorithm == "forest":
        options = sized_for_a_file(data, options)
    fitted = fit(data, options, validation)
    if data.folds is not None and options.prune not in BY_COMPLEXITY:
        predictions = _out_of_fold(data, options, validation)
        fitted.scores.update(cross_validated_scores(data.target, predictions, bool(data.classes), data.folds))
    if test:
        fitted.scores.update(named_scores("holdout", test.target, predict(fitted, test, options), bool(data.classes)))
    return fitted, options, len(data)


def fit(data: Dataset, options: Options, validation: Dataset | None) -> Fit:
    if options.algorithm == "forest":
        return fit_forest(data, options)
    if options.prune in BY_COMPLEXITY:
        return fit_by_complexity(FoldedRows(data, options), options)
    if options.algorithm in ("id3", "chaid"):
        (refuse_numbers if options.algorithm == "id3" else refuse_many_categories)(data.columns)
    if options.prune in BY_VALIDATION and validation is None:
        data, validation = split_off(data, "validation", options.validation, options.seed + 1)

    fitted = grow_one([Rows.all_of(data, options)], options)
    grove, _ = fitted.trees[0]
    if options.algorithm == "c45":
        collapse(grove)
    if options.prune == "pessimistic":
        prune_pessimistically(grove, Rows.all_of(data, options), options.confidence)
    elif validation:
        prune_on_validation(grove, Rows.all_of(validation, options), options)
    return fitted


def split_off(data: Dataset, option: str, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """The rest, and a random share of the rows that has the same share of each class."""
    order = np.random.default_rng(seed).permutation(len(data))
    if data.classes:
        order = order[np.argsort(data.target[order], kind="stable")]
    chosen = np.zeros(len(data), bool)
    chosen[order] = np.diff(np.floor(np.arange(len(data) + 1) * share + 0.5)) > 0
    if chosen.all() or not chosen.any():
        raise OptionError(f"{option}={share} leaves no rows on one side, as there are only {len(data):,}")
    return data.take(np.flatnonzero(~chosen)), data.take(np.flatnonzero(chosen))


def predict(fitted: Fit, data: Dataset, options: Options) -> Array:
    """A row for each of the data's: the share of each class, or the one number."""
    total = np.zeros((len(data), max(len(data.classes), 1)))
    for grove, root in fitted.trees:
        rows, leaves = grove.find_leaves(Rows.all_of(data, options), np.array([root]))
        total[rows] += grove.predictions(leaves, bool(data.classes))
    return total / len(fitted.trees)


def _out_of_fold(data: Dataset, options: Options, validation: Dataset | None) -> Array:
    assert data.folds is not None
    if data.folds.min() == data.folds.max():
        raise OptionError("cross-validation needs rows in at least two folds")
    predictions = np.empty((len(data), max(len(data.classes), 1)))
    for fold in np.unique(data.folds):
        rest, rows = data.take(np.flatnonzero(data.folds != fold)), np.flatnonzero(data.folds == fold)
        inner_folds = rest.folds if options.prune in ("cv", "1se") else None
        predictions[rows] = predict(
            fit(replace(rest, folds=inner_folds), options, validation), data.take(rows), options
        )
    return predictions


def _search(data: Dataset, options: Options, validation: Dataset | None) -> Options:
    """Where sizes are listed, the combination with the lowest cross-validated Brier score or squared error."""
    grid = {name: values for name in SEARCHABLE if isinstance(values := getattr(options, name), list)}
    if not grid:
        return settle(options, data.task)
    truth = data.target[:, None] == np.arange(len(data.classes)) if data.classes else data.target[:, None]

    def loss(sizes: dict[str, int]) -> float:
        errors = _out_of_fold(data, settle(replace(options, **sizes), data.task), validation) - truth  # type: ignore[arg-type]
        return float(data.weights @ (errors**2).sum(axis=1))

    best = min((dict(zip(grid, values, strict=True)) for values in product(*grid.values())), key=loss)
    notice(f"cross-validation chose {', '.join(f'{name}={value}' for name, value in best.items())}")
    return settle(replace(options, **best), data.task)
