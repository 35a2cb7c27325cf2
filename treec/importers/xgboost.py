"""XGBoost models, from their JSON."""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import pairwise
from math import isnan, log, nan
from typing import Any

from treec.files import errors_in
from treec.importers import xgboost_layout as layout
from treec.importers.arrays import SplitColumns, binary_tree
from treec.importers.assembly import Predictor, assemble
from treec.importers.columns import Column
from treec.importers.inputs import Input, numbered_inputs
from treec.importers.refusals import needs_table, several_targets
from treec.importers.rounding import single
from treec.ir import (
    Categories,
    Condition,
    Ensemble,
    Leaf,
    Link,
    Model,
    ModelError,
    Numbers,
    Stats,
    Subtree,
    Tree,
    UnsupportedError,
)
from treec.notices import notice

OBJECTIVES: dict[Link, str] = {
    "identity": "reg:squarederror reg:linear reg:squaredlogerror reg:pseudohubererror reg:absoluteerror "
    "reg:quantileerror binary:logitraw rank:pairwise rank:ndcg rank:map",
    "sigmoid": "binary:logistic reg:logistic",
    "softmax": "multi:softmax multi:softprob",
    "exp": "count:poisson reg:gamma reg:tweedie survival:cox survival:aft",
}
LINKS = {objective: link for link, objectives in OBJECTIVES.items() for objective in objectives.split()}


def read_xgboost(text: str) -> Model:
    saved = SavedXGBoost(text)
    attributes, rounds = saved.learner.attributes, saved.rounds
    wrapper = layout.decode(attributes.scikit_learn or "{}", layout.Wrapper)
    if attributes.best_iteration is not None and attributes.best_iteration + 1 < rounds:
        best = attributes.best_iteration + 1
        if attributes.scikit_learn:
            notice(f"using the best {best} of {rounds} rounds, as the scikit-learn wrapper that saved the model does")
            rounds = best
        else:
            notice(f"using all {rounds} rounds, as Booster.predict does, although the best number was {best}")
    inputs = saved.inputs()
    predictor = saved.predictor([*map(Column.of, inputs)], rounds, nan if wrapper.missing is None else wrapper.missing)
    if len(wrapper.classes_) == len(predictor.classes):
        predictor = predictor._replace(classes=tuple(wrapper.classes_))
    return assemble(inputs, predictor)


