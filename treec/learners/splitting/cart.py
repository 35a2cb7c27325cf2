"""CART's rule: the two-way split that lowers the impurity most."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from treec.learners.arrays import Array, segment_of
from treec.learners.growing.level import TOLERANCE, Level
from treec.learners.growing.medians import absolute_gains
from treec.learners.growing.rows import Rows
from treec.learners.growing.splits import UNDECIDED, Splits
from treec.learners.growing.tally import ROWS, SUMS, WEIGHT, Tally
from treec.learners.options import Options
from treec.learners.splitting.gains import ENTROPY, MAX_EXHAUSTIVE, SQUARES
from treec.learners.splitting.search import Search
from treec.learners.splitting.surrogates import with_surrogates

FREE_CATEGORIES = 8
"""By chance, the best subset of so many categories gains about as much as the best threshold on a number."""


def choose_cart(options: Options, random: np.random.Generator, level: Level, nodes: Array, for_a_fold: bool) -> Splits:
    search = new_search(level, options)
    features = range(len(level.columns))
    if options.feature_choice == "random":
        gains = np.column_stack([gains_of(level, options, feature, nodes) for feature in features])
        chosen = pick_above_average(gains, random)
        offer_features(search, level, options, ((feature, nodes[chosen == feature]) for feature in features))
    else:
        offer_features(search, level, options, ((feature, nodes) for feature in features))
    if options.missing == "surrogates":
        assert isinstance(level, Rows)
        return with_surrogates(level, search.splits(), for_a_fold)
    return search.splits()


def choose_in_forest(options: Options, random: np.random.Generator, level: Level, nodes: Array) -> Splits:
    """The best split on a sample of the features or, where that has none, on the others."""
    search, sampled = new_search(level, options), _sample(random, options.max_features, len(level.columns), len(nodes))
    offer_features(search, level, options, enumerate(map(nodes.compress, sampled)))
    if len(unsolved := np.flatnonzero(~search.solved[nodes])):
        offer_features(search, level, options, enumerate(map(nodes[unsolved].compress, ~sampled[:, unsolved])))
    return search.splits()


def _sample(random: np.random.Generator, wanted: int, features: int, nodes: int) -> Array:
    """Whether each feature is among each node's sample, by selection sampling (Knuth's algorithm S)."""
    draws = random.random((features, nodes), np.float32) * np.arange(features, 0, -1, dtype=np.float32)[:, None]
    sampled, missing = np.empty((features, nodes), bool), np.full(nodes, wanted, np.float32)
    for feature in range(features):
        missing -= np.less(draws[feature], missing, out=sampled[feature])
    return sampled


def new_search(level: Level, options: Options) -> Search:
    summary = level.summary
    tolerance = TOLERANCE * summary.losses
    # A split that gains nothing can lead to ones that do, as with XOR. scikit-learn takes it; rpart does not.
    needs_gain = options.cuts_like_rpart
    floor = options.min_gain * summary.weights - (0 if needs_gain else 2 * tolerance)
    given = partial(_absolute_gains, level) if options.criterion == "absolute_error" else None
    measure = ENTROPY if options.criterion == "entropy" else SQUARES
    return Search(
        measure,
        floor,
        tolerance,
        np.full(len(floor), float(options.min_leaf)),
        ROWS,
        float(options.min_leaf_weight),
        given,
    )


def gains_of(level: Level, options: Options, feature: int, nodes: Array) -> Array:
    """The gain of the feature's best split in each node, or NaN if it has none."""
    search = new_search(level, options)
    offer_features(search, level, options, [(feature, nodes)])
    return np.where(search.solved, search.gains, np.nan)[nodes]


def pick_above_average(gains: Array, random: np.random.Generator) -> Array:
    """For each row, one of the columns that reach its average, or -1. NaN stands for no split."""
    valid = ~np.isnan(gains)
    average = np.nansum(gains, axis=1) / np.maximum(valid.sum(axis=1), 1)
    eligible = gains >= (average - 1e-9 * np.abs(average))[:, None]
    return np.where(eligible.any(axis=1), np.where(eligible, random.random(gains.shape), -1).argmax(axis=1), -1)


