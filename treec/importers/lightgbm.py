"""LightGBM models, from their text. Decisions follow `include/LightGBM/tree.h` in its source."""

import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from math import isnan
from typing import Any, TypeVar

from treec.files import errors_in
from treec.importers.arrays import SplitColumns, binary_tree
from treec.importers.assembly import Predictor, assemble
from treec.importers.columns import Column
from treec.importers.inputs import Input
from treec.importers.lightgbm_categories import codes_seen, place_categories
from treec.importers.refusals import custom_objective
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

OBJECTIVES: dict[Link, str] = {
    "identity": "regression regression_l1 huber fair quantile mape lambdarank rank_xendcg",
    "sigmoid": "binary multiclassova cross_entropy xentropy",
    "softmax": "multiclass",
    "exp": "poisson gamma tweedie",
}
LINKS = {objective: link for link, objectives in OBJECTIVES.items() for objective in objectives.split()}
TREE_KEYS = frozenset(
    "Tree num_leaves num_cat split_feature split_gain threshold decision_type left_child right_child leaf_value "  # noqa: SIM905
    "leaf_weight leaf_count internal_value internal_weight internal_count cat_boundaries cat_threshold is_linear "
    "shrinkage".split()
)
ZERO = Numbers.at_least(-single(1e-35)) & Numbers.at_most(single(1e-35))
"""LightGBM reads all these as 0."""
# A split's `decision_type` is two flags and, above them, which values count as missing.
CATEGORICAL, MISSING_LEFT = 1, 2
NOTHING_IS_MISSING, ZERO_IS_MISSING, NAN_IS_MISSING = range(3)

Number = TypeVar("Number", int, float)


def read_lightgbm(text: str) -> Model:
    saved = SavedLightGBM(text)
    inputs = saved.inputs()
    return assemble(inputs, saved.predictor([*map(Column.of, inputs)]))


class _Section(dict[str, str]):
    """Lines of `key=value`."""

    def __init__(self, text: str) -> None:
        super().__init__(line.strip(" \t").partition("=")[::2] for line in text.strip().split("\n"))

    def __missing__(self, key: str) -> str:
        raise ModelError(f"the line '{key}=' is missing; is the file cut short?")

    def numbers(self, key: str, parse: Callable[[str], Number], count: int | None = None) -> list[Number]:
        words: list[str] = self[key].split() if count != 0 else []
        if count is not None and len(words) != count:
            raise ModelError(f"{key} has {len(words)} values instead of {count}")
        try:
            return list(map(parse, words))
        except ValueError as error:
            raise ModelError(f"{key}: {error}") from None

    def count(self, key: str) -> int:
        return self.numbers(key, int, 1)[0]


class SavedLightGBM:
    def __init__(self, text: str) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        end = re.search(r"\n(end of trees|feature importances:|feature_importances:|pandas_categorical:)", text)
        if end is None or ("\nparameters:" in text and "\nend of parameters" not in text):
            raise ModelError("the file is cut short")
        header, *trees = text[: end.start()].split("\nTree=")
        self.header, self.footer = _Section(header), text[end.start() :]
        self.trees = [_Section(f"Tree={tree}") for tree in trees]
        if self.header.get("version", "v2") not in ("v2", "v3", "v4"):
            raise UnsupportedError(f"LightGBM's format {self.header['version']!r} is not supported; v2 to v4 are")
        if "tree_sizes" in self.header:
            self.header.numbers("tree_sizes", int, len(self.trees))
        if any(tree.get("is_linear", "0") != "0" for tree in self.trees):
            raise UnsupportedError("linear leaves (linear_tree=true) are not supported")
        self.names, self.ranges = self.header["feature_names"].split(" "), self.header["feature_infos"].split()
        if not len(self.names) == len(self.ranges) == self.header.count("max_feature_idx") + 1:
            raise ModelError("feature_names, feature_infos and max_feature_idx disagree on the number of features")

    def inputs(self) -> list[Input]:
        return [*map(Input, self.names)]

    def predictor(self, columns: Sequence[Column]) -> Predictor:
        ensemble, classes = self._objective()
        splits = _Splits(self._read_columns(columns))
        trees = []
        for number, tree in enumerate(self.trees):
            with errors_in(f"tree {number}"):
                trees.append(Tree(splits.build(tree), output=number % len(ensemble.base)))
        return Predictor(trees, ensemble, tuple(range(classes)))

    def _objective(self) -> tuple[Ensemble, int]:
        """How the trees combine, and the number of classes."""
        name, *settings = self.header.get("objective", "").split() or ["custom"]
        if name == "custom":
            raise custom_objective()
        if name not in LINKS:
            raise UnsupportedError(f"LightGBM's objective {name!r} is not supported")
        options = _Section("\n".join(settings).replace(":", "="))
        if unknown := options.keys() - {"", "sigmoid", "num_class", "sqrt"}:
            raise UnsupportedError(f"the objective's setting {min(unknown)!r} is not supported")
        outputs = self.header.count(
            "num_tree_per_iteration" if "num_tree_per_iteration" in self.header else "num_class"
        )
        if outputs < 1 or not self.trees or len(self.trees) % outputs or (outputs > 1) != name.startswith("multiclass"):
            raise ModelError(f"{len(self.trees)} trees in rounds of {outputs} do not suit the objective {name!r}")
        ensemble = Ensemble(
            base=(0.0,) * outputs,
            divisor=len(self.trees) / outputs if "average_output" in self.header else 1.0,
            link="signed_square" if "sqrt" in options and LINKS[name] == "identity" else LINKS[name],
            scale=options.numbers("sigmoid", float, 1)[0] if "sigmoid" in options else 1.0,
        )
        return ensemble, 2 if name == "binary" else outputs if outputs > 1 else 0

    def _read_columns(self, columns: Sequence[Column]) -> SplitColumns:
        lists = self._pandas_categories()
        given = [index for index, column in enumerate(columns) if column.is_raw and column.input.pandas_categories]
        places = given if len(given) == len(lists) else place_categories(lists, self.ranges, self._declared())
        categories = dict(zip(places, lists, strict=True))
        read = []
        for index, column in enumerate(columns):
            codes = codes_seen(self.ranges[index])
            if index in categories:
                read.append(column.pandas_codes(categories[index], unseen=None))
            else:
                read.append(column.as_number() if codes is None else column.as_codes(codes))
        return SplitColumns(read, [codes_seen(text) is not None for text in self.ranges])

    def _pandas_categories(self) -> list[list[Any]]:
        line = re.search(r"^pandas_categorical:(.*)", self.footer, re.MULTILINE)
        try:
            lists = (json.loads(line[1]) if line else None) or []
        except (ValueError, RecursionError):
            lists = None
        if not isinstance(lists, list) or not all(
            isinstance(names, list) and all(isinstance(name, str | int | float) for name in names) for names in lists
        ):
            raise ModelError("pandas_categorical is not a list of lists of categories")
        return lists

    def _declared(self) -> set[int]:
        """The features that the parameters name as categorical."""
        line = re.search(r"^\[categorical_feature: ([0-9,]+)\]", self.footer, re.MULTILINE)
        return set(map(int, re.findall("[0-9]{1,9}", line[1]))) if line else set()


