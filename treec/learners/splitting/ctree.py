"""The rule of conditional inference trees (Hothorn, Hornik and Zeileis, 2006), as R's party has it.

A test of independence chooses the feature, and only then is its best cut sought.
"""

import numpy as np

from treec.ir import DataError
from treec.learners.arrays import Array, segment_of, segment_sums
from treec.learners.encoding.codes import MISSING
from treec.learners.growing.level import Level
from treec.learners.growing.rows import Rows
from treec.learners.growing.splits import Splits
from treec.learners.growing.tally import SUMS, WEIGHT, Tally
from treec.learners.options import Options
from treec.learners.splitting.chi_square import log_tails
from treec.learners.splitting.gains import SQUARES, STANDARDISED
from treec.learners.splitting.independence import across_classes, excesses, explained_by_categories, explained_by_line
from treec.learners.splitting.search import Search

FEATURES_TRIED = 2
MIN_SHARE = 0.01
"""party's `minprob`: each side of a cut has more than this share of the node."""


def choose_ctree(options: Options, _: np.random.Generator, level: Level, nodes: Array) -> Splits:
    assert isinstance(level, Rows)
    statistics, p_values = independence_tests(level, nodes)
    # party ranks by 1 - p, so p-values below the precision of a double tie, and the larger statistic wins.
    ranking = np.lexsort((-statistics, -(1 - p_values)), axis=1)
    weights = level.summary.weights
    classes = options.task == "classification"
    tolerance = 1e-12 * (np.ones(len(weights)) if classes else level.summary.losses)
    search = Search(STANDARDISED if classes else SQUARES, 0 * weights, tolerance, 0 * weights, size_column=WEIGHT)
    for chosen in ranking.T[:FEATURES_TRIED]:
        open_nodes = ~search.solved[nodes] & (p_values[np.arange(len(nodes)), chosen] < options.alpha)
        for feature in np.unique(chosen[open_nodes]).tolist():
            tally = level.tally(feature, nodes[open_nodes & (chosen == feature)]).known()
            search.min_side[tally.nodes] = np.maximum(options.min_leaf, MIN_SHARE * tally.totals[:, WEIGHT] + 1)
            if level.columns[feature].scale:
                search.offer_cuts(feature, tally)
            else:
                _offer_categories(search, feature, tally.with_every_level(level.columns[feature].size - 1))
    splits = search.splits()
    splits.tests["score"] = p_values[np.searchsorted(nodes, splits.tests["node"]), splits.tests["feature"]]
    return splits


def independence_tests(level: Rows, nodes: Array) -> tuple[Array, Array]:
    """The statistic and the adjusted p-value, with a row for each node and a column for each feature."""
    statistics, log_ps = np.empty((2, len(level.columns), len(nodes)))
    for feature in range(len(level.columns)):
        statistics[feature], freedoms = _quadratic_statistic(level, feature, nodes)
        log_tails(statistics[feature], freedoms, log_ps[feature])
    with np.errstate(divide="ignore"):
        return statistics.T, -np.expm1(len(level.columns) * np.log1p(-np.exp(log_ps.T)))


def _quadratic_statistic(level: Rows, feature: int, nodes: Array) -> tuple[Array, Array]:
    column, tally = level.columns[feature], level.tally(feature, nodes).known()
    if column.scale:
        explained, freedoms = explained_by_line(tally, _scores(column.name, column.scale())), tally.lengths > 1
    else:
        explained, freedoms = explained_by_categories(tally), np.maximum(tally.lengths - 1, 0)
    known = np.maximum(tally.totals[:, WEIGHT], 1)
    if level.data.classes:
        statistics, of_classes = across_classes(explained, tally)
        return statistics * (known - 1) / known, freedoms * of_classes
    squares = _squares_where_known(level, feature, tally) if column.has_missing else level.summary.losses[nodes]
    varies = squares > 1e-12 * level.summary.losses[nodes]
    return (known - 1) * explained[:, 0] / np.where(varies, squares, np.inf), freedoms.astype(np.int64)


def _scores(name: str, scale: Array) -> Array:
    """Scaled by a power of two, so that their squares neither overflow nor vanish."""
    largest = np.abs(scale[[0, -1]]).max() if len(scale) else 0.0
    if np.isinf(largest):
        raise DataError(f"{name!r} holds an infinity, which ctree cannot correlate with the target")
    return np.ldexp(scale, -np.frexp(largest)[1])  # type: ignore[no-any-return]


def _squares_where_known(level: Rows, feature: int, tally: Tally) -> Array:
    weights = level.weights * (level.data.codes[feature][level.numbers] != MISSING)
    deviations = level.data.target[level.numbers] - level.summary.values[segment_of(level.starts)]
    sums, squares = (segment_sums(weights * deviations**power, level.starts)[tally.nodes] for power in (1, 2))
    return squares - sums**2 / np.maximum(tally.totals[:, WEIGHT], 1e-300)  # type: ignore[no-any-return]


def _offer_categories(search: Search, feature: int, tally: Tally) -> None:
    """Order the categories by their standardised statistic, for each class in turn."""
    weights = tally.table[:, WEIGHT]
    variances = weights * (tally.totals[segment_of(tally.starts), WEIGHT] - weights)
    standardised = excesses(tally) / np.sqrt(np.where(variances > 0, variances, np.inf))[:, None]
    for j in range(tally.table.shape[1] - SUMS):
        search.offer_order(feature, tally, np.ascontiguousarray(standardised[:, j]))
