import json
from math import inf, nextafter

import numpy as np
import pytest
import xgboost as xgb
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import treec
from tests.importers.fitting import NUMBERS, TEXTS, assert_agrees, table, target
from treec.importers.xgboost import read_xgboost
from treec.ir import answer

FEW = {"n_estimators": 4, "max_depth": 3, "n_jobs": 1}


def saved_and_loaded(fitted, folder):
    fitted.save_model(folder / "model.json")
    return treec.load(folder / "model.json")


@pytest.mark.parametrize(
    ("estimator", "task"),
    [
        (xgb.XGBClassifier(**FEW), "binary"),
        (xgb.XGBClassifier(**FEW, base_score=0.4, tree_method="exact", gamma=3), "binary"),
        (xgb.XGBClassifier(**FEW), "three"),
        (xgb.XGBClassifier(**FEW, objective="multi:softmax", num_parallel_tree=2), "three"),
        (xgb.XGBClassifier(**FEW, booster="dart", rate_drop=0.5), "three"),
        (xgb.XGBRFClassifier(**FEW), "binary"),
        (xgb.XGBRFRegressor(**FEW), "number"),
        (xgb.XGBRegressor(**FEW, objective="reg:logistic"), "binary"),
        (xgb.XGBRegressor(**FEW, objective="binary:logitraw"), "binary"),
        (xgb.XGBRegressor(**FEW, objective="reg:quantileerror", quantile_alpha=0.7), "number"),
        *[
            (xgb.XGBRegressor(**FEW, objective=objective), "positive")
            for objective in ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "reg:absoluteerror")
        ],
    ],
)
def test_wrappers_boosters_and_files(estimator, task, tmp_path):
    fitted = estimator.fit(table(), target(task))
    assert_agrees(fitted)
    assert_agrees(fitted.get_booster(), saved_and_loaded(fitted, tmp_path))


@pytest.mark.parametrize("objective", ["binary:logitraw", "reg:squarederror"])
def test_a_classifier_takes_any_score_for_a_probability(objective):
    assert_agrees(xgb.XGBClassifier(**FEW, objective=objective).fit(table(), target("binary")))


def test_a_slice_that_forgets_category_names_takes_codes(caplog):
    frame = table(["age", "zone"], categories=["zone"])
    booster = xgb.XGBRegressor(**FEW, enable_categorical=True).fit(frame, target("number")).get_booster()[:3]
    theirs = booster.predict(xgb.DMatrix(frame, enable_categorical=True))
    assert treec.convert(booster, data=frame).predict(frame) == pytest.approx(theirs)
    assert not caplog.text
    forgets = not json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["cats"]["enc"]
    given = frame.assign(zone=frame.zone.cat.codes) if forgets else frame
    assert treec.convert(booster).predict(given) == pytest.approx(theirs)
    assert ("no category names for 'zone'" in caplog.text) == forgets


def test_darts_weights_are_found_in_either_layout_and_an_unknown_field_is_refused():
    booster = xgb.XGBRegressor(**FEW, booster="dart", rate_drop=0.9).fit(table(), target("number")).get_booster()
    document = json.loads(booster.save_raw("json"))
    saved = document["learner"]["gradient_booster"]
    forest = saved.get("gbtree", saved)["model"]
    weights = saved.get("weight_drop") or forest.pop("weight_drop")
    assert set(weights) != {1.0}

    def read(layout):
        return read_xgboost(json.dumps({**document, "learner": {**document["learner"], "gradient_booster": layout}}))

    for layout in (
        {"name": "dart", "gbtree": {"name": "gbtree", "model": forest}, "weight_drop": weights},
        {"name": "gbtree", "model": {**forest, "weight_drop": weights}},
    ):
        assert [tree.weight for tree in read(layout).trees] == weights
    with pytest.raises(treec.ModelError, match="unknown field `tree_scales`"):
        read({"name": "gbtree", "model": {**forest, "tree_scales": weights}})


