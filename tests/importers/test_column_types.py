"""Columns whose type changes how a library reads them."""

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeRegressor

import treec
from tests.importers.fitting import assert_agrees

LONG_CODES = [0, 202401010000000001, 202401010000000002, 202401010000000003]


def fit(estimator, values, dtype=None):
    """The estimator, fitted to tell the values apart, and a table with each value once."""
    frame = pd.DataFrame({"x": pd.Series(values * 40, dtype=dtype)})
    return estimator.fit(frame, [10.0 * at for at in range(len(values))] * 40), frame[: len(values)]


def assert_agrees_through_csv(fitted, frame, tmp_path, **options):
    model, expected = assert_agrees(fitted, **options), fitted.predict(frame)
    assert len(set(expected)) == len(frame)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    assert model.predict(frame) == pytest.approx(expected, abs=1e-5)
    assert model.predict(tmp_path / "rows.csv") == pytest.approx(expected, abs=1e-5)
    assert treec.verify(model, frame, against=fitted, targets=["python", "sqlite"])
    return model


@pytest.mark.parametrize(
    ("estimator", "dtype"),
    [
        (make_pipeline(OneHotEncoder(handle_unknown="ignore"), DecisionTreeRegressor()), "int64"),
        (make_pipeline(OrdinalEncoder(), DecisionTreeRegressor()), "int64"),
        (HistGradientBoostingRegressor(max_iter=3), "category"),
        (lgb.LGBMRegressor(n_estimators=10, learning_rate=1, max_cat_to_onehot=9, verbose=-1), "category"),
        (xgb.XGBRegressor(n_estimators=3, enable_categorical=True, reg_lambda=0), "category"),
    ],
)
def test_codes_too_long_for_a_double_stay_apart(estimator, dtype, tmp_path):
    model = assert_agrees_through_csv(*fit(estimator, LONG_CODES, dtype), tmp_path)
    assert model.features[0].levels == tuple(map(str, LONG_CODES))


@pytest.mark.parametrize(
    "step",
    [
        OneHotEncoder(handle_unknown="ignore"),
        OrdinalEncoder(),
        SimpleImputer(missing_values=-99.9, strategy="constant", fill_value=7, add_indicator=True),
    ],
)
def test_a_32_bit_category_or_marker_matches_the_number_as_it_is_written(step, tmp_path):
    fitted, frame = fit(make_pipeline(step, DecisionTreeRegressor()), [-99.9, 0.1, 0.2, 0.3], np.float32)
    assert_agrees_through_csv(fitted, frame, tmp_path)


@pytest.mark.parametrize(
    ("estimator", "values", "dtype"),
    [
        (DecisionTreeRegressor(), [False, True, None], object),
        (HistGradientBoostingRegressor(max_iter=3), [False, True, None], "boolean"),
        (HistGradientBoostingRegressor(max_iter=3), [False, True], "category"),
        (lgb.LGBMRegressor(n_estimators=3, verbose=-1), [False, True], "category"),
    ],
)
def test_the_table_shows_booleans_of_every_dtype(estimator, values, dtype, tmp_path):
    fitted, frame = fit(estimator, values, dtype)
    assert assert_agrees_through_csv(fitted, frame, tmp_path, data=frame).features[0].kind == "boolean"