def offer_features(search: Search, level: Level, options: Options, offers: Iterable[tuple[int, Array]]) -> None:
    """Offer each feature to its own nodes."""
    perfect = level.summary.losses - search.tolerance  # No feature can beat a split that leaves no loss.
    for feature, nodes in offers:
        column = level.columns[feature]
        nodes = nodes.compress(search.gains.take(nodes) < perfect.take(nodes))
        if not len(nodes) or column.size + column.has_missing < 3:
            continue
        tally = level.tally(feature, nodes)
        if column.has_missing and options.missing != "learned":
            tally = tally.known()
        if column.scale is None:
            handicap = _handicap(tally, level, options)
            search.gains[nodes] += handicap
            _offer_categories(search, feature, tally, options)
            search.gains[nodes] -= handicap
        elif column.has_missing and options.missing == "learned":
            has_missing = tally.has_missing
            search.offer_cuts(feature, tally.missing_last(), np.where(has_missing, 1, UNDECIDED))
            search.offer_cuts(feature, tally.select(np.flatnonzero(has_missing)), 0)
        else:
            search.offer_cuts(feature, tally)


def _handicap(tally: Tally, level: Level, options: Options) -> Array | float:
    """What a column of many categories would gain by chance. Only the default tree holds it against them."""
    if options.prune != "cv" or options.category_splits != "subset":
        return 0.0
    # As in Akaike's criterion, each further category costs 2 in the chi-square that the gain amounts to.
    summary = level.summary.take(tally.nodes)
    scale = summary.weights / (2 * np.log(2)) if options.criterion == "entropy" else summary.losses
    return np.maximum(tally.lengths - FREE_CATEGORIES, 0) * 2 * scale / summary.totals[:, ROWS]  # type: ignore[no-any-return]


def _offer_categories(search: Search, feature: int, tally: Tally, options: Options) -> None:
    sums = tally.table.shape[1] - SUMS
    if options.category_splits == "one_vs_rest":
        search.offer_subsets(feature, tally, singles=True)
    elif sums <= 2:  # The best subset is a run of the categories in order of their means (Breiman and others, 1984).
        search.offer_order(feature, tally, tally.table[:, -1] / tally.table[:, WEIGHT])
    else:
        few = tally.lengths <= MAX_EXHAUSTIVE
        search.offer_subsets(feature, tally if few.all() else tally.select(np.flatnonzero(few)))
        if not few.all():
            many = tally.select(np.flatnonzero(~few))
            for keys in _orders_for_many_classes(many):
                search.offer_order(feature, many, keys)


def _orders_for_many_classes(tally: Tally) -> list[Array]:
    """By each class's share (of the ten heaviest), and by the shares' first principal component (Coppersmith, 1999)."""
    weights, segments = tally.table[:, WEIGHT, None], segment_of(tally.starts)
    shares = tally.table[:, SUMS:] / weights
    centred = shares - (tally.totals[:, SUMS:] / tally.totals[:, WEIGHT, None])[segments]
    component = centred @ np.sqrt(np.arange(centred.shape[1]))
    for _ in range(8):  # Power iteration, in every segment at once.
        direction = np.add.reduceat(weights * centred * component[:, None], tally.starts[:-1])
        direction /= np.abs(direction).max(axis=1, keepdims=True) + 1e-300
        component = (centred * direction[segments]).sum(axis=1)
    heaviest = np.argsort(-tally.totals[:, SUMS:], axis=1, kind="stable")[:, :10]
    return [*(shares[np.arange(len(shares)), classes[segments]] for classes in heaviest.T), component]


def _absolute_gains(level: Level, feature: int, tally: Tally) -> Array:
    assert isinstance(level, Rows)
    codes, targets = level.data.codes[feature][level.numbers], level.data.target[level.numbers]
    return absolute_gains(tally, level.columns[feature].size, level.starts, codes, targets, level.weights)
