"""Reading a model file."""

from collections.abc import Mapping
from functools import reduce
from operator import and_, or_

from msgspec import UnsetType

from treec.files import decode_json
from treec.ir import (
    And,
    Branch,
    Condition,
    Feature,
    Guard,
    Leaf,
    Model,
    ModelError,
    Node,
    Not,
    Numbers,
    Or,
    Subtree,
    Tree,
    ValueSet,
    did_you_mean,
)
from treec.ir.limits import MAX_GUARD_DEPTH
from treec.modelfile.schema import VERSION, GuardRecord, Heading, IntervalRecord, ModelRecord, NodeRecord, TreeRecord

LISTED_TYPES = {"category": str, "code": int, "boolean": bool}


def decode_model(text: str) -> Model:
    version = decode_json(text, Heading).version
    if version > VERSION:
        raise ModelError(f"the model file has version {version}, and this treec reads up to {VERSION}; upgrade treec")
    if version < 1:
        raise ModelError(f"there is no model file version {version}")
    record = decode_json(text, ModelRecord)
    features = {feature.name: feature for feature in record.features}
    trees = []
    for number, tree in enumerate(record.trees, 1):
        gives_numbers = not record.classes or (record.ensemble is not None and tree.output is not None)
        try:
            trees.append(Tree(_root(tree, features, gives_numbers), tree.weight, tree.output))
        except ModelError as error:
            raise ModelError(f"tree {number}, {error}") from None
    return Model(
        record.features,
        tuple(trees),
        record.classes,
        record.ensemble,
        record.name,
        record.target,
        record.description,
        record.training,
    )


def _root(tree: TreeRecord, features: Mapping[str, Feature], gives_numbers: bool) -> Subtree:
    if not tree.nodes:
        raise ModelError("nodes: there are none")
    built: dict[int, Subtree] = {}
    unused: set[int] = set()

    def child(number: int) -> Subtree:
        if number not in built:
            raise ModelError(f"it leads to node {number}, which is not listed after it; a tree cannot have a cycle")
        unused.discard(number)
        return built[number]

    for node in reversed(tree.nodes):
        try:
            if node.id in built:
                raise ModelError("two nodes have this id")
            if node.branches is None:
                built[node.id] = _leaf(node, gives_numbers)
            elif isinstance(node.value, UnsetType) and node.scores is None:
                branches = tuple([Branch(_guard(b.guard, features), child(b.child), b.line) for b in node.branches])
                otherwise = None if node.otherwise is None else child(node.otherwise)
                built[node.id] = Node(branches, otherwise, node.stats, node.line)
            else:
                raise ModelError("it has both branches and a value")
        except ModelError as error:
            raise ModelError(f"node {node.id}: {error}") from None
        unused.add(node.id)
    if len(unused) > 1:
        raise ModelError(f"node {max(unused - {tree.nodes[0].id})}: no branch leads to it")
    return built[tree.nodes[0].id]


def _leaf(node: NodeRecord, gives_numbers: bool) -> Leaf:
    if isinstance(node.value, UnsetType) or node.otherwise is not None:
        raise ModelError("it needs either branches or a value")
    value = float(str(node.value)) if gives_numbers and type(node.value) is int else node.value
    return Leaf(value, node.scores, node.stats, node.line)


def _guard(record: GuardRecord, features: Mapping[str, Feature], depth: int = 0) -> Guard:
    if (record.feature, record.all, record.any, record.negated).count(None) != 3:
        raise ModelError('a test needs exactly one of "feature", "all", "any" and "not"')
    if record.feature is not None:
        if record.feature not in features:
            raise ModelError(f"there is no feature {record.feature!r}{did_you_mean(record.feature, features)}")
        feature = features[record.feature]
        unknown = None if record.unknown is None else _values(record.unknown, feature)
        return Condition(feature.name, _values(record, feature), unknown)
    if record != GuardRecord(record.all, record.any, record.negated):
        raise ModelError('values are given without a "feature"')
    if depth >= MAX_GUARD_DEPTH:
        raise ModelError(f"a test nests more than {MAX_GUARD_DEPTH} deep, which is the limit")
    if record.negated is not None:
        return Not(_guard(record.negated, features, depth + 1))
    parts = tuple(_guard(part, features, depth + 1) for part in record.all or record.any or ())
    return And(parts) if record.all is not None else Or(parts)


def _values(record: GuardRecord, feature: Feature) -> ValueSet:
    if feature.kind == "number" and record.listed is None and record.unlisted is None:
        intervals = map(_interval, record.intervals) if record.intervals else [Numbers(False, False)]
        return reduce(or_, intervals).with_missing(record.missing)
    listed = record.listed or record.unlisted or []
    if (
        feature.kind == "number"
        or record.intervals is not None
        or None not in (record.listed, record.unlisted)
        or any(type(value) is not LISTED_TYPES[feature.kind] for value in listed)
    ):
        raise ModelError(f"the values given for {feature.name!r} do not fit a {feature.kind} feature")
    values = feature.values_of(listed)
    return (values if record.unlisted is None else ~values).with_missing(record.missing)


def _interval(record: IntervalRecord) -> Numbers:
    limits = (
        (Numbers.above, record.above),
        (Numbers.at_least, record.at_least),
        (Numbers.below, record.below),
        (Numbers.at_most, record.at_most),
    )
    return reduce(and_, [side(limit) for side, limit in limits if limit is not None] or [Numbers(False, True)])
