"""The scikit-learn estimators."""

import pytest

import treec
from tests.learners.samples import mixed_table
from tests.support import need_module

need_module("sklearn")

from sklearn.compose import ColumnTransformer  # noqa: E402
from sklearn.model_selection import GridSearchCV  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.utils.estimator_checks import check_estimator  # noqa: E402


@pytest.mark.parametrize(
    "estimator",
    [
        *map(treec.TreeClassifier, ("cart", "id3", "c45", "ctree", "chaid")),
        *map(treec.TreeRegressor, ("cart", "ctree")),
        treec.TreeClassifier("forest", trees=3),
        treec.TreeRegressor("forest", trees=3),
    ],
    ids=repr,
)
def test_scikit_learn_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_text_columns_in_a_pipeline_and_a_grid_search():
    table = mixed_table()
    chosen = ColumnTransformer([("keep", "passthrough", ["x", "colour"])]).set_output(transform="pandas")
    grid = {"treeclassifier__max_depth": [0, 3], "treeclassifier__algorithm": ["cart", "c45"]}
    search = GridSearchCV(make_pipeline(chosen, treec.TreeClassifier()), grid, cv=2).fit(table, table["three"])
    tree = search.best_estimator_[-1]
    assert tree.max_depth == 3
    assert [feature.kind for feature in tree.model_.inputs] == ["number", "category"]
    assert tree.feature_importances_.sum() == pytest.approx(1)
