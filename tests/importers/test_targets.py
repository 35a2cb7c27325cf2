"""Imported models give their source's answers in Python, SQL and Bash."""

import sqlite3
from contextlib import closing

import lightgbm as lgb
import pandas as pd
import pytest
import xgboost as xgb
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import treec
from tests.importers.fitting import NUMBERS, TEXTS, table, target
from tests.support import need_reference

TARGETS = ["python", "sqlite", "bash"]
FEW = {"n_estimators": 3, "max_depth": 3, "n_jobs": 1, "random_state": 0}
ENCODING = make_column_transformer((OneHotEncoder(sparse_output=False), TEXTS), (StandardScaler(), NUMBERS))


def assert_all_ran_and_agree(verification):
    assert verification.ok, verification
    assert all(result.rows for result in verification.results), verification


@pytest.mark.parametrize(
    ("estimator", "task"),
    [
        (make_pipeline(ENCODING, RandomForestClassifier(**FEW)), "words"),
        (xgb.XGBClassifier(**FEW, enable_categorical=True, base_score=0.4), "binary"),
        (lgb.LGBMRegressor(**FEW, objective="poisson", zero_as_missing=True, verbose=-1), "positive"),
    ],
)
def test_fitted_models(estimator, task):
    fitted = estimator.fit(table(NUMBERS + TEXTS, categories=TEXTS), target(task))
    assert_all_ran_and_agree(treec.verify(treec.convert(fitted), against=fitted, targets=TARGETS))


def test_verify_notices_another_estimator():
    fitted, other = (xgb.XGBRegressor(**FEW, learning_rate=rate).fit(table(), target("number")) for rate in (0.3, 0.31))
    assert treec.verify(treec.convert(fitted), against=other, targets=["python"]).mismatches


@pytest.mark.parametrize("name", ["pmml_rpart_audit_surrogates", "pmml_dmg_ruleset_compound", "lgb_categorical"])
def test_files(name):
    folder = need_reference(f"models/{name}")
    model = treec.load(next(folder.glob("model.*")))
    assert_all_ran_and_agree(treec.verify(model, folder / "input.csv", targets=TARGETS))


def test_a_thousand_trees_give_one_query_and_one_module():
    rows = table(missing=False)
    fitted = xgb.XGBClassifier(n_estimators=1000, max_depth=1, n_jobs=1).fit(rows, target("binary"))
    model, module = treec.convert(fitted), {}
    exec(treec.compile(model, "python"), module)
    assert module["predict_many"](list(rows.itertuples(index=False))) == fitted.predict(rows).tolist()
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("people", database, index=False)
        scored = pd.read_sql(treec.compile(model, "sql", table="people"), database)
    assert scored.prediction.tolist() == fitted.predict(rows).tolist()


def test_a_chain_200_deep():
    fitted = DecisionTreeClassifier().fit([[float(x)] for x in range(201)], [x % 2 for x in range(201)])
    assert fitted.get_depth() == 200
    assert_all_ran_and_agree(treec.verify(treec.convert(fitted), against=fitted, targets=TARGETS))
