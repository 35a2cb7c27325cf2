"""Writing a model file."""

from collections.abc import Iterable

import msgspec

from treec.ir import (
    And,
    Booleans,
    Categories,
    Condition,
    Guard,
    Interval,
    Leaf,
    Model,
    Not,
    Numbers,
    Tree,
    UnsupportedError,
    ValueSet,
    top_down,
)
from treec.ir.limits import MAX_FILE_BYTES
from treec.ir.validate import expect_few_nodes
from treec.modelfile.schema import (
    VERSION,
    BranchRecord,
    GuardRecord,
    IntervalRecord,
    ModelRecord,
    NodeRecord,
    TreeRecord,
)


def encode_model(model: Model) -> bytes:
    """Refuses a model that is past the limits for reading, so that every saved file opens."""
    expect_few_nodes(sum(len(top_down(tree.root)) for tree in model.trees))
    content = _encode(model)
    if len(content) > MAX_FILE_BYTES:
        raise UnsupportedError(f"the model takes more than {MAX_FILE_BYTES // 10**6} MB, which is the limit for a file")
    return content


def _encode(model: Model) -> bytes:
    record = ModelRecord(
        format="treec",
        version=VERSION,
        name=model.name,
        description=model.description,
        target=model.target,
        classes=model.classes,
        features=model.features,
        ensemble=model.ensemble,
        training=model.training,
        trees=[],
    )
    fields = {name: _one_line(value) for name, value in msgspec.to_builtins(record).items()}
    fields["features"] = _block(b"[]", map(_one_line, model.features), depth=1)
    fields["trees"] = _block(b"[]", map(_encode_tree, model.trees), depth=1)
    if model.training is not None:
        fields["training"] = msgspec.json.format(fields["training"]).replace(b"\n", b"\n  ")
    return _block(b"{}", (b'"%s": %s' % (name.encode(), value) for name, value in fields.items()), depth=0) + b"\n"


def _one_line(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=0)


def _block(brackets: bytes, lines: Iterable[bytes], depth: int) -> bytes:
    inside = b",".join(b"\n" + b"  " * (depth + 1) + line for line in lines)
    return brackets[:1] + inside + b"\n" + b"  " * depth + brackets[1:]


def _encode_tree(tree: Tree) -> bytes:
    opening = _one_line(TreeRecord(weight=tree.weight, output=tree.output, nodes=[])).removesuffix(b"[]}")
    return opening + _block(b"[]", map(_one_line, _node_records(tree)), depth=2) + b"}"


def _node_records(tree: Tree) -> Iterable[NodeRecord]:
    ids = {subtree: number for number, subtree in enumerate(top_down(tree.root))}
    for subtree, number in ids.items():
        if isinstance(subtree, Leaf):
            yield NodeRecord(number, value=subtree.value, scores=subtree.scores, line=subtree.line, stats=subtree.stats)
        else:
            branches = [BranchRecord(guard_record(b.guard), ids[b.child], b.line) for b in subtree.branches]
            otherwise = None if subtree.otherwise is None else ids[subtree.otherwise]
            yield NodeRecord(number, branches, otherwise, line=subtree.otherwise_line, stats=subtree.stats)


def guard_record(guard: Guard) -> GuardRecord:
    if isinstance(guard, Condition):
        record = _values_record(guard.values)
        record.feature = guard.feature
        record.unknown = None if guard.unknown is None else _values_record(guard.unknown)
        return record
    if isinstance(guard, Not):
        return GuardRecord(negated=guard_record(guard.part))
    parts = [guard_record(part) for part in guard.parts]
    return GuardRecord(all=parts) if isinstance(guard, And) else GuardRecord(any=parts)


def _values_record(values: ValueSet) -> GuardRecord:
    record = GuardRecord(missing=values.missing)
    if isinstance(values, Numbers):
        record.intervals = [_interval_record(interval) for interval in values.intervals()] or None
    elif isinstance(values, Booleans):
        record.listed = [value for value in (False, True) if value in values] or None
    elif isinstance(values, Categories) and values.inverted:
        record.unlisted = sorted(values.listed)
    elif isinstance(values, Categories):
        record.listed = sorted(values.listed) or None
    return record


def _interval_record(interval: Interval) -> IntervalRecord:
    record = IntervalRecord()
    if interval.low:
        setattr(record, "at_least" if interval.low.closed else "above", interval.low.value)
    if interval.high:
        setattr(record, "at_most" if interval.high.closed else "below", interval.high.value)
    return record
