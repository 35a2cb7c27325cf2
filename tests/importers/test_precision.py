"""Pipelines that scale in 32 bits. XGBoost splits on training values, so one wrong bit shows on ordinary rows."""

import numpy as np
import pytest
import xgboost as xgb
from sklearn import preprocessing as p
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import treec
from tests.importers.fitting import NUMBERS, TEXTS, assert_agrees, table, target

SINGLES = table().astype(np.float32)


def fit(steps, frame):
    return make_pipeline(*steps, xgb.XGBRegressor(n_estimators=4, max_depth=4, n_jobs=1)).fit(frame, target("number"))


def assert_agrees_on(frame, fitted, **options):
    assert assert_agrees(fitted, **options).predict(frame) == pytest.approx(fitted.predict(frame), abs=1e-5)


@pytest.mark.parametrize(
    "steps",
    [
        [p.MinMaxScaler((-0.1, 0.7), clip=True)],
        [p.RobustScaler()],
        [p.MaxAbsScaler(), p.StandardScaler()],
        [SimpleImputer(add_indicator=True), p.StandardScaler()],
    ],
)
def test_steps_that_record_their_precision(steps, caplog):
    assert_agrees_on(SINGLES, fit(steps, SINGLES))
    assert not caplog.text


@pytest.mark.parametrize("age", [np.float32, np.int8, np.int32, np.float64])
def test_the_table_gives_the_precision(age, caplog):
    frame = SINGLES.astype({"age": age})
    fitted = fit([p.StandardScaler()], frame)
    assert_agrees_on(frame, fitted, data=frame.head())
    assert not caplog.text
    treec.convert(fitted)
    assert "float32" in caplog.text


def test_each_part_has_its_own_precision():
    frame = table(NUMBERS + TEXTS).astype({"income": np.float32})
    encoder = make_pipeline(p.OneHotEncoder(dtype=np.float32), p.StandardScaler(with_mean=False))
    columns = make_column_transformer((p.StandardScaler(), ["income"]), (p.RobustScaler(), ["debt"]), (encoder, TEXTS))
    columns.set_params(transformer_weights={"standardscaler": 0.3})
    assert_agrees_on(frame, fit([columns, p.MinMaxScaler()], frame), data=frame)


def test_an_estimator_that_compares_in_64_bits():
    fitted = make_pipeline(p.MinMaxScaler(), HistGradientBoostingRegressor(max_iter=3))
    assert_agrees_on(SINGLES, fitted.fit(SINGLES, target("number")))


def test_categories_are_verified_in_64_bits():
    frame = table(["zone"]).assign(zone=lambda rows: rows.zone + 2**30, unused=0.1)
    assert_agrees_on(frame, fit([p.OneHotEncoder(sparse_output=False)], frame))


def test_16_bits_are_refused():
    with pytest.raises(treec.UnsupportedError, match="16 bits"):
        treec.convert(fit([p.MaxAbsScaler()], table().astype(np.float16)))
