"""A random forest (Breiman, 2001), with its out-of-bag score."""

from collections.abc import Callable
from dataclasses import replace
from math import log2, sqrt
from numbers import Integral, Real

import numpy as np

from treec.ir import OptionError
from treec.learners.arrays import Array
from treec.learners.encoding.dataset import Dataset
from treec.learners.fitting.batches import Fit, grow_trees, in_batches, run_batches
from treec.learners.fitting.file_size import min_leaf_that_fits
from treec.learners.fitting.scores import named_scores
from treec.learners.grove import Grove
from treec.learners.growing.rows import Rows
from treec.learners.options import Options


def fit_forest(data: Dataset, options: Options) -> Fit:
    options = replace(options, max_features=_features_to_try(options, len(data.columns)))
    order = _order_by_content(data)

    def grow_batch(trees: range, on_level: Callable[[], None]) -> tuple[Grove, Array, Array]:
        draws = [_draw(order, options, tree) for tree in trees]
        samples = [np.flatnonzero(times) for times in draws]
        roots = [Rows.roots(data, options, samples, [times[rows] for times, rows in zip(draws, samples, strict=True)])]
        grove = grow_trees(roots, options, trees.start, on_level=on_level)
        rows, leaves = grove.find_leaves(Rows.roots(data, options, [np.flatnonzero(times == 0) for times in draws]))
        return grove, rows, leaves.astype(np.int32)

    batches = run_batches(grow_batch, in_batches(range(options.trees), len(data)), options)
    sums, votes = np.zeros((max(len(data.classes), 1), len(data))), np.zeros(len(data))
    for grove, rows, leaves in batches:
        votes += np.bincount(rows, minlength=len(data))
        for total, predictions in zip(sums, grove.predictions(leaves, bool(data.classes)).T, strict=True):
            total += np.bincount(rows, predictions, len(data))
    left_out = votes > 0
    scores = named_scores("oob", data.target[left_out], (sums[:, left_out] / votes[left_out]).T, bool(data.classes))
    return Fit([(grove, root) for grove, _, _ in batches for root in range(grove.roots)], (), scores)


def sized_for_a_file(data: Dataset, options: Options) -> Options:
    """With leaves large enough that the forest can be saved, unless the user chose their size."""
    if not options.for_a_file or "min_leaf" in options.given:
        return options

    def nodes_with(min_leaf: int) -> int:
        [(grove, _)] = fit_forest(data, replace(options, trees=1, min_leaf=min_leaf)).trees
        return len(grove.forks)

    return replace(options, min_leaf=min_leaf_that_fits(len(data), len(data.classes), options.trees, nodes_with))


def _order_by_content(data: Dataset) -> Array:
    """The rows, sorted by a hash of their values, so that shuffling the table does not change the samples."""
    hashes = data.target.view(np.uint64).copy()
    for codes in data.codes:
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes += codes
    return hashes.argsort()


def _draw(order: Array, options: Options, tree: int) -> Array:
    """How many times each row is in the tree's sample."""
    rows = len(order)
    if not options.bootstrap:
        return np.ones(rows, np.int64)
    return np.bincount(order[np.random.default_rng([options.seed, tree]).integers(rows, size=rows)], minlength=rows)


def _features_to_try(options: Options, features: int) -> int:
    """By default, as Breiman advises: the square root for classes, and a third for regression."""
    wanted = options.max_features
    if wanted is None:
        wanted = "sqrt" if options.task == "classification" else 1 / 3
    if isinstance(wanted, str) and wanted in ("sqrt", "log2"):
        return max(int((sqrt if wanted == "sqrt" else log2)(features)), 1)
    if isinstance(wanted, Integral):
        if 1 <= int(wanted) <= features:
            return int(wanted)
    elif isinstance(wanted, Real) and 0 < float(wanted) <= 1:
        return max(int(float(wanted) * features + 1e-9), 1)
    raise OptionError(f"max_features must be from 1 to {features}, a share up to 1.0, sqrt or log2, not {wanted!r}")
