"""Counting a table's rows through a model, so that its views show that table in place of the training rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from treec.ir import DataError, Leaf, Model, Node, Stats, Subtree, Training, count_paths
from treec.ir.boxes import too_many_rules
from treec.ir.limits import MAX_RULES
from treec.ir.phrases import counted
from treec.notices import notice
from treec.passes.total import UNANSWERED, totalize
from treec.scoring.metrics import target_feature
from treec.scoring.scorer import LeafFinder, read_inputs
from treec.tables.api import Batch, ReadOptions
from treec.tables.columns import values_in
from treec.tables.options import Unseen


class Sample(NamedTuple):
    """A table, read once, as standard input can be."""

    batches: Sequence[Batch]
    target: str | None
    """The column of true answers, if it has one."""

    @property
    def size(self) -> int:
        return sum(batch.size for batch in self.batches)

    def column(self, name: str) -> list[Any]:
        return [value for batch in self.batches for value in values_in(batch.columns[name])]

    def columns(self) -> dict[str, list[Any]]:
        return {name: self.column(name) for name in self.batches[0].columns}


def read_sample(model: Model, data: Any, target: str | None, options: ReadOptions, unseen: Unseen) -> Sample:
    """A `target` that is named must be there. The model's own may be absent."""
    name = target or model.target
    also = [] if name is None else [target_feature(model, name)]
    batches = list(read_inputs(model, data, options, unseen, also=also, optional=() if target or not name else [name]))
    if name is not None and name not in batches[0].columns:
        notice(f"the data has no column {name!r} of true answers, so rows are only counted; --target names another")
    sample = Sample(batches, name if name in batches[0].columns else None)
    if not sample.size:
        raise DataError("the table has no rows")
    return sample


def recount(model: Model, sample: Sample) -> Model:
    """The model with shared subtrees written out, and with the sample's statistics on every node."""
    orders = [_written_out(tree.root) for tree in model.trees]
    finder = LeafFinder([_with_places(order) for order in orders])
    # A row is counted under its class or, where that is unknown, under one past the last.
    classes = model.classes if sample.target else ()
    index: dict[object, int] = {label: at for at, label in enumerate(classes)}
    tallies = [np.zeros((len(order), len(classes) + 1)) for order in orders]
    for batch in sample.batches:
        labels = values_in(batch.columns[sample.target]) if sample.target else [None] * batch.size
        truth = np.array([index.get(label, len(classes)) for label in labels], np.intp)
        leaves, found = finder.find(batch)
        places = np.array([leaf.value or 0 for leaf in leaves], np.intp)
        for tally, reached in zip(tallies, found, strict=True):
            tally += np.bincount(places[reached] * tally.shape[1] + truth, minlength=tally.size).reshape(tally.shape)
    if classes and (unknown := tallies[0][:, -1].sum()):
        notice(
            f"confidence leaves out {counted(unknown, 'row')} whose {sample.target!r} is none of the model's classes"
        )
    roots = map(_with_counts, orders, tallies)
    trees = tuple(tree.with_root(root) for tree, root in zip(model.trees, roots, strict=True))
    return replace(model, trees=trees, training=Training("counting", sample.size))


def _written_out(root: Subtree) -> list[Subtree]:
    """In reading order, with a shared subtree once for each way to it. A position in this list is a place."""
    if count_paths(root) > MAX_RULES:
        raise too_many_rules()
    order, stack = [], [root]
    while stack:
        order.append(subtree := stack.pop())
        stack += reversed(subtree.children) if isinstance(subtree, Node) else ()
    return order


def _rebuild(order: list[Subtree], build: Callable[[int, list[Subtree]], Subtree]) -> Subtree:
    built: list[Subtree] = []
    for place, subtree in reversed(list(enumerate(order))):
        built.append(build(place, [built.pop() for _ in subtree.children] if isinstance(subtree, Node) else []))
    return built[0]


def _with_places(order: list[Subtree]) -> Subtree:
    """A tree that answers with the place where a row ends: its leaf, or the node at which no branch takes it."""

    def build(place: int, children: list[Subtree]) -> Subtree:
        subtree, here = order[place], Leaf(float(place))
        if isinstance(subtree, Leaf):
            return here
        total = totalize(subtree.with_children(children))
        return total.with_children([here if child is UNANSWERED else child for child in total.children])

    return _rebuild(order, build)


def _with_counts(order: list[Subtree], tally: np.ndarray) -> Subtree:
    totals: dict[Subtree, np.ndarray] = {}

    def build(place: int, children: list[Subtree]) -> Subtree:
        subtree, total = order[place], tally[place] + sum(totals[child] for child in children)
        p_value = subtree.stats.p_value if subtree.stats else None
        stats = Stats(float(total.sum()), tuple(total[:-1].tolist()) or None, p_value=p_value)
        built = structs.replace(subtree.with_children(children) if isinstance(subtree, Node) else subtree, stats=stats)
        totals[built] = total
        return built

    return _rebuild(order, build)