def test_ranking_and_survival():
    assert_agrees(xgb.XGBRanker(**FEW).fit(table(), target("three"), qid=np.arange(300) // 30))
    times = xgb.DMatrix(table(), label_lower_bound=target("positive"), label_upper_bound=target("positive"))
    assert_agrees(xgb.train({"objective": "survival:aft", "max_depth": 3, "nthread": 1}, times, 3))


@pytest.mark.parametrize("one_hot_up_to", [1, 10])
def test_categories_by_name(one_hot_up_to, tmp_path):
    frame = table(["age", "home", "zone"], categories=["home", "zone"]).assign(flag=table(TEXTS).records == "no")
    fitted = xgb.XGBRegressor(**FEW, enable_categorical=True, max_cat_to_onehot=one_hot_up_to)
    model = assert_agrees(fitted.fit(frame, target("number")))
    assert [feature.kind for feature in model.features] == ["number", "category", "code", "boolean"]
    assert_agrees(fitted.get_booster(), saved_and_loaded(fitted, tmp_path))


def test_category_codes():
    fitted = xgb.XGBRegressor(**FEW, enable_categorical=True, feature_types=["q", "c"])
    assert_agrees(fitted.fit(table(["debt", "zone"]).to_numpy(), target("number")))


def test_categories_that_xgboost_garbles():
    frame = table(["records"]).replace({"no": "éa", "yes": "ñ"}).astype("category")
    fitted = xgb.XGBRegressor(**FEW, enable_categorical=True).fit(frame, target("number"))
    garbles = xgb.__version__.startswith(("3.1.", "3.2."))
    if garbles:
        with pytest.raises(treec.UnsupportedError, match="data=frame"):
            treec.convert(fitted)
    model = treec.convert(fitted, data=frame if garbles else None)
    assert [answer(model, {"records": text}).prediction for text in frame.records] == pytest.approx(
        fitted.predict(frame)
    )


def test_a_number_that_stands_for_missing():
    assert_agrees(xgb.XGBRegressor(**FEW, missing=0.0).fit(table(), target("number")))


@pytest.mark.parametrize("sparse_threshold", [0, 1])
def test_zero_is_missing_in_a_sparse_pipeline(sparse_threshold):
    parts = (OneHotEncoder(handle_unknown="ignore"), TEXTS), (StandardScaler(with_mean=False), NUMBERS)
    pipeline = make_pipeline(
        make_column_transformer(*parts, sparse_threshold=sparse_threshold), xgb.XGBClassifier(**FEW)
    )
    assert_agrees(pipeline.fit(table(NUMBERS + TEXTS), target("binary")))


def test_early_stopping_is_applied_as_the_object_applies_it(tmp_path, caplog):
    fitted = xgb.XGBRegressor(n_estimators=20, max_depth=2, n_jobs=1).fit(table(), target("number"))
    fitted.get_booster().best_iteration = 5
    assert len(assert_agrees(fitted).trees) == len(saved_and_loaded(fitted, tmp_path).trees) == 6
    booster = fitted.get_booster()
    assert len(assert_agrees(booster).trees) == len(saved_and_loaded(booster, tmp_path).trees) == 20
    assert "best 6 of 20" in caplog.text
    assert "all 20 rounds" in caplog.text


@pytest.mark.parametrize("cut", [0.1, 93.0])
def test_rows_on_a_split(cut):
    fitted = xgb.XGBRegressor(n_estimators=1, n_jobs=1).fit([[cut - 1]] * 9 + [[cut]] * 9, [0] * 9 + [1] * 9)
    model = treec.convert(fitted)
    [edge] = model.trees[0].root.branches[0].guard.values.cuts
    rows = [cut, nextafter(cut, inf), nextafter(cut, -inf), edge, nextafter(edge, inf)]
    theirs = fitted.predict(np.array(rows).reshape(-1, 1))
    assert len(set(theirs)) == 2
    assert [answer(model, {"f0": x}).prediction for x in rows] == pytest.approx(theirs)


def test_the_layout_of_older_versions():
    """They wrote one base score without brackets, flags as booleans, and NaN as a categorical split's threshold."""
    fitted = xgb.XGBRegressor(**FEW, enable_categorical=True, feature_types=["q", "c"], base_score=0.4)
    booster = fitted.fit(table(["debt", "zone"]).to_numpy(), target("number")).get_booster()
    document = json.loads(booster.save_raw("json"))
    document["learner"]["learner_model_param"]["base_score"] = "4E-1"
    forest = document["learner"]["gradient_booster"]["model"]
    del forest["cats"], forest["iteration_indptr"]
    for tree in forest["trees"]:
        tree["default_left"] = [*map(bool, tree["default_left"])]
        for node in tree["categories_nodes"]:
            tree["split_conditions"][node] = float("nan")
    assert_agrees(booster, read_xgboost(json.dumps(document)))


@pytest.mark.parametrize(
    ("estimator", "targets", "named"),
    [
        (xgb.XGBRegressor(booster="gblinear", n_estimators=2), target("number"), "gblinear"),
        (xgb.XGBClassifier(**FEW, objective="binary:hinge"), target("binary"), "binary:hinge"),
        (xgb.XGBRegressor(**FEW, objective="multi:softprob", num_class=3), target("three"), "in a regressor"),
        (
            xgb.XGBRegressor(**FEW, objective=lambda y, p: (p - y, np.ones_like(y))),
            target("number"),
            "custom objective",
        ),
        (xgb.XGBRegressor(**FEW), np.column_stack([target("number")] * 2), "several targets"),
        (xgb.XGBClassifier(**FEW, multi_strategy="multi_output_tree"), target("three"), "vector leaves"),
    ],
)
def test_refusals_name_the_cause(estimator, targets, named):
    with pytest.raises(treec.UnsupportedError, match=named):
        treec.convert(estimator.fit(table(), targets))
