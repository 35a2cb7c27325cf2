"""The SQL that other exporters write: orbital for scikit-learn's models, and sqlgbm for LightGBM's and XGBoost's."""

import re

import orbital
import sqlgbm
from sklearn.pipeline import Pipeline

from benchmarks.models import Case

TABLE = "t"


def peer_name(case: Case) -> str:
    return "orbital" if type(case.fitted).__module__.startswith("sklearn") else "sqlgbm"


def peer_queries(case: Case, dialect: str) -> list[str]:
    """Queries whose only column is the prediction: one for each shape that the peer offers."""
    if peer_name(case) == "sqlgbm":
        converter = sqlgbm.SQLGBM(case.fitted, case.features)
        query = converter.generate_query(TABLE, "prediction" if case.task == "classes" else "raw")
        return [re.sub("`", '"', query)]  # It quotes names only for MySQL and SQLite.
    types = {name: orbital.types.DoubleColumnType() for name in case.features}
    pipeline = orbital.parse_pipeline(Pipeline([("model", case.fitted)]), types)
    column = "output_label" if case.task == "classes" else "variable"
    shapes = [False, True] if hasattr(case.fitted, "estimators_") else [False]
    queries = (orbital.export_sql(TABLE, pipeline, dialect, separate_trees=separate) for separate in shapes)
    return [f'SELECT "{column}" FROM ({query}) AS scored' for query in queries]
