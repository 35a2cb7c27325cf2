"""Models and the segments inside them: https://dmg.org/pmml/v4-4-1/MultipleModels.html"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from treec.importers.assembly import Predictor
from treec.importers.pmml.document import Element
from treec.importers.pmml.predicates import PREDICATES, Predicates
from treec.importers.pmml.rulesets import read_rule_set
from treec.importers.pmml.scope import Scope
from treec.importers.pmml.sums import ZERO, Outputs, Sum, add, calculate, classify, only_where, regress
from treec.importers.pmml.targets import Classes, Rescaling, target_of
from treec.importers.pmml.trees import first_of, read_tree
from treec.ir import ALWAYS, NO_ANSWER, Ensemble, Guard, Leaf, Node, Subtree, Tree, any_of, fold, map_leaves
from treec.notices import notice

MODELS = {
    "TreeModel": ("Node",),
    "RuleSetModel": ("RuleSet",),
    "MiningModel": ("Segmentation",),
    "RegressionModel": ("RegressionTable",),
}
COMMON_PARTS = ("MiningSchema", "Output", "Targets", "LocalTransformations")
NUMBER_METHODS = ("sum", "weightedSum", "average", "weightedAverage", "selectFirst", "modelChain")
CLASS_METHODS = ("majorityVote", "weightedMajorityVote", "average", "weightedAverage", "selectFirst", "modelChain")


class Reader(NamedTuple):
    classes: Classes
    predicates: Predicates

    def number(self, model: Element, scope: Scope, outputs: Outputs) -> Sum:
        _check(model, "regression")
        rescaling = Rescaling.of(target := target_of(model))
        if model.tag == "TreeModel":
            nothing = NO_ANSWER if rescaling.default is None else Leaf(rescaling.default)
            return Sum([Tree(read_tree(model, partial(self.predicates.of, scope=scope), rescaling.leaf, nothing))])
        if model.tag == "RuleSetModel":
            raise model.unsupported("for regression")
        total = regress(model, outputs) if model.tag == "RegressionModel" else self._add_segments(model, scope, outputs)
        if target is not None and rescaling._replace(factor=1.0, constant=0.0) != Rescaling():
            raise target.unsupported("that limits, rounds or replaces the result of several trees")
        return add(target or model, [(rescaling.factor, total)], rescaling.constant)

    def label(self, model: Element, scope: Scope, outputs: Outputs) -> Predictor:
        _check(model, "classification")
        nothing, predicate_of = self.classes.prior(target_of(model)), partial(self.predicates.of, scope=scope)
        if model.tag == "TreeModel":
            return self._single(read_tree(model, predicate_of, self.classes.leaf, nothing))
        if model.tag == "RuleSetModel":
            return self._single(read_rule_set(model, predicate_of, self.classes, nothing))
        if model.tag == "RegressionModel":
            predictor = classify(model, outputs, self.classes)
        else:
            predictor = self._vote_segments(model, scope, outputs)
        if nothing is not NO_ANSWER and _have_gaps(predictor.trees):
            raise model.unsupported("that falls back on prior probabilities")
        return predictor

    def _single(self, root: Subtree) -> Predictor:
        return Predictor([Tree(root)], None, self.classes.sorted)

    def _add_segments(self, model: Element, scope: Scope, outputs: Outputs) -> Sum:
        segments = self._segments(model, scope, NUMBER_METHODS)
        if segments.method == "modelChain":
            return self.number(*self._run_chain(segments, scope, outputs))
        sums = [self.number(inner, scope.segment(inner), outputs) for inner in segments.models]
        if segments.method == "selectFirst":
            if not all(total.is_single_tree for total in sums):
                raise segments.element.unsupported("that selects among ensembles")
            return Sum([Tree(_select(segments, [total.trees[0].root for total in sums]))])
        _check_missing_predictions(segments, [tree for total in sums for tree in total.trees])
        parts = [only_where(segments.element, guard, total) for guard, total in zip(segments.guards, sums, strict=True)]
        total = add(segments.element, list(zip(segments.weights, parts, strict=True)))
        if (some_apply := any_of(segments.guards)) != ALWAYS:
            gate = Tree(first_of([(some_apply, ZERO)], NO_ANSWER))
            return total._replace(trees=[gate, *total.trees])
        if segments.method.lower().endswith("average"):
            return total._replace(divisor=total.divisor * sum(segments.weights))
        return total

    def _vote_segments(self, model: Element, scope: Scope, outputs: Outputs) -> Predictor:
        segments = self._segments(model, scope, CLASS_METHODS)
        if segments.method == "modelChain":
            return self.label(*self._run_chain(segments, scope, outputs))
        voters = [self.label(inner, scope.segment(inner), outputs) for inner in segments.models]
        if any(voter.ensemble for voter in voters):
            raise segments.element.unsupported("that combines the classes of ensembles")
        roots = [voter.trees[0].root for voter in voters]
        if segments.method == "selectFirst":
            return self._single(_select(segments, roots))
        if segments.method.endswith("Vote"):
            roots = [map_leaves(root, lambda leaf: Leaf(leaf.value, None, leaf.stats)) for root in roots]
        trees = [Tree(root, weight, None) for root, weight in zip(roots, segments.weights, strict=True)]
        _check_missing_predictions(segments, trees)
        ensemble = Ensemble((0.0,) * len(self.classes.sorted), sum(segments.weights), ties=self.classes.ties)
        return Predictor(trees, ensemble, self.classes.sorted)

    def _segments(self, model: Element, scope: Scope, methods: tuple[str, ...]) -> "_Segments":
        segmentation = model.one(("Segmentation",), "<Segmentation>")
        if (written := segmentation["multipleModelMethod"]).startswith("x-"):
            segmentation.attributes["multipleModelMethod"] = written[2:]
        method = segmentation.choice("multipleModelMethod", methods)
        segments = segmentation.listed("Segment")
        guards = [self.predicates.of(segment, scope).true for segment in segments]
        for segment, guard in zip(segments, guards, strict=True):
            segment.allow((*PREDICATES, *MODELS))
            if guard != ALWAYS and method not in ("selectFirst", "sum", "weightedSum"):
                raise segment.unsupported(f'that applies only to some rows, with multipleModelMethod="{method}",')
        weights = [segment.number("weight", 1.0) if method.startswith("weighted") else 1.0 for segment in segments]
        if not sum(weights) > 0:
            raise segmentation.invalid("needs segments whose weights add up to more than 0")
        return _Segments(segmentation, method, [segment.one(MODELS, "model") for segment in segments], weights, guards)

    def _run_chain(self, segments: "_Segments", scope: Scope, outer: Outputs) -> tuple[Element, Scope, Outputs]:
        """Work out the output fields of all but the last segment, and give what is needed to read that one."""
        outputs = dict(outer)
        *earlier, last = segments.models
        for inner in earlier:
            _refuse_treated_outputs(inner, outputs)
            total = self.number(inner, scope.segment(inner), outputs)
            _check_missing_predictions(segments, total.trees)
            for field in inner.inside("Output", "OutputField"):
                feature = field.get("feature") or "predictedValue"
                is_plain = field.get("segmentId") is None and field.get("dataType") in (None, "double", "float")
                if is_plain and feature == "transformedValue" and len(field.children) == 1:
                    outputs[field["name"]] = calculate(field.children[0], outputs)
                else:
                    outputs[field["name"]] = total if is_plain and feature == "predictedValue" else field
        _refuse_treated_outputs(last, outputs)
        return last, scope.segment(last), outputs


class _Segments(NamedTuple):
    element: Element
    method: str
    models: list[Element]
    weights: list[float]
    guards: list[Guard]


def _select(segments: _Segments, roots: list[Subtree]) -> Subtree:
    _check_missing_predictions(segments, [Tree(root) for root in roots])
    return first_of(zip(segments.guards, roots, strict=True), NO_ANSWER)


def _check(model: Element, function: str) -> None:
    model.allow((*COMMON_PARTS, *MODELS[model.tag]))
    model.choice("functionName", (function,))
    model.choice("isScorable", ("true", "1"), "true")
    model.choice("mathContext", ("double", "float"), "double")


def _refuse_treated_outputs(model: Element, outputs: Outputs) -> None:
    for use in model.inside("MiningSchema", "MiningField"):
        if use["name"] in outputs and (use.get("missingValueReplacement") or use.get("outliers") not in (None, "asIs")):
            raise use.unsupported("that changes an earlier segment's result")


def _check_missing_predictions(segments: _Segments, trees: Sequence[Tree]) -> None:
    """In treec, one tree without an answer leaves the model without one."""
    treatments = ("continue", "returnMissing", "skipSegment")
    treatment = segments.element.choice("missingPredictionTreatment", treatments, "continue")
    if treatment == "skipSegment" and _have_gaps(trees):
        raise segments.element.unsupported("that skips trees without a prediction")
    if treatment == "continue" and segments.method.endswith("Vote") and _have_gaps(trees):
        notice(
            "a row on which some tree gives no prediction, as for a missing input, gets no answer rather than a vote"
        )


def _have_gaps(trees: Sequence[Tree]) -> bool:
    def has_gap(node: Node, below: list[bool]) -> bool:
        return node.otherwise is None or any(below)

    return any(fold(tree.root, lambda leaf: leaf.value is None, has_gap) for tree in trees)
