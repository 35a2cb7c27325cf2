"""scikit-learn's decision trees, forests and gradient boosting."""

from collections.abc import Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from treec.importers.arrays import binary_tree
from treec.importers.assembly import Predictor
from treec.importers.columns import MISSING, Column
from treec.importers.recognition import known_class
from treec.importers.refusals import several_targets
from treec.importers.rounding import last_single_within
from treec.importers.sklearn.matrix import Matrix
from treec.importers.sklearn.transformers import transform
from treec.ir import Categories, Condition, Ensemble, Label, Leaf, Link, Numbers, Stats, Subtree, Tree, UnsupportedError

LINKS: dict[str, tuple[Link, float]] = {
    "IdentityLink": ("identity", 1.0),
    "LogLink": ("exp", 1.0),
    "LogitLink": ("sigmoid", 1.0),
    "HalfLogitLink": ("sigmoid", 2.0),
    "MultinomialLogit": ("softmax", 1.0),
}


def decision_tree(estimator: Any, matrix: Matrix) -> Predictor:
    splits, classes = _Splits(estimator, matrix), classes_of(estimator)
    return Predictor([Tree(splits.build(estimator, classes))], None, classes)


def forest(estimator: Any, matrix: Matrix) -> Predictor:
    splits, classes = _Splits(estimator, matrix), classes_of(estimator)
    trees = [Tree(splits.build(tree, classes), output=None if classes else 0) for tree in estimator.estimators_]
    return Predictor(trees, Ensemble((0.0,) * max(len(classes), 1), divisor=float(len(trees))), classes)


def gradient_boosting(estimator: Any, matrix: Matrix) -> Predictor:
    start = estimator.init_
    is_constant = known_class(start, ("sklearn.DummyClassifier", "sklearn.DummyRegressor"))
    if start != "zero" and not (is_constant and start.strategy != "stratified"):
        raise UnsupportedError(f"gradient boosting that starts from init={start!r} is not supported")
    splits, classes = _Splits(estimator, matrix), classes_of(estimator)
    trees = [
        Tree(splits.build(tree, ()), float(estimator.learning_rate), output)
        for stage in estimator.estimators_
        for output, tree in enumerate(stage)
    ]
    base = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_), dtype=np.float32))
    link, scale = _link(estimator)
    ties_go_last = len(classes) == 2  # The second class wins at a raw score of exactly 0.
    ensemble = Ensemble(tuple(base[0].tolist()), link=link, scale=scale, ties="last" if ties_go_last else "first")
    return Predictor(trees, ensemble, classes)


def histogram_boosting(estimator: Any, matrix: Matrix) -> Predictor:
    categorical = estimator.is_categorical_
    if categorical is None:
        columns = [column.as_number() for column in matrix.columns]
    else:  # It encodes the categories itself and moves them to the front. Unseen ones become missing.
        encoder = estimator._preprocessor.named_transformers_["encoder"]
        encoded = transform(encoder, matrix.take(np.flatnonzero(categorical)))
        columns = [*encoded.columns, *map(Column.as_number, matrix.take(np.flatnonzero(~categorical)).columns)]
    splits = _HistogramSplits(columns)
    trees = [
        Tree(splits.build(tree), output=output) for stage in estimator._predictors for output, tree in enumerate(stage)
    ]
    link, scale = _link(estimator)
    base = tuple(np.ravel(estimator._baseline_prediction).tolist())
    return Predictor(trees, Ensemble(base, link=link, scale=scale), classes_of(estimator))


def classes_of(estimator: Any) -> tuple[Label, ...]:
    labels = [label.item() if isinstance(label, np.generic) else label for label in getattr(estimator, "classes_", ())]
    for label in labels:
        if not isinstance(label, Label):
            raise UnsupportedError(f"classes of type {type(label).__name__} are not supported; make them text")
    return tuple(labels)


def _link(estimator: Any) -> tuple[Link, float]:
    if not isinstance(estimator.loss, str) or type(estimator._loss.link).__name__ not in LINKS:
        raise UnsupportedError(f"the custom loss {type(estimator._loss).__name__} is not supported")
    return LINKS[type(estimator._loss.link).__name__]


class _Splits:
    """Builds the trees that round their inputs to 32 bits and compare them with 64-bit thresholds."""

    def __init__(self, estimator: Any, matrix: Matrix) -> None:
        if getattr(estimator, "n_outputs_", 1) > 1:
            raise several_targets(estimator.n_outputs_)
        self.columns = [column.as_number() for column in matrix.columns]
        self.at_most = cache(self._at_most)
        if matrix.is_sparse or not get_tags(estimator).input_tags.allow_nan:
            for column in self.columns:
                column.refuse(MISSING)

    def build(self, estimator: Any, classes: Sequence[Label]) -> Subtree:
        if getattr(estimator, "is_categorical_", None) is not None:
            raise UnsupportedError("a decision tree's own categorical splits are not supported; use an encoder")
        tree = estimator.tree_
        values, weights, impurities = tree.value[:, 0], tree.weighted_n_node_samples, tree.impurity.tolist()
        features, thresholds = tree.feature.tolist(), tree.threshold.tolist()
        missing_left = tree.missing_go_to_left.tolist()
        if classes:
            counts = map(tuple, (values * weights[:, None]).round(9).tolist())
            stats = [*map(Stats, weights.tolist(), counts, repeat(None), impurities)]
            answers = [classes[best] for best in values.argmax(axis=1).tolist()]
            scores: Sequence[Any] = [*map(tuple, values.tolist())]
        else:
            answers, scores = values[:, 0].tolist(), [None] * tree.node_count
            stats = [*map(Stats, weights.tolist(), repeat(None), values[:, 0].tolist(), impurities)]
        return binary_tree(
            tree.children_left.tolist(),
            tree.children_right.tolist(),
            stats,
            lambda node: self.at_most(features[node], thresholds[node], missing_left[node]),
            lambda node: Leaf(answers[node], scores[node], stats[node]),
        )

    def _at_most(self, feature: int, threshold: float, missing_left: int) -> Condition:
        return self.columns[feature].condition(Numbers.at_most(last_single_within(threshold), bool(missing_left)))


class _HistogramSplits:
    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.at_most = cache(self._at_most)

    def build(self, tree: Any) -> Subtree:
        nodes = {field: tree.nodes[field].tolist() for field in tree.nodes.dtype.names}
        stats = [Stats(float(count)) for count in nodes["count"]]

        def goes_left(node: int) -> Condition:
            feature: int = nodes["feature_idx"][node]
            missing_left = bool(nodes["missing_go_to_left"][node])
            if not nodes["is_categorical"][node]:
                return self.at_most(feature, nodes["num_threshold"][node], missing_left)
            bitset = tree.raw_left_cat_bitsets[nodes["bitset_idx"][node]].astype("<u4").view(np.uint8)
            codes = np.flatnonzero(np.unpackbits(bitset, bitorder="little")).tolist()
            return self.columns[feature].condition(Categories.of(codes, missing_left))

        left = [-1 if is_leaf else child for is_leaf, child in zip(nodes["is_leaf"], nodes["left"], strict=True)]
        return binary_tree(
            left, nodes["right"], stats, goes_left, lambda node: Leaf(nodes["value"][node], None, stats[node])
        )

    def _at_most(self, feature: int, threshold: float, missing_left: bool) -> Condition:
        return self.columns[feature].condition(Numbers.at_most(threshold, missing_left))
