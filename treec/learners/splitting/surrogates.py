"""Surrogate splits, as rpart finds them: tests on other features that best mimic a node's split."""

import numpy as np

from treec.learners.arrays import Array, segment_of, segment_sums
from treec.learners.growing.grower import make_forks
from treec.learners.growing.level import TOLERANCE
from treec.learners.growing.rows import Rows
from treec.learners.growing.splits import UNDECIDED, Splits, chain_splits, listed_splits, merge_splits
from treec.learners.growing.tally import ROWS, SUMS, WEIGHT, Tally
from treec.learners.splitting.gains import AGREEMENT
from treec.learners.splitting.search import Search

MAX_SURROGATES = 5
LEFT, RIGHT = SUMS, SUMS + 1
"""In a tally against a split, the weight that it sends each way. `WEIGHT` counts the rows that it places."""


def with_surrogates(level: Rows, splits: Splits, for_a_fold: bool) -> Splits:
    """A fold's tree meets only this table's rows, so it needs none for a threshold on a column with no gaps."""
    needy = np.array([not for_a_fold or column.has_missing or not column.scale for column in level.columns])
    tests = splits.tests[needy[splits.tests["feature"]]]
    if not len(tests):
        return splits
    nodes, own_features = tests["node"].astype(np.int64), tests["feature"]
    branches = level.route(make_forks(splits, len(level.starts) - 1), splits).branches
    placed = (branches != UNDECIDED).astype(np.float64)
    slots, amounts = SUMS + np.maximum(branches, 0), level.weights * placed
    by_row = np.column_stack([np.ones(len(placed)), placed, amounts * (slots == LEFT), amounts * (slots == RIGHT)])
    totals = segment_sums(by_row, level.starts)
    against_split = level.relabelled(totals, placed, slots, amounts)
    majority = totals[:, SUMS:].max(axis=1)
    candidates = []
    for feature, column in enumerate(level.columns):
        others = nodes[own_features != feature]
        if len(others) and column.size > 2:
            tally = against_split.tally(feature, others).known()
            candidates.append((_best_cuts if column.scale else _best_lists)(feature, tally, majority))
    found = chain_splits(candidates)
    order = np.lexsort((-found.tests["score"], found.tests["node"]))
    ranked = found.tests["node"][order]
    rank = np.arange(len(order)) - np.searchsorted(ranked, ranked)
    return merge_splits([splits, found.take(order[rank < MAX_SURROGATES])])


def _best_cuts(feature: int, tally: Tally, majority: Array) -> Splits:
    """At least two placed rows go each way."""
    search = Search(AGREEMENT, majority, TOLERANCE * majority, np.full(len(majority), 2.0), size_column=WEIGHT)
    search.offer_cuts(feature, tally)
    swapped = [ROWS, WEIGHT, RIGHT, LEFT]
    mirrored = tally._replace(table=tally.table.take(swapped, axis=1), totals=tally.totals.take(swapped, axis=1))
    search.offer_cuts(feature, mirrored, below=1)
    return search.splits()


def _best_lists(feature: int, tally: Tally, majority: Array) -> Splits:
    """Each category goes where most of its weight does. rpart takes such a test only if it misplaces two rows."""
    left, right, placed = tally.table[:, LEFT], tally.table[:, RIGHT], tally.table[:, WEIGHT]
    on_tie = (tally.totals[:, RIGHT] >= tally.totals[:, LEFT])[segment_of(tally.starts)]
    branches = np.where(placed == 0, UNDECIDED, np.where(left == right, on_tie, right > left))
    agreement = segment_sums(np.maximum(left, right), tally.starts)
    misplaced = segment_sums(placed * np.minimum(left, right) / np.maximum(left + right, 1e-300), tally.starts)
    useful = (agreement > majority[tally.nodes] * (1 + TOLERANCE)) & (misplaced > 1 + 1e-9)
    return listed_splits(feature, tally, branches, 2, agreement).take(np.flatnonzero(useful))
