"""The kernels against slow twins, and learned trees against the rows that they were learned from."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treec
from tests.learners.samples import mixed_table, outline, with_target
from tests.support import need_module
from treec import ir
from treec.learners.encoding.codes import rank_numbers
from treec.learners.encoding.reading import read_datasets
from treec.learners.growing.rows import Rows
from treec.learners.options import check_options, settle
from treec.modelfile import encode_model
from treec.tables.api import ReadOptions


@pytest.mark.parametrize("values", [3, 300, 10**6])
def test_tallies_match_a_group_by(values):
    """Nodes of these sizes take each of the kernel's three ways."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.integers(values, size=20_000), "y": rng.integers(3, size=20_000)})
    options = settle(check_options({"weights": rng.integers(1, 4, 20_000)}), "classification")
    data = read_datasets(table, "y", options, ReadOptions())[1]
    samples = [rng.choice(20_000, size, replace=False) for size in (1, 2, 63, 64, 65, 70, 500, 5, 9000)]
    tally = Rows.roots(data, options, samples).tally(0, np.arange(len(samples)))
    for at, rows in enumerate(samples):
        entries = slice(*tally.starts[at : at + 2])
        expected = pd.crosstab(data.codes[0, rows], data.target[rows], data.weights[rows], aggfunc="sum")
        expected = expected.reindex(columns=[0.0, 1.0, 2.0]).fillna(0)
        assert tally.codes[entries].tolist() == expected.index.tolist()
        assert tally.table[entries, 2:].tolist() == expected.to_numpy().tolist()
        assert tally.table[entries, 0].sum() == len(rows)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.floats() | st.integers(-9, 9).map(lambda step: 1 + step * 2**-52), min_size=1, max_size=40))
def test_codes_are_ranks(numbers):
    distinct = sorted({number for number in numbers if number == number})
    codes, count, _ = rank_numbers(np.array(numbers))
    assert (codes.tolist(), count) == ([distinct.index(n) + 1 if n == n else 0 for n in numbers], len(distinct))


def loss_of(y, weights, criterion):
    if criterion == "squared_error":
        return weights @ (y - np.average(y, weights=weights)) ** 2
    if criterion == "absolute_error":
        return min(weights @ np.abs(y - centre) for centre in y)
    shares = np.array([weights[y == label].sum() for label in set(y)]) / weights.sum()
    return weights.sum() * (1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares))


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3), st.sampled_from([0.5, 1, 3])), min_size=2, max_size=25),
    st.sampled_from(["gini", "entropy", "squared_error", "absolute_error"]),
    st.sampled_from(["number", "subset", "one_vs_rest"]),
)
def test_the_first_split_is_the_best_of_all(rows, criterion, kind):
    x, y, weights = np.array(rows).T
    kind = "number" if criterion == "absolute_error" else kind
    values = sorted(set(x))
    if kind == "number":  # 0 stands for missing, which can go either way.
        sides = [(x <= cut) & ((x > 0) | left) for cut in values for left in (True, False)]
    else:
        sizes = range(1, len(values) if kind == "subset" else 2)
        sides = [np.isin(x, subset) for size in sizes for subset in combinations(values, size)]
    losses = [
        sum(loss_of(y[s], weights[s], criterion) for s in (side, ~side)) for side in sides if 0 < side.sum() < len(x)
    ]
    options = {} if kind == "number" else {"categorical": "x", "category_splits": kind}
    table = pd.DataFrame({"x": np.where(x > 0, x, np.nan), "y": y})
    model = treec.learn(table, "y", criterion=criterion, weights=weights, max_depth=1, prune="none", **options)
    leaves = [node.stats for node in ir.bottom_up(model.root) if isinstance(node, ir.Leaf)]
    best = min(losses, default=loss_of(y, weights, criterion))
    assert sum(leaf.weight * leaf.impurity for leaf in leaves) == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("three", {"prune": "none"}),
        ("amount", {"prune": "none", "criterion": "absolute_error", "categorical": ["x"]}),
        ("amount", {"cp": 0.001, "missing": "surrogates"}),
        ("three", {"prune": "none", "missing": "surrogates", "ordered": {'st"ep': [3, 1, 2, 0, 9, 4, 5, 6, 7]}}),
        ("three", {"prune": "none", "categorical": ["x"], "missing": "majority", "max_depth": 4}),
        ("two", {"feature_choice": "random", "max_depth": 6, "min_gain": 0.001}),
        ("three", {"algorithm": "id3", "categorical": ['st"ep'], "ignore": "x"}),
        ("three", {"algorithm": "ctree", "alpha": 0.5}),
        ("amount", {"algorithm": "ctree"}),
        ("three", {"algorithm": "chaid", "alpha": 0.3}),
        ("two", {"algorithm": "chaid", "ordered": {'st"ep': range(8)}, "ignore": "x"}),
    ],
)
def test_the_guards_send_each_training_row_where_the_grower_did(target, options):
    table = with_target(mixed_table(), target)
    model = ir.validate(treec.learn(table, target, **options))
    cells = table.astype(object).where(table.notna(), None).to_dict("records")
    rows = [{feature.name: feature.read(row[feature.name]) for feature in model.features} for row in cells]
    visits = Counter(node for row in rows for node in ir.route(model.root, row))
    assert ir.count_paths(model.root) > 3
    assert all(visits[node] == node.stats.weight for node in ir.bottom_up(model.root))
    unseen = {feature.name: "new" if feature.kind == "category" else None for feature in model.features}
    assert ir.answer(model, unseen).prediction is not None
    assert b"null" not in encode_model(model)


