"""Pruning a stored model, from the statistics in its nodes and without the data."""

from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from treec.ir import (
    CpRow,
    Leaf,
    Model,
    Node,
    OptionError,
    Stats,
    Subtree,
    Training,
    Tree,
    UnsupportedError,
    bottom_up,
    count_paths,
)
from treec.ir.limits import MAX_NODES
from treec.learners.arrays import Array, starts_of
from treec.learners.options import Spec, check_value
from treec.learners.pruning.complexity import Shape, cp_table, find_complexities, survives


class _Layout:
    """A stored tree's nodes in breadth-first order, with the risk and complexity of each."""

    def __init__(self, model: Model, by_impurity: bool, cp: float) -> None:
        _require_statistics(model)
        options: dict[str, Any] = model.training.options if model.training else {}
        # Complexity is measured as it was in learning, so that it agrees with the stored CP table.
        by_impurity = by_impurity or options.get("prune") == "cv" or "ccp_alpha" in options
        levels = [[model.root]]
        while children := [child for node in levels[-1] if isinstance(node, Node) for child in node.children]:
            levels.append(children)
        self.nodes = [node for level in levels for node in level]
        self.generations = np.split(np.arange(len(self.nodes)), np.cumsum([len(level) for level in levels[:-1]]))
        arity = np.array([len(node.children) if isinstance(node, Node) else 0 for node in self.nodes], np.int32)
        risks = np.array([_risk(_stats(node), by_impurity) for node in self.nodes])
        self.shape = Shape(arity, (1 + starts_of(arity)[:-1]).astype(np.int32), risks)
        grown_at = options.get("cp") if isinstance(options.get("cp"), float) else cp
        charges = None if by_impurity or arity.max() > 2 else np.full(len(risks), grown_at * risks[0])
        self.complexities = find_complexities(self.shape, self.generations, charges)

    def charge_for(self, leaves: int) -> float:
        """The least charge that leaves no more than this many."""
        order = np.flatnonzero(self.shape.arity)
        order = order[np.argsort(-self.complexities[order], kind="stable")]
        too_many = np.flatnonzero(1 + np.cumsum(self.shape.arity[order] - 1) > leaves)
        return float(self.complexities[order[too_many[0]]]) if len(too_many) else -1.0

    def pruned(self, kept: Array, model: Model) -> Subtree:
        built = list(self.nodes)
        for at in np.flatnonzero(self.shape.arity)[::-1].tolist():
            node, first = self.nodes[at], self.shape.first_child[at]
            assert isinstance(node, Node)
            children = built[first : first + self.shape.arity[at]]
            built[at] = node.with_children(children) if kept[at] else _leaf(_stats(node), model)
        return built[0]


def prune_model(model: Model, cp: float | None, ccp_alpha: float | None, leaves: int | None) -> Model:
    if [cp, ccp_alpha, leaves].count(None) != 2:
        raise OptionError("give one of cp, ccp_alpha and leaves")
    cp = None if cp is None else check_value("cp", cp)
    layout = _Layout(model, ccp_alpha is not None, cp or 0.0)
    if cp is not None:
        charge = cp * layout.shape.risks[0]
    elif ccp_alpha is not None:
        charge = check_value("ccp_alpha", ccp_alpha) * _stats(model.root).weight or -1.0
    else:
        charge = layout.charge_for(check_value("leaves", leaves, Spec("", int, low=1)))
    kept = survives(layout.complexities, charge) & (layout.shape.arity > 0)
    if np.count_nonzero(kept) == np.count_nonzero(layout.shape.arity):
        return model
    training = model.training and _after_pruning(model.training, int(np.count_nonzero(kept)), cp)
    return replace(model, trees=(Tree(layout.pruned(kept, model)),), training=training)


def cp_table_of(model: Model) -> tuple[CpRow, ...]:
    """The stored table or, if there is none, one without cross-validated errors."""
    if model.training and model.training.cp_table:
        return model.training.cp_table
    layout = _Layout(model, False, 0.0)
    return tuple(cp_table(layout.shape, layout.generations, layout.complexities, 0.0))


def _after_pruning(training: Training, splits: int, cp: float | None) -> Training:
    """The held-out scores were of another tree, so they go."""
    table = [row for row in training.cp_table if row.nsplit <= splits]
    if table and cp is not None:
        table[-1] = structs.replace(table[-1], cp=cp)
    return structs.replace(training, cp_table=tuple(table), scores={})


def _require_statistics(model: Model) -> None:
    if model.ensemble is not None:
        raise UnsupportedError(f"{model.name!r} is an ensemble, and only a single tree can be pruned")
    for node in bottom_up(model.root):
        stats = node.stats
        if stats is None or stats.impurity is None or (stats.counts if model.classes else stats.value) is None:
            raise UnsupportedError(f"{model.name!r} has no training statistics in its nodes, which pruning needs")
        if isinstance(node, Node) and (node.otherwise is None or stats.weight <= 0):
            raise UnsupportedError(f"{model.name!r} has a node that was not learned from rows, so it cannot be pruned")
    if count_paths(model.root) > MAX_NODES:
        raise UnsupportedError(f"{model.name!r} has more than {MAX_NODES:,} paths, which is the limit for pruning")


def _stats(node: Subtree) -> Stats:
    assert node.stats is not None
    return node.stats


def _risk(stats: Stats, by_impurity: bool) -> float:
    return (
        stats.weight - max(stats.counts) if stats.counts and not by_impurity else stats.weight * (stats.impurity or 0)
    )


def _leaf(stats: Stats, model: Model) -> Leaf:
    stats = structs.replace(stats, p_value=None)
    if not stats.counts:
        return Leaf(stats.value, None, stats)
    label = model.classes[stats.counts.index(max(stats.counts))]
    return Leaf(label, tuple(count / stats.weight for count in stats.counts), stats)
