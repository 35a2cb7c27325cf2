"""The five fitted models that emitted code is timed on."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import lightgbm
import pandas as pd
import xgboost
from sklearn import ensemble, tree

from benchmarks import data

TABLES = {"flights": data.flights, "diamonds": data.diamonds, "cells": data.cells}
KINDS = ("tree, depth 8", "tree, 4,000 leaves", "forest 50×8", "LightGBM 100×6", "XGBoost 100×6")
TRAINING_ROWS = 40_000

Task = Literal["classes", "regression"]


class Case(NamedTuple):
    table: str
    kind: str
    task: Task
    fitted: Any
    features: pd.DataFrame
    """The whole table, shuffled, as floats. Categories are their codes, which is all that the peers take."""


def fit(table: str, kind: str, task: Task) -> Case:
    source = TABLES[table]()
    features = source.features.apply(_as_floats).sample(frac=1, random_state=0)
    target = _as_floats(source.label).astype(int) if task == "classes" else source.number
    training = features.head(TRAINING_ROWS)
    fitted = _estimator(kind, task).fit(training, target[training.index])
    return Case(table, kind, task, fitted, features.reset_index(drop=True))


def cases(kinds: tuple[str, ...] = KINDS, tasks: tuple[Task, ...] = ("classes", "regression")) -> Iterator[Case]:
    return (fit(table, kind, task) for kind in kinds for task in tasks for table in TABLES)


def _as_floats(column: pd.Series) -> pd.Series:
    return (column if pd.api.types.is_numeric_dtype(column) else column.astype("category").cat.codes).astype(float)


def _estimator(kind: str, task: Task) -> Any:
    library, name, options = {
        KINDS[0]: (tree, "DecisionTree", {"max_depth": 8}),
        KINDS[1]: (tree, "DecisionTree", {"max_leaf_nodes": 4000}),
        KINDS[2]: (ensemble, "RandomForest", {"n_estimators": 50, "max_depth": 8, "max_features": "sqrt"}),
        KINDS[3]: (
            lightgbm,
            "LGBM",
            {"n_estimators": 100, "max_depth": 6, "num_leaves": 64, "verbose": -1, "n_jobs": 1},
        ),
        # m2cgen cannot read the defaults for these last two.
        KINDS[4]: (
            xgboost,
            "XGB",
            {"n_estimators": 100, "max_depth": 6, "n_jobs": 1, "base_score": 0.5, "num_parallel_tree": 1},
        ),
    }[kind]
    return getattr(library, name + ("Classifier" if task == "classes" else "Regressor"))(random_state=0, **options)