@pytest.mark.parametrize(
    ("low", "high", "threshold"),
    [
        (1.9, 3.0, 2.45),
        (0.1, 0.2, 0.15),
        (1e6, 2e6 + 1, 1500000.5),
        (float(np.float32(2.4)), float(np.float32(2.5)), 2.45),
        (1.0, np.nextafter(1.0, 2), 1.0),
        (-1.7e308, 1.7e308, 0.0),
        (5e-324, 1e-323, 5e-324),
        (3.0, np.inf, 3.0),
        (-np.inf, 3.0, -np.inf),
    ],
)
def test_thresholds_are_short_and_between(low, high, threshold):
    model = treec.learn(pd.DataFrame({"x": [low, high], "y": ["a", "b"]}), "y", prune="none")
    assert model.root.branches[0].guard.values.cuts == (threshold,)


def test_ties_go_to_the_earlier_column_and_the_lower_threshold():
    table = pd.DataFrame({"b": [0, 1, 2, 3], "a": [3, 2, 1, 0], "y": [0.1, 0.7, 0.7, 0.1]})
    guard = treec.learn(table, "y", max_depth=1, prune="none").root.branches[0].guard
    assert (guard.feature, guard.values.cuts) == ("b", (0.5,))


def test_a_tree_a_thousand_deep():
    table = pd.DataFrame({"x": np.arange(1100), "y": np.arange(1100) % 2})
    model = treec.learn(table, "y", prune="none")
    assert len(ir.route(model.root, {"x": 1099.0})) == 1100


def test_a_weight_counts_as_repeated_rows():
    table = with_target(mixed_table(200), "three")
    times = np.arange(200) % 3
    weighted = treec.learn(table, "three", weights=times, max_depth=3, prune="none")
    assert outline(weighted) == outline(
        treec.learn(table.loc[table.index.repeat(times)], "three", max_depth=3, prune="none")
    )


@pytest.mark.parametrize(
    "options",
    [
        {"criterion": "gini", "ccp_alpha": 0.004},
        {"criterion": "entropy", "class_weight": "balanced", "min_weight_fraction_leaf": 0.05},
        {"criterion": "squared_error", "ccp_alpha": 0.01},
        {"criterion": "absolute_error", "max_depth": 2},
    ],
)
def test_same_as_scikit_learn(options):
    trees, rng = need_module("sklearn.tree"), np.random.default_rng(1)
    x = rng.normal(size=(1500, 4)).astype(np.float32)
    y = x[:, 0] * x[:, 1] + x[:, 2] + rng.normal(size=1500)
    x[rng.random(1500) < 0.1, 2] = np.nan
    classes = "error" not in options["criterion"]
    y = np.digitize(y, [0, 1.5]) if classes else y
    theirs = (trees.DecisionTreeClassifier if classes else trees.DecisionTreeRegressor)(min_samples_leaf=25, **options)
    ours = treec.learn(x, y, min_leaf=25, prune=None if "ccp_alpha" in options else "none", **options)
    assert ours.predict(x) == pytest.approx(theirs.fit(x, y).predict(x))
    assert ir.count_paths(ours.root) == theirs.get_n_leaves()
