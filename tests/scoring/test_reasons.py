import numpy as np
import pandas as pd
import pytest

import treec
from tests.random_models import random_model, random_rows
from tests.support import EXAMPLES, need_module
from treec.ir import Branch, Condition, Ensemble, Feature, Leaf, Node, Numbers, Stats, Tree, answer, find_leaf, truth
from treec.scoring.contributions import Contributions
from treec.scoring.scorer import read_inputs
from treec.tables.options import ReadOptions

XY = (Feature("x", "number"), Feature("y", "number"))


def split(name, low, high, stats=None):
    return Node((Branch(Condition(name, Numbers.at_most(0)), low),), high, stats)


def test_a_reason_is_in_the_users_terms_and_keeps_the_index():
    frame = pd.DataFrame({"temperature": [36.6, None], "contact": False}, index=["ann", "bo"])
    explained = treec.load(EXAMPLES / "quarantine.tree").explain(frame)
    assert explained.loc["ann"].tolist() == ["go home", 2, "temperature < 37.3 and contact == false"]
    assert explained.loc["bo", "prediction"] is None
    assert "no answer" in explained.loc["bo", "reason"] and "temperature is missing" in explained.loc["bo", "reason"]


def test_the_rule_named_holds_for_the_row_and_has_its_leaf(path):
    for seed in range(60):
        model = random_model(seed)
        rules, rows = model.rules(), random_rows(model, seed, 20)
        for row, number in zip(rows, model.explain(rows)["rule"], strict=True):
            if number is pd.NA:
                assert answer(model, row).prediction is None
            else:
                assert truth(rules[number - 1].guard, row)
                assert rules[number - 1].leaf is find_leaf(model.root, row)


def test_an_ensembles_reason_weighs_leaves_by_their_rows():
    by_x = split("x", Leaf(-1.0, stats=Stats(3)), Leaf(3.0, stats=Stats(1)))
    trees = (Tree(by_x), Tree(split("y", Leaf(0.5), Leaf(-0.5))), Tree(split("y", Leaf(0.0), None)))
    model = treec.Model(XY, trees, ("no", "yes"), Ensemble((0.0,), link="sigmoid"))
    assert model.explain([(1, -1), (-1, -2), (1, 1)])[["prediction", "reason"]].to_numpy().tolist() == [
        ["yes", "x = 1 (+3), y = -1 (+0.5)"],
        ["no", "x = -1 (+1), y = -2 (-0.5)"],
        [None, "no answer from tree 3, where y = 1"],
    ]


def test_contributions_add_up_to_the_raw_score_less_a_constant(path):
    for seed in range(60):
        model = random_model(seed, ensemble=True)
        rows = random_rows(model, seed, 20)
        raw = model.predict_raw(rows).reshape(len(rows), -1)[:, -1]
        (batch,) = read_inputs(model, rows, ReadOptions(), "allow")
        earned = Contributions(model).of(batch, np.full(len(rows), len(model.ensemble.base) - 1))
        rest = (raw - earned.sum(axis=1))[~np.isnan(raw)]
        np.testing.assert_allclose(rest, rest[0] if len(rest) else 0, atol=1e-12)
        assert all(model.explain(rows)["reason"])


@pytest.mark.parametrize("name", ["tree.DecisionTreeClassifier", "ensemble.RandomForestRegressor"])
def test_importances_are_scikit_learns(name):
    module, _, estimator = name.partition(".")
    x, y = need_module("sklearn.datasets").load_iris(return_X_y=True, as_frame=True)
    fitted = getattr(need_module(f"sklearn.{module}"), estimator)(max_depth=3, random_state=0).fit(x, y)
    assert treec.convert(fitted).importances == pytest.approx(dict(zip(x, fitted.feature_importances_, strict=True)))


def test_without_statistics_a_feature_earns_the_rows_that_it_tests():
    model = treec.Model(XY, (Tree(split("x", Leaf(0.0), split("y", Leaf(1.0), Leaf(2.0)))),))
    assert model.importances == pytest.approx({"x": 2 / 3, "y": 1 / 3})
    assert treec.Model(XY, (Tree(Leaf(1.0)),)).importances == {"x": 0, "y": 0}
