"""CHAID's rule (Kass, 1980): merge each feature's categories, and split on the most significant grouping."""

from collections.abc import Sequence
from functools import cache
from math import comb, factorial, log

import numpy as np

from treec.ir import UnsupportedError
from treec.learners.arrays import Array, segment_of, segment_sums, starts_of
from treec.learners.encoding.codes import MISSING
from treec.learners.encoding.columns import Column
from treec.learners.growing.level import Level
from treec.learners.growing.splits import Splits, chain_splits, listed_splits
from treec.learners.growing.tally import SUMS, WEIGHT, Tally
from treec.learners.options import Options
from treec.learners.splitting.chi_square import log_tails, merge_categories
from treec.learners.splitting.independence import pearson_test

MAX_CATEGORIES = 1000


def refuse_many_categories(columns: Sequence[Column]) -> None:
    for column in columns:
        if len(column.levels) > MAX_CATEGORIES:
            raise UnsupportedError(
                f"{column.name!r} has {len(column.levels):,} categories, and CHAID's limit is {MAX_CATEGORIES:,}"
            )


@cache
def groupings(categories: int, groups: int, ordered: bool) -> int:
    """Bonferroni's multiplier: the ways to merge the categories into the groups."""
    if ordered:
        return comb(categories - 1, groups - 1)
    return int(
        sum((-1) ** i * comb(groups, i) * (groups - i) ** categories for i in range(groups)) // factorial(groups)
    )


def choose_chaid(options: Options, _: np.random.Generator, level: Level, nodes: Array) -> Splits:
    offered = chain_splits([_grouping(level, feature, nodes, options) for feature in range(len(level.columns))])
    log_ps = offered.tests["score"]
    order = np.lexsort((np.round(log_ps, 9), offered.tests["node"]))
    firsts = order[np.unique(offered.tests["node"][order], return_index=True)[1]]
    best = offered.take(firsts)
    best.tests["score"] = np.exp(best.tests["score"])
    return best


def _grouping(level: Level, feature: int, nodes: Array, options: Options) -> Splits:
    """The feature's significant splits, with the log of the adjusted p-value for a score."""
    column, tally = level.columns[feature], level.tally(feature, nodes)
    ordered, segments = column.scale is not None, segment_of(tally.starts)
    groups = _merge_ordered(tally, options) if ordered and column.has_missing else _merge(tally, ordered, options)
    heads, numbers = np.unique(groups, return_inverse=True)
    table = np.column_stack([np.bincount(numbers, part, len(heads)) for part in tally.table.T])
    arity = np.bincount(segments[heads], minlength=len(nodes))
    merged = Tally(nodes, starts_of(arity), heads, table, tally.totals)
    log_ps = np.empty(len(nodes))
    log_tails(*pearson_test(merged), log_ps)
    hopeful = (log_ps <= log(options.alpha)) & (arity > 1)
    hopeful &= segment_sums(table[:, WEIGHT] < options.min_leaf, merged.starts) == 0
    floating = tally.has_missing & ordered
    for at in np.flatnonzero(hopeful).tolist():
        categories, count = int(tally.starts[at + 1] - tally.starts[at]), int(arity[at])
        log_ps[at] += log(
            _floating_groupings(categories, count) if floating[at] else groupings(categories, count, ordered)
        )
    significant = np.flatnonzero(hopeful & (log_ps <= log(options.alpha)))
    branches = numbers - merged.starts[segments]
    if ordered and len(significant):
        tally, branches = _fill_gaps(tally, branches, column.size)
    return listed_splits(feature, tally, branches, arity, log_ps).take(significant)


def _floating_groupings(categories: int, groups: int) -> int:
    """The missing value is a group of its own, or joins any group of the ordered categories."""
    return comb(categories - 2, groups - 2) + groups * comb(categories - 2, groups - 1)


def _merge(tally: Tally, ordered: bool, options: Options) -> Array:
    """The first entry of each entry's group."""
    groups, most = np.arange(len(tally.codes)), int(tally.lengths.max())
    counts, sizes = tally.table[:, SUMS:].copy(), tally.table[:, WEIGHT].copy()
    limits = log(options.alpha), float(options.min_leaf)
    merge_categories(counts, sizes, tally.starts, ordered, limits, np.empty((most, most)), groups)
    return groups


def _merge_ordered(tally: Tally, options: Options) -> Array:
    """Merge the known values; then the missing one joins the most alike group, unless it differs from them all."""
    known = np.flatnonzero(tally.codes != MISSING)
    groups = np.arange(len(tally.codes))
    groups[known] = known[_merge(tally.known(), True, options)]
    heads, numbers = np.unique(groups, return_inverse=True)
    table = np.column_stack([np.bincount(numbers, part, len(heads)) for part in tally.table.T])
    segments = segment_of(tally.starts)[heads]
    others = np.flatnonzero(tally.has_missing[segments] & (tally.codes[heads] != MISSING))
    missing = np.searchsorted(heads, tally.starts[segments[others]])
    both = np.stack([table[missing], table[others]], axis=1)
    pairs = Tally(others, np.arange(len(others) + 1) * 2, heads, both.reshape(-1, table.shape[1]), both.sum(axis=1))
    log_ps = np.empty(len(others))
    log_tails(*pearson_test(pairs), log_ps)
    order = np.argsort(log_ps, kind="stable")  # The last to be assigned is the most alike.
    joins = order[((log_ps > log(options.alpha)) | (table[missing, WEIGHT] < options.min_leaf))[order]]
    groups[heads[missing[joins]]] = heads[others[joins]]
    return groups


def _fill_gaps(tally: Tally, branches: Array, size: int) -> tuple[Tally, Array]:
    """List every ordered level. One that a node lacks goes with the nearest below it, or else above it."""
    filled = np.full((len(tally.nodes), size), -1)
    filled[segment_of(tally.starts), tally.codes] = branches
    for codes, step in ((range(2, size), -1), (range(size - 2, 0, -1), 1)):
        for code in codes:
            filled[:, code] = np.where(filled[:, code] < 0, filled[:, code + step], filled[:, code])
    codes_of_all = np.tile(np.arange(size), len(tally.nodes))
    return tally._replace(starts=np.arange(len(tally.nodes) + 1) * size, codes=codes_of_all), filled.ravel()
