"""Taking a fitted object apart: its preprocessing, its final estimator, and the importer for that."""

from collections.abc import Sequence
from functools import cached_property
from math import nan
from typing import Any

from treec.importers.assembly import Predictor
from treec.importers.columns import Column
from treec.importers.inputs import Input, numbered_inputs
from treec.importers.lightgbm import SavedLightGBM
from treec.importers.recognition import known_class, need_fitted
from treec.importers.refusals import custom_objective
from treec.importers.xgboost import SavedXGBoost
from treec.ir import Categories, Ensemble, Label, OptionError, Tree, UnsupportedError

SKLEARN_IMPORTERS = {
    f"sklearn.{family}{task}": importer
    for family, importer in {
        "DecisionTree": "decision_tree",
        "RandomForest": "forest",
        "ExtraTrees": "forest",
        "GradientBoosting": "gradient_boosting",
        "HistGradientBoosting": "histogram_boosting",
    }.items()
    for task in ("Classifier", "Regressor")
}
BOOSTERS = ("xgboost.Booster", "lightgbm.Booster")
WRAPPERS = (
    "xgboost.XGBModel",
    "xgboost.XGBClassifier",
    "xgboost.XGBRanker",
    "lightgbm.LGBMModel",
    "lightgbm.LGBMClassifier",
)
HOLDERS = {"sklearn.BaseSearchCV": "best_estimator_", "sklearn.FrozenEstimator": "estimator"}


class Fitted:
    def __init__(self, fitted: Any) -> None:
        self.steps: list[tuple[str, Any]] = []
        self.estimator = fitted
        while name := known_class(self.estimator, {*HOLDERS, "sklearn.Pipeline"}):
            if name in HOLDERS:
                if not hasattr(self.estimator, HOLDERS[name]):
                    raise UnsupportedError("the search has no best estimator; fit it, with refit left on")
                self.estimator = getattr(self.estimator, HOLDERS[name])
            else:
                *steps, (_, self.estimator) = self.estimator.steps
                self.steps += [(name, step) for name, step in steps if step is not None and step != "passthrough"]
        name = known_class(self.estimator, {*SKLEARN_IMPORTERS, *BOOSTERS, *WRAPPERS})
        if name is None:
            raise UnsupportedError(
                f"{type(self.estimator).__name__} is not supported; treec converts scikit-learn's decision trees, "
                "random forests, extra trees and (histogram) gradient boosting, XGBoost and LightGBM, "
                "and treec.load reads files"
            )
        self.class_name, self.library, self.is_booster = name, name.partition(".")[0], name in BOOSTERS
        if not self.is_booster:
            need_fitted(self.estimator)

    @cached_property
    def _saved(self) -> SavedXGBoost | SavedLightGBM:
        if self.library == "xgboost":
            booster = self.estimator if self.is_booster else self.estimator.get_booster()
            return SavedXGBoost(booster.save_raw("json").decode())
        # Like `predict`, this stops at the best iteration.
        return SavedLightGBM((self.estimator if self.is_booster else self.estimator.booster_).model_to_string())

    @property
    def column_names(self) -> list[str] | None:
        """The names that the object checks a table's columns against, if any."""
        if self.class_name == "xgboost.Booster":
            return self.estimator.feature_names or None
        names = getattr(self._first_step, "feature_names_in_", None)
        return None if names is None else [*map(str, names)]

    @property
    def _first_step(self) -> Any:
        return self.steps[0][1] if self.steps else self.estimator

    def inputs(self, names: Sequence[str] | None = None) -> list[Input]:
        if self.library != "sklearn" and not self.steps:
            inputs = self._saved.inputs()
        elif self.column_names is not None:
            inputs = [*map(Input, self.column_names)]
        else:
            inputs = numbered_inputs("x", getattr(self._first_step, "n_features_in_", self.estimator.n_features_in_))
        if names is not None and len(names) != len(inputs):
            raise OptionError(f"the estimator takes {len(inputs)} features, but {len(names)} are named")
        return inputs if names is None else [*map(Input, names)]

    def predictor(self, inputs: Sequence[Input]) -> Predictor:
        columns = [*map(Column.of, inputs)]
        if self.is_booster:
            return self._boosted(columns)
        # Boosters do not need scikit-learn, so it is imported only here.
        from treec.importers.sklearn import trees
        from treec.importers.sklearn.matrix import Matrix
        from treec.importers.sklearn.transformers import transform_in_turn

        matrix = transform_in_turn(self.steps, Matrix(columns, [raw.dtype for raw in inputs]))
        if len(matrix.columns) != self.estimator.n_features_in_:
            raise UnsupportedError(
                f"the preprocessing gives {len(matrix.columns)} columns, but the estimator takes "
                f"{self.estimator.n_features_in_}"
            )
        if self.library == "sklearn":
            predictor: Predictor = getattr(trees, SKLEARN_IMPORTERS[self.class_name])(self.estimator, matrix)
            return predictor
        columns = list(matrix.columns)
        if self.library == "xgboost" and matrix.is_sparse:  # To XGBoost, what a sparse matrix leaves out is missing.
            columns = [column.replace(Categories.of([0]), None) for column in columns]
        return self._wrapped(columns, trees.classes_of(self.estimator))

    def _boosted(self, columns: Sequence[Column]) -> Predictor:
        saved = self._saved
        if isinstance(saved, SavedLightGBM):
            return saved.predictor(columns)
        if self.is_booster:
            return saved.predictor(columns, saved.rounds, nan)
        best, missing = saved.learner.attributes.best_iteration, self.estimator.missing
        return saved.predictor(columns, saved.rounds if best is None else best + 1, nan if missing is None else missing)

    def _wrapped(self, columns: Sequence[Column], classes: tuple[Label, ...]) -> Predictor:
        settings = self.estimator.get_params()
        if callable(settings.get("objective")):
            raise custom_objective()
        if settings.get("pred_early_stop"):
            raise UnsupportedError("pred_early_stop is not supported")
        predictor = self._boosted(columns)
        assert predictor.ensemble is not None
        outputs = len(predictor.ensemble.base)
        if len(classes) == 2 and outputs == 1 and predictor.ensemble.link == "identity":
            return _with_complement(predictor.trees, predictor.ensemble, classes)
        two_sided = outputs == 1 and predictor.ensemble.link == "sigmoid"
        if len(classes) != (2 if classes and two_sided else outputs if outputs > 1 else 0):
            kind = f"a classifier of {len(classes)} classes" if classes else "a regressor"
            raise UnsupportedError(f"the objective {settings.get('objective')!r} is not supported in {kind}")
        return predictor._replace(classes=classes)


def _with_complement(trees: Sequence[Tree], ensemble: Ensemble, classes: tuple[Label, ...]) -> Predictor:
    """A classifier takes any single score for its second class's probability, and 1 minus that for its first's."""
    both = [Tree(tree.root, sign * tree.weight, output) for tree in trees for output, sign in enumerate((-1, 1))]
    [base] = ensemble.base
    return Predictor(both, Ensemble((ensemble.divisor - base, base), ensemble.divisor), classes)