class SavedXGBoost:
    def __init__(self, text: str) -> None:
        document = layout.decode(text, layout.Document)
        self.learner, self.version = document.learner, document.version
        booster, shape = self.learner.gradient_booster, self.learner.learner_model_param
        if booster.name not in ("gbtree", "dart"):
            raise UnsupportedError(f"XGBoost's {booster.name!r} booster is not supported; gbtree and dart are")
        if self.learner.objective.name not in LINKS:
            raise UnsupportedError(f"XGBoost's objective {self.learner.objective.name!r} is not supported")
        if shape.num_target > 1:
            raise several_targets(shape.num_target)
        forest = (booster.gbtree or booster).model
        if forest is None or not forest.trees or forest.gbtree_model_param is None:
            raise ModelError("the model has no trees")
        self.trees, self.outputs = forest.trees, forest.tree_info
        if any(tree.tree_param.size_leaf_vector > 1 for tree in self.trees):
            raise UnsupportedError("trees with vector leaves (multi_strategy='multi_output_tree') are not supported")
        self.weights = booster.weight_drop or forest.weight_drop or [1.0] * len(self.trees)
        if not len(self.trees) == len(self.outputs) == len(self.weights) == forest.gbtree_model_param.num_trees:
            raise ModelError("trees, tree_info, weight_drop and num_trees disagree on the number of trees")
        self.trees_per_round = max(shape.num_class, 1) * forest.gbtree_model_param.num_parallel_tree
        self.rounds = len(self.trees) // self.trees_per_round
        if len(self.trees) % self.trees_per_round:
            raise ModelError(f"{len(self.trees)} trees do not make whole rounds of {self.trees_per_round}")
        self.category_names = forest.cats.enc if forest.cats else []

    def inputs(self) -> list[Input]:
        count = self.learner.learner_model_param.num_feature
        inputs = [*map(Input, self.learner.feature_names)] or numbered_inputs("f", count)
        if len(inputs) != count:
            raise ModelError(f"the model has {len(inputs)} feature names for {count} features")
        return inputs

    def predictor(self, columns: Sequence[Column], rounds: int, missing: float) -> Predictor:
        """The first `rounds` rounds. `missing` is a number that counts as missing, as NaN always does."""
        trees = self.trees[: rounds * self.trees_per_round]
        splits = _Splits(self._read_columns(columns, missing))
        built = []
        for number, tree in enumerate(trees):
            with errors_in(f"tree {number}"):
                built.append(Tree(splits.build(tree), self.weights[number], self.outputs[number]))
        objective, outputs = self.learner.objective.name, max(self.learner.learner_model_param.num_class, 1)
        if (outputs > 1) != (LINKS[objective] == "softmax"):
            raise UnsupportedError(f"the objective {objective!r} with {outputs} outputs is not supported")
        classes = 2 if objective == "binary:logistic" else outputs if outputs > 1 else 0
        ensemble = Ensemble(self._base_margins(LINKS[objective], outputs), link=LINKS[objective])
        return Predictor(built, ensemble, tuple(range(classes)))

    def _base_margins(self, link: Link, outputs: int) -> tuple[float, ...]:
        """`base_score` is a prediction, so it goes backwards through the link, in 32 bits."""
        text = self.learner.learner_model_param.base_score
        try:
            scores = [float(score) for score in text.strip("[]").split(",")]
            if link == "sigmoid":
                scores = [-log(single(single(1 / single(score)) - 1)) for score in scores]
            elif link == "exp":
                scores = [log(score) for score in scores]
        except (ValueError, ZeroDivisionError):
            raise ModelError(f"the base_score {text!r} does not suit the objective") from None
        return tuple(score + 0.0 for score in (scores * outputs if len(scores) == 1 else scores))

    def _read_columns(self, columns: Sequence[Column], missing: float) -> SplitColumns:
        """Each column as the trees see it."""
        types = dict(enumerate(self.learner.feature_types))
        split_as_categories = {
            index
            for tree in self.trees
            if tree.categories_nodes
            for index, kind in zip(tree.split_indices, tree.split_type, strict=False)
            if kind == layout.CATEGORICAL_SPLIT
        }
        categorical = [types.get(index) == "c" or index in split_as_categories for index in range(len(columns))]
        read = []
        for index, column in enumerate(columns):
            if categorical[index]:
                column = self._category_codes(index, column)
                if not isnan(missing):
                    column = column.replace(Categories(False, frozenset([missing])), None)
            else:
                if types.get(index) == "i" and column.is_raw and index not in self._not_indicators:
                    column.input.kind = "boolean"
                column = column.rounded_to_single()
                if not isnan(missing):
                    column = column.replace(Numbers.of([single(missing)]), None)
            read.append(column)
        return SplitColumns(read, categorical)

    @cached_property
    def _not_indicators(self) -> set[int]:
        """The features split outside 0 to 1. The type `i` means a boolean, but people also write it for an integer."""
        return {
            index
            for tree in self.trees
            for index, left, threshold in zip(
                tree.split_indices, tree.left_children, tree.split_conditions, strict=False
            )
            if left >= 0 and not 0 < threshold <= 1
        }

    def _category_codes(self, index: int, column: Column) -> Column:
        given = column.input.pandas_categories if column.is_raw else None
        stored = self.category_names[index] if index < len(self.category_names) else None
        if stored is None or not stored.values:
            return column.as_codes(()) if given is None else column.pandas_codes(given, len(given))
        names: list[Any] = stored.values
        if stored.offsets is not None:
            names = self._category_texts(stored, column.input.name, given)
        column.refuse(~Categories.of(names, missing=True))
        return column.pandas_codes(names, None)

    def _category_texts(self, stored: layout.CategoryNames, feature: str, given: list[Any] | None) -> list[str]:
        content, spans = bytes(byte % 256 for byte in stored.values), list(pairwise(stored.offsets or ()))
        if content.isascii() or self.version >= [3, 3]:
            return [content[start:stop].decode(errors="replace") for start, stop in spans]
        # These versions count characters where they should count bytes, and so store the names cut short.
        if given is None or "".join(map(str, given)).encode()[: len(content)] != content:
            problem = f"XGBoost garbled the categories of {feature!r}, as it does those that are not ASCII"
            if given is None:
                raise needs_table(problem)
            raise UnsupportedError(
                f"{problem}; in data, the column must keep all the categories that it had in training"
            )
        return given


class _Splits:
    """Builds trees, working out each distinct numeric split once."""

    def __init__(self, columns: SplitColumns) -> None:
        self.columns = columns
        self.below = cache(self._below)

    def build(self, tree: layout.Tree) -> Subtree:
        size = len(tree.left_children)
        features, values, missing_left = tree.split_indices, tree.split_conditions, tree.default_left
        kinds = tree.split_type or [0] * size
        if any(len(array) != size for array in (tree.right_children, features, values, missing_left, kinds)):
            raise ModelError("its arrays differ in length")
        stats = [*map(Stats, tree.sum_hessian)] if len(tree.sum_hessian) == size else [None] * size
        spans = zip(tree.categories_nodes, tree.categories_segments, tree.categories_sizes, strict=False)
        going_right = {node: tree.categories[start : start + count] for node, start, count in spans}

        def goes_left(node: int) -> Condition:
            if kinds[node] != layout.CATEGORICAL_SPLIT:
                return self.below(features[node], values[node], missing_left[node])
            if node not in going_right:
                raise ModelError(f"node {node} splits on categories but lists none")
            column = self.columns.tested(features[node], categorical=True)
            return column.condition(~Categories.of(going_right[node], not missing_left[node]))

        return binary_tree(
            tree.left_children,
            tree.right_children,
            stats,
            goes_left,
            lambda node: Leaf(values[node], None, stats[node]),
        )

    def _below(self, feature: int, threshold: float, missing_left: int) -> Condition:
        if isnan(threshold):
            raise ModelError("a threshold is NaN")
        return self.columns.tested(feature, categorical=False).condition(
            Numbers.below(single(threshold), bool(missing_left))
        )
