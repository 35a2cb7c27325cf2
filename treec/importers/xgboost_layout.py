"""The parts of XGBoost's JSON that bear on a prediction, named as its `doc/model.schema` names them."""

import json
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from treec.ir import ModelError

CATEGORICAL_SPLIT = 1

Count = Annotated[int, Meta(ge=0)]
Part = TypeVar("Part")


class Whole(Struct, forbid_unknown_fields=True):
    """A part that lists even the fields that change no prediction, so that a new one is refused and not ignored."""


class TreeShape(Struct):
    size_leaf_vector: Count = 1


class Tree(Whole):
    left_children: list[int]
    right_children: list[int]
    split_indices: list[Count]
    split_conditions: list[float]
    """A split's threshold or a leaf's value."""
    default_left: list[int | bool]
    sum_hessian: list[float]
    tree_param: TreeShape
    split_type: list[Annotated[int, Meta(ge=0, le=CATEGORICAL_SPLIT)]] = []
    categories: list[Count] = []
    categories_nodes: list[Count] = []
    categories_segments: list[Count] = []
    categories_sizes: list[Count] = []
    id: Any = None
    parents: Any = None
    base_weights: Any = None
    loss_changes: Any = None
    leaf_child_counts: Any = None
    leaf_weights: Any = None


class CategoryNames(Struct):
    values: list[int]
    offsets: list[Count] | None = None
    """Present for text, which `values` then holds as signed bytes."""


class Cats(Struct):
    enc: list[CategoryNames] = []


class ForestShape(Struct):
    num_trees: Count
    num_parallel_tree: Annotated[int, Meta(ge=1)] = 1


class Forest(Whole):
    trees: list[Tree] | None = None
    tree_info: list[Count] = []
    gbtree_model_param: ForestShape | None = None
    cats: Cats | None = None
    weight_drop: list[float] | None = None
    """Where dart's weights are since it became part of `gbtree`."""
    iteration_indptr: Any = None
    weights: Any = None
    boosted_rounds: Any = None


class Booster(Whole):
    name: str
    model: Forest | None = None
    gbtree: "Booster | None" = None
    weight_drop: list[float] | None = None


class Shape(Struct):
    base_score: str
    num_feature: Count
    num_class: Count = 0
    num_target: Count = 1


class Objective(Struct):
    name: str


class Attributes(Struct):
    best_iteration: Count | None = None
    scikit_learn: str | None = None


class Wrapper(Struct):
    """What the scikit-learn wrappers of XGBoost 1 saved of themselves."""

    missing: float | None = None
    classes_: list[int | float | str | bool] = []


class Learner(Struct):
    gradient_booster: Booster
    learner_model_param: Shape
    objective: Objective
    attributes: Attributes = msgspec.field(default_factory=Attributes)
    feature_names: list[str] = []
    feature_types: list[str] = []


class Document(Struct):
    learner: Learner
    version: list[int] = []


def decode(text: str, shape: type[Part]) -> Part:
    try:  # The standard library's parser takes the bare NaN that XGBoost writes.
        return msgspec.convert(json.loads(text), shape, strict=False)
    except RecursionError:
        raise ModelError("the JSON nests too deeply") from None
    except (ValueError, OverflowError) as error:
        verdict = (
            "this treec cannot read the XGBoost model" if "unknown field" in str(error) else "not a valid XGBoost model"
        )
        raise ModelError(f"{verdict}: {error}") from None
