"""Quinlan's rules, ID3 and C4.5, as Weka has them. A category column gets a branch for each of its categories."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treec.ir import DataError
from treec.learners.arrays import Array, segment_sums
from treec.learners.encoding.columns import Column
from treec.learners.growing.level import Level, class_losses, x_log_x
from treec.learners.growing.splits import Splits, listed_splits, merge_splits
from treec.learners.growing.tally import ROWS, SUMS, WEIGHT, Tally
from treec.learners.options import Options
from treec.learners.splitting.cart import pick_above_average
from treec.learners.splitting.gains import ENTROPY
from treec.learners.splitting.search import ANYWHERE, Search

SMALL = 1e-6
"""Weka takes numbers this close for equal."""


class Merit(NamedTuple):
    """Of a feature in each node, in bits. The gain is NaN where the feature has no admissible split."""

    gain: Array
    split_info: Array


def refuse_numbers(columns: Sequence[Column]) -> None:
    for column in columns:
        if not column.levels and column.size > 1:
            raise DataError(
                f"ID3 splits only on categories, and {column.name!r} holds numbers; "
                f"use C4.5 (--algorithm c45), or read the column as categories with --categorical {column.name!r}"
            )


def choose_id3(options: Options, random: np.random.Generator, level: Level, nodes: Array) -> Splits:
    gains, _ = _merits(level, options, nodes)
    gains[~(gains > max(options.min_gain, SMALL))] = np.nan
    chosen = pick_above_average(gains, random) if options.feature_choice == "random" else _first_best(gains, 1e-12)
    return _splits_on(chosen, level, options, nodes)


def choose_c45(options: Options, random: np.random.Generator, level: Level, nodes: Array, rows: int) -> Splits:
    """The best gain ratio, among the features of at least average gain."""
    gains, split_infos = _merits(level, options, nodes)
    # A column with a category for every third row or so would raise the average out of the others' reach.
    typical = np.array([column.scale is not None or column.size - 1 < 0.3 * rows for column in level.columns])
    counted = ~np.isnan(gains) & (typical if typical.any() else True)
    with np.errstate(all="ignore"):
        average = np.where(counted, gains, 0).sum(axis=1) / counted.sum(axis=1)
        ratios = np.where(split_infos > SMALL, gains / split_infos, 0)
    ratios[~((gains >= average[:, None] - 1e-3) & (ratios > SMALL) & (gains > options.min_gain))] = np.nan
    if options.feature_choice == "random":
        return _splits_on(pick_above_average(ratios * 0, random), level, options, nodes)
    return _splits_on(_first_best(ratios, SMALL), level, options, nodes)


def _first_best(scores: Array, tolerance: float) -> Array:
    chosen, best = np.full(len(scores), -1), np.zeros(len(scores))
    for feature, score in enumerate(scores.T):
        better = score > best + tolerance
        chosen[better], best[better] = feature, score[better]
    return chosen


def _is_cut(column: Column, options: Options) -> bool:
    return column.scale is not None and options.algorithm == "c45"


def _merits(level: Level, options: Options, nodes: Array) -> Merit:
    """With a column for each feature."""
    merits = []
    for feature, column in enumerate(level.columns):
        tally, weights = level.tally(feature, nodes).known(), level.summary.weights[nodes]
        if _is_cut(column, options):
            merits.append(cut_merit(feature, tally, level, options))
        else:
            merit = multiway_merit(tally, weights)
            sizes = tally.table[:, WEIGHT if options.weights_are_counts else ROWS]
            large_branches = segment_sums(sizes >= options.min_leaf - SMALL, tally.starts)
            merits.append(merit._replace(gain=np.where(large_branches >= 2, merit.gain, np.nan)))
    return Merit(*map(np.column_stack, zip(*merits, strict=True)))


def multiway_merit(tally: Tally, weights: Array) -> Merit:
    """Missing values, which make up the rest of `weights`, scale the gain down and count as one more branch."""
    after = segment_sums(class_losses(tally.table[:, SUMS:], "entropy"), tally.starts)
    gain = class_losses(tally.totals[:, SUMS:], "entropy") - after
    return Merit(
        gain / weights, _split_info(segment_sums(x_log_x(tally.table[:, WEIGHT]), tally.starts), tally, weights)
    )


def _split_info(of_branches: Array, tally: Tally, weights: Array) -> Array:
    return (x_log_x(weights) - of_branches - x_log_x(weights - tally.totals[:, WEIGHT])) / weights  # type: ignore[no-any-return]


def _cut_search(tally: Tally, level: Level, options: Options) -> Search:
    weights, known = level.summary.weights, np.zeros(len(level.summary.weights))
    known[tally.nodes] = tally.totals[:, WEIGHT]
    tenth = 0.1 * known / (tally.table.shape[1] - SUMS)
    min_side = np.where(tenth <= options.min_leaf + SMALL, options.min_leaf, np.minimum(tenth, 25))
    return Search(ENTROPY, np.zeros(len(weights)), SMALL * weights, min_side - SMALL, size_column=WEIGHT)


def _far_apart(tally: Tally, column: Column) -> Array:
    """J48 makes no cut between values within 1e-5. That would hide a column of tiny numbers, so one is exempt."""
    assert column.scale
    scale = column.scale()
    if len(scale) < 2 or scale[-1] < scale[0] + 1e-3:
        return ANYWHERE
    values = scale[tally.codes - 1]
    return values[:-1] + 1e-5 < values[1:]  # type: ignore[no-any-return]


def cut_merit(feature: int, tally: Tally, level: Level, options: Options) -> Merit:
    """The gain is less the cost of naming one of the admissible cuts (Quinlan, 1996)."""
    search, weights = _cut_search(tally, level, options), level.summary.weights[tally.nodes]
    last_left, admissible = search.find_cuts(feature, tally, allowed=_far_apart(tally, level.columns[feature]))
    gain = (search.gains[tally.nodes] - np.log2(np.maximum(admissible, 1))) / weights
    up_to = np.concatenate([[0], np.cumsum(tally.table[:, WEIGHT])])
    left = up_to[last_left + 1] - up_to[tally.starts[:-1]]
    split_info = _split_info(x_log_x(left) + x_log_x(tally.totals[:, WEIGHT] - left), tally, weights)
    return Merit(np.where((last_left >= 0) & (gain > SMALL), gain, np.nan), split_info)


def _splits_on(chosen: Array, level: Level, options: Options, nodes: Array) -> Splits:
    parts = []
    for feature in np.unique(chosen[chosen >= 0]).tolist():
        column, tally = level.columns[feature], level.tally(feature, nodes[chosen == feature]).known()
        if _is_cut(column, options):
            search = _cut_search(tally, level, options)
            search.offer_cuts(feature, tally, allowed=_far_apart(tally, column))
            parts.append(search.splits())
        else:
            tally = tally.with_every_level(column.size - 1)
            parts.append(listed_splits(feature, tally, tally.codes - 1, column.size - 1, 0.0))
    return merge_splits(parts)
