"""Every learner as a scikit-learn estimator. The fitted treec model is `model_`."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from treec.extras import import_extra
from treec.learners.api import learn
from treec.learners.arrays import Array
from treec.learners.options import SPECS

if not TYPE_CHECKING:
    import_extra("sklearn", "sklearn", "an estimator")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

MOST_COPIES = 10
"""Whole weights that average more are taken for importances, as a survey's are, and not for counts."""


class _TreeEstimator(BaseEstimator):
    algorithm: str

    def __init__(
        self,
        algorithm: str = "cart",
        *,
        criterion: str | None = None,
        max_depth: int | None = None,
        min_split: int | None = None,
        min_leaf: int | None = None,
        min_weight_fraction_leaf: float | None = None,
        min_gain: float | None = None,
        missing: str | None = None,
        categorical: Any = None,
        ordered: Any = None,
        category_splits: str | None = None,
        feature_choice: str | None = None,
        class_weight: Any = None,
        prune: str | None = None,
        cp: float | None = None,
        ccp_alpha: float | None = None,
        confidence: float | None = None,
        alpha: float | None = None,
        bins: int | None = None,
        validation: float | None = None,
        folds: int | None = None,
        trees: int | None = None,
        max_features: Any = None,
        bootstrap: bool | None = None,
        threads: int | None = None,
        seed: int | None = None,
    ) -> None:
        for name, value in dict(locals()).items():
            if name != "self":
                setattr(self, name, value)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)
        shares = self.model_.importances
        return np.array([shares.get(name, 0.0) for name in self._names()])

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)]))

    def _table(self, x: Any, reset: bool) -> pd.DataFrame:
        """A data frame keeps its text and categories; anything else must be numbers."""
        if not reset:
            check_is_fitted(self)
        if isinstance(x, pd.DataFrame):
            return validate_data(self, x, reset=reset, skip_check_array=True).set_axis(self._names(), axis="columns")  # type: ignore[no-any-return]
        numbers = validate_data(self, x, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        return pd.DataFrame(numbers, columns=self._names(), copy=False)

    def _target(self, y: Any) -> tuple[Array, str]:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        values = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        return values, str(getattr(y, "name", None) or "target")

    def _learn(self, table: pd.DataFrame, target: Array, target_name: str, task: str, sample_weight: Any) -> Self:
        check_consistent_length(table, target)
        while target_name in table:
            target_name += "_"
        options = self.get_params() | {"features": self._names(), "task": task}
        if self.algorithm == "cart" and all(
            options[name] is None for name in ("prune", "cp", "ccp_alpha", "validation")
        ):
            options["prune"] = "none"
        # scikit-learn's checks set these two on any estimator that has them.
        for name in ("alpha", "min_weight_fraction_leaf"):
            if self.algorithm not in SPECS[name].algorithms:
                del options[name]
        if self.algorithm == "id3":  # scikit-learn's encoders give categories as numbers.
            options["categorical"] = self._names()
        weights = None if sample_weight is None else np.asarray(sample_weight)
        if self.algorithm == "forest" and weights is not None and _are_counts(weights, len(table)):
            rows = np.arange(len(table)).repeat(weights.astype(np.int64))
            table, target, weights = table.iloc[rows], target[rows], None
        self.model_ = learn(table, pd.Series(target, table.index, name=target_name), weights=weights, **options)
        return self


def _are_counts(weights: Array, rows: int) -> bool:
    """To scikit-learn, a weight of 2 is the row twice, and a bootstrap must then draw each copy by itself."""
    if weights.shape != (rows,) or weights.dtype.kind not in "fiu":
        return False
    return bool(0 < weights.sum() <= MOST_COPIES * rows and np.all((weights >= 0) & (weights == np.floor(weights))))


class TreeClassifier(ClassifierMixin, _TreeEstimator):
    """A tree or a forest that predicts classes, such as `TreeClassifier("c45", min_leaf=5)`.

    The parameters are the options of `treec.learn`, where `None` stands for the default. As with scikit-learn's own
    trees, CART is not pruned unless asked. A data frame can hold text and missing values. After `fit`, `model_` is the
    treec model, ready for `treec.compile`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, (labels, name) = self._table(X, reset=True), self._target(y)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        return self._learn(table, labels, name, "classification", sample_weight)

    def predict_proba(self, X: Any) -> Array:
        table = self._table(X, reset=False)
        # Large whole numbers are text to the model, and so sorted another way.
        order = np.argsort(np.array(self.model_.classes).astype(self.classes_.dtype))
        return np.asarray(self.model_.predict_proba(table))[:, order]

    def predict(self, X: Any) -> Array:
        table = self._table(X, reset=False)
        return np.asarray(self.model_.predict(table)).astype(self.classes_.dtype)


class TreeRegressor(RegressorMixin, _TreeEstimator):
    """A tree or a forest that predicts numbers, by `cart`, `ctree` or `forest`. Otherwise like `TreeClassifier`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, (numbers, name) = self._table(X, reset=True), self._target(y)
        return self._learn(table, numbers.astype(np.float64), name, "regression", sample_weight)

    def predict(self, X: Any) -> Array:
        table = self._table(X, reset=False)
        return np.asarray(self.model_.predict(table))
