import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, RobustScaler

import treec
from tests.importers.fitting import NUMBERS, TEXTS, assert_agrees, table, target
from treec.importers.lightgbm import read_lightgbm
from treec.ir import answer

FEW = {"n_estimators": 4, "num_leaves": 7, "n_jobs": 1, "verbose": -1, "min_data_per_group": 5, "cat_smooth": 1}


@pytest.mark.parametrize(
    ("estimator", "task"),
    [
        (lgb.LGBMClassifier(**FEW, sigmoid=2), "binary"),
        (lgb.LGBMClassifier(**FEW), "words"),
        (lgb.LGBMClassifier(**FEW, objective="multiclassova", sigmoid=0.7), "three"),
        (lgb.LGBMClassifier(**FEW, objective="cross_entropy"), "binary"),
        (lgb.LGBMClassifier(**FEW, boosting_type="rf", subsample=0.7, subsample_freq=1), "three"),
        (lgb.LGBMClassifier(**FEW, objective="l2", boosting_type="rf", subsample=0.7, subsample_freq=1), "binary"),
        (lgb.LGBMRegressor(**FEW, boosting_type="dart", skip_drop=0, drop_rate=0.5), "number"),
        (lgb.LGBMRegressor(**FEW, zero_as_missing=True), "number"),
        (lgb.LGBMRegressor(**FEW, use_missing=False), "number"),
        (lgb.LGBMRegressor(**FEW, reg_sqrt=True), "number"),
        *[
            (lgb.LGBMRegressor(**FEW, objective=objective), "positive")
            for objective in ("poisson", "gamma", "tweedie", "huber", "quantile", "mape", "fair", "l1")
        ],
    ],
)
def test_wrappers_boosters_and_files(estimator, task, tmp_path):
    fitted = estimator.fit(table(), target(task))
    assert_agrees(fitted)
    fitted.booster_.save_model(tmp_path / "model.txt")
    assert_agrees(fitted.booster_, treec.load(tmp_path / "model.txt"))


def test_ranking():
    assert_agrees(lgb.LGBMRanker(**FEW).fit(table(), target("three"), group=[30] * 10))


def test_missing_scores_as_zero_when_training_had_none():
    x = np.linspace(-10, -5, 100).reshape(-1, 1)
    model = assert_agrees(lgb.LGBMRegressor(**FEW).fit(x, x[:, 0]))
    assert answer(model, {"Column_0": None}) == answer(model, {"Column_0": 0.0}) != answer(model, {"Column_0": -9.0})


def test_a_missing_category_is_not_category_zero():
    codes = np.arange(300).reshape(-1, 1) % 3
    model = assert_agrees(lgb.LGBMRegressor(**FEW).fit(codes, codes[:, 0] == 0, categorical_feature=[0]))
    assert answer(model, {"Column_0": None}) != answer(model, {"Column_0": 0})


def test_a_constant_model():
    fitted = lgb.LGBMRegressor(**FEW).fit(table(), np.full(300, 2.5))
    assert answer(assert_agrees(fitted), {}).prediction == 2.5


def test_categories_by_name():
    frame = table(["age", "home", "debt", "records", "zone"], categories=["home", "zone"])
    frame["records"] = pd.Categorical(frame.records, ["yes", "no"], ordered=True)
    frame.insert(0, "constant", pd.Categorical(["same"] * 300))
    fitted = lgb.LGBMRegressor(**FEW).fit(frame, target("number"))
    model = assert_agrees(fitted)
    assert [feature.kind for feature in model.inputs] == ["number", "category", "number", "category", "code"]
    assert model.predict(frame) == pytest.approx(fitted.predict(frame))
    assert_agrees(fitted.booster_, read_lightgbm(fitted.booster_.model_to_string().replace("\n", "\r\n")))


def test_the_table_settles_what_lightgbm_forgets():
    records = pd.Categorical(table(TEXTS).records, ordered=True)
    frame = pd.DataFrame({"is young": (table().age < 40).astype(int), "has records": records})
    fitted = lgb.LGBMRegressor(**FEW).fit(frame, target("number"))
    with pytest.raises(treec.UnsupportedError, match="data=frame"):
        treec.convert(fitted)
    assert assert_agrees(fitted, data=frame).predict(frame) == pytest.approx(fitted.predict(frame))


def test_names_with_spaces():
    frame = table().rename(columns={"age": "my age"})
    fitted = lgb.LGBMRegressor(**FEW).fit(frame, target("number"))
    assert treec.convert(fitted).predict(frame) == pytest.approx(fitted.predict(frame))


def test_a_pipeline():
    columns = make_column_transformer((OneHotEncoder(), TEXTS), (RobustScaler(), NUMBERS))
    assert_agrees(make_pipeline(columns, lgb.LGBMClassifier(**FEW)).fit(table(NUMBERS + TEXTS), target("words")))


def test_early_stopping():
    settings = {"objective": "regression", "verbose": -1, "num_threads": 1}
    booster = lgb.train(settings, lgb.Dataset(table(), target("number")), 20, keep_training_booster=True)
    booster.best_iteration = 5
    assert len(assert_agrees(booster).trees) == 5


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"linear_tree": True}, "linear leaves"),
        ({"objective": lambda y, p: (p - y, np.ones_like(y))}, "custom objective"),
        ({"objective": "cross_entropy_lambda"}, "cross_entropy_lambda"),
    ],
)
def test_refusals_name_the_cause(settings, named):
    fitted = lgb.LGBMRegressor(**FEW, **settings).fit(table(), target("binary"))
    for source in (fitted, fitted.booster_):
        with pytest.raises(treec.UnsupportedError, match=named):
            treec.convert(source)