class _Splits:
    """Builds trees, working out each distinct split once."""

    def __init__(self, columns: SplitColumns) -> None:
        self.columns = columns
        self.at_most, self.among = cache(self._at_most), cache(self._among)

    def build(self, tree: _Section) -> Subtree:
        if unknown := tree.keys() - TREE_KEYS - {""}:
            raise UnsupportedError(f"the line {min(unknown)[:40]!r} is not supported")
        leaves = tree.count("num_leaves")
        splits = leaves - 1
        values = tree.numbers("leaf_value", float, leaves)
        if splits < 1:
            return Leaf(tree.numbers("leaf_value", float, 1)[0])
        features, kinds = tree.numbers("split_feature", int, splits), tree.numbers("decision_type", int, splits)
        thresholds = tree.numbers("threshold", float, splits)
        # Leaf `n` is written as `~n`. Here the leaves are numbered after the splits.
        left, right = (
            [child if 0 <= child < splits else splits + ~child if child < 0 else 2 * leaves for child in children]
            for children in (tree.numbers("left_child", int, splits), tree.numbers("right_child", int, splits))
        )
        stats = [*map(Stats, tree.numbers("internal_count", float, splits) + tree.numbers("leaf_count", float, leaves))]
        bitsets = self._bitsets(tree) if any(kind & CATEGORICAL for kind in kinds) else {}

        def goes_left(node: int) -> Condition:
            if not kinds[node] & CATEGORICAL:
                return self.at_most(features[node], thresholds[node], kinds[node])
            if thresholds[node] not in bitsets:
                raise ModelError(f"node {node} splits on categories but lists none")
            return self.among(features[node], bitsets[thresholds[node]])

        return binary_tree(
            left + [-1] * leaves, right, stats, goes_left, lambda node: Leaf(values[node - splits], None, stats[node])
        )

    @staticmethod
    def _bitsets(tree: _Section) -> dict[float, tuple[int, ...]]:
        bounds, words = tree.numbers("cat_boundaries", int), tree.numbers("cat_threshold", int)
        if not bounds or bounds != sorted(bounds) or (bounds[0], bounds[-1]) != (0, len(words)):
            raise ModelError("cat_boundaries does not match cat_threshold")
        return {number: tuple(words[bounds[number] : bounds[number + 1]]) for number in range(len(bounds) - 1)}

    def _at_most(self, feature: int, threshold: float, kind: int) -> Condition:
        missing = kind >> 2
        if isnan(threshold) or missing not in (NOTHING_IS_MISSING, ZERO_IS_MISSING, NAN_IS_MISSING):
            raise ModelError(f"a split has the threshold {threshold} and the decision_type {kind}")
        missing_left = threshold >= 0 if missing == NOTHING_IS_MISSING else bool(kind & MISSING_LEFT)
        values = Numbers.at_most(threshold, missing_left)
        if missing == ZERO_IS_MISSING or threshold in ZERO:
            zero_left = missing_left if missing == ZERO_IS_MISSING else threshold >= 0
            values = values | ZERO if zero_left else values - ZERO
        return self.columns.tested(feature, categorical=False).condition(values)

    def _among(self, feature: int, words: tuple[int, ...]) -> Condition:
        codes = (32 * at + bit for at, word in enumerate(words) if word for bit in range(32) if word >> bit & 1)
        return self.columns.tested(feature, categorical=True).condition(Categories.of(codes))
