"""The checks that a model from a file, an importer or the tree language passes before anything reads it."""

from collections import Counter
from collections.abc import Mapping
from math import isfinite

from treec.ir.errors import ModelError, OptionError, UnsupportedError, did_you_mean
from treec.ir.features import Feature
from treec.ir.guards import Condition, Guard, conditions_in, guard_depth
from treec.ir.limits import MAX_GUARD_DEPTH, MAX_NODES
from treec.ir.model import Ensemble, Model, Tree
from treec.ir.nodes import Label, Leaf, bottom_up
from treec.ir.values import Booleans, Categories, Numbers, ValueSet

SET_TYPES = {"number": Numbers, "category": Categories, "code": Categories, "boolean": Booleans}


def expect_models(*given: object) -> None:
    """For public functions, which are easily handed a path or a fitted estimator."""
    for model in given:
        if not isinstance(model, Model):
            raise OptionError(
                f"expected a treec model, not {type(model).__name__}; use treec.load or treec.convert first"
            )


def expect_few_nodes(count: int) -> None:
    if count > MAX_NODES:
        raise UnsupportedError(f"the model has more than {MAX_NODES:,} nodes, which is the limit")


def validate(model: Model) -> Model:
    """Return the model if it is well formed."""
    features = _features_by_name(model.features)
    _check_classes(model.classes)
    if model.ensemble is not None:
        _check_ensemble(model, model.ensemble)
    elif len(model.trees) != 1:
        raise ModelError(f"a model that is not an ensemble has one tree, not {len(model.trees)}")
    classes, nodes = frozenset(model.classes), 0
    for number, tree in enumerate(model.trees, 1):
        subtrees = bottom_up(tree.root)
        nodes += len(subtrees)
        expect_few_nodes(nodes)
        leaf_classes = classes if model.ensemble is None or tree.output is None else frozenset()
        try:
            for subtree in subtrees:
                if isinstance(subtree, Leaf):
                    _check_leaf(subtree, leaf_classes)
                elif not subtree.branches:
                    raise ModelError("a node has no branches")
                else:
                    for branch in subtree.branches:
                        _check_guard(branch.guard, features)
        except ModelError as error:
            raise ModelError(f"tree {number}: {error}") from None
    return model


def _features_by_name(features: tuple[Feature, ...]) -> dict[str, Feature]:
    for name, count in Counter(feature.name for feature in features).items():
        if not name:
            raise ModelError("a feature has an empty name")
        if count > 1:
            raise ModelError(f"{count} features are named {name!r}")
    for feature in features:
        if feature.levels or feature.closed:
            _check_values(Categories.of(feature.levels), feature)
    return {feature.name: feature for feature in features}


def _check_classes(classes: tuple[Label, ...]) -> None:
    if len({float if type(label) is int else type(label) for label in classes}) > 1:
        raise ModelError("the classes must be all texts, all numbers or all booleans")
    if any(label == "" or (isinstance(label, float) and not isfinite(label)) for label in classes):
        raise ModelError("a class cannot be empty text, infinite or NaN")
    if list(classes) != sorted(set(classes)):
        raise ModelError("the classes must be sorted and distinct")


def _check_ensemble(model: Model, ensemble: Ensemble) -> None:
    outputs = len(ensemble.base)
    two_sided = outputs == 1 and len(model.classes) == 2 and ensemble.link == "sigmoid"
    if not two_sided and outputs != max(len(model.classes), 1):
        raise ModelError(f"the ensemble has {outputs} base scores for {len(model.classes)} classes")
    if not all(map(isfinite, (*ensemble.base, ensemble.divisor, ensemble.scale))):
        raise ModelError("the ensemble's base scores, divisor and scale must be finite")
    if ensemble.divisor <= 0 or ensemble.scale <= 0:
        raise ModelError("the ensemble's divisor and scale must be positive")
    if not model.trees:
        raise ModelError("the ensemble has no trees")
    for number, tree in enumerate(model.trees, 1):
        if not isfinite(tree.weight) or not _feeds_an_output(tree, outputs, len(model.classes)):
            raise ModelError(f"tree {number}: its weight or output does not fit the ensemble")


def _feeds_an_output(tree: Tree, outputs: int, classes: int) -> bool:
    return outputs == classes if tree.output is None else 0 <= tree.output < outputs


def _check_leaf(leaf: Leaf, classes: frozenset[Label]) -> None:
    if leaf.value is not None:
        if classes and leaf.value not in classes:
            raise ModelError(f"a leaf gives {leaf.value!r}, which is not one of the classes")
        if not classes and not (type(leaf.value) is float and isfinite(leaf.value)):
            raise ModelError(f"a leaf gives {leaf.value!r}, which is not a finite number")
    if leaf.scores is not None and not (len(leaf.scores) == len(classes) > 0 and all(map(isfinite, leaf.scores))):
        raise ModelError(f"a leaf needs a finite score for each of {len(classes)} classes")


def _check_guard(guard: Guard, features: Mapping[str, Feature]) -> None:
    if not isinstance(guard, Condition):
        if guard_depth(guard) > MAX_GUARD_DEPTH:
            raise ModelError(f"a test nests and, or and not more than {MAX_GUARD_DEPTH} deep, which is the limit")
        for condition in conditions_in(guard):
            _check_guard(condition, features)
        return
    feature = features.get(guard.feature)
    if feature is None:
        raise ModelError(f"a test names {guard.feature!r}, which is no feature{did_you_mean(guard.feature, features)}")
    _check_values(guard.values, feature)
    if guard.unknown is not None:
        _check_values(guard.unknown, feature)
        if guard.values & guard.unknown:
            raise ModelError(f"a test on {feature.name!r} is both true and unknown for some value")


def _check_values(values: ValueSet, feature: Feature) -> None:
    fits = type(values) is SET_TYPES[feature.kind]
    if fits and isinstance(values, Categories):
        fits = "" not in values.listed and {*map(type, values.listed)} <= {int if feature.kind == "code" else str}
    if not fits:
        raise ModelError(f"the values given for {feature.name!r} do not fit a {feature.kind} feature")
