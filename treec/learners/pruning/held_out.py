"""What trees lose on rows that they were not grown from, at every node."""

from typing import NamedTuple

import numpy as np

from treec.learners.arrays import Array, segment_sums, starts_of
from treec.learners.grove import Grove
from treec.learners.growing.rows import Rows
from treec.learners.options import Options


class Arrivals(NamedTuple):
    """Groups of held-out rows that reached a leaf. In memory, a group is one row."""

    leaves: Array
    rows: Array
    weights: Array
    targets: Array
    """The group's class, or its mean."""
    moments: Array | None = None
    """The weighted sums of the second, third and fourth powers of the distance from the mean, where they are not 0."""

    @classmethod
    def of(cls, grove: Grove, rows: Rows) -> "Arrivals":
        numbers, leaves = grove.find_leaves(rows)
        return cls(leaves, np.ones(len(numbers)), rows.data.weights[numbers], rows.data.target[numbers])


def node_losses(grove: Grove, arrivals: Arrivals, options: Options) -> Array:
    """If each node were a leaf: the weighted sum of the losses of the rows that reach it, and of their squares."""
    sums, parents = np.zeros((2, len(grove.forks))), grove.parents()
    values = grove.answers(np.arange(len(parents))).values
    if options.task == "classification":
        classes = grove.summary.counts.shape[1]
        cells = arrivals.leaves * classes + arrivals.targets.astype(np.int64)
        counts = np.bincount(cells, arrivals.weights, len(parents) * classes).reshape(-1, classes)
        for nodes in reversed(grove.generations()[1:]):
            np.add.at(counts, parents[nodes], counts[nodes])
        if options.prune == "cv":  # The Brier score, which rewards good probabilities where a label alone would not.
            shares = grove.predictions(np.arange(len(parents)), classes=True)
            losses = 1 - 2 * shares + (shares**2).sum(axis=1, keepdims=True)
        else:
            losses = np.arange(classes) != values[:, None]
        return np.stack([(counts * losses).sum(axis=1), (counts * losses**2).sum(axis=1)])
    nodes, groups = arrivals.leaves, np.arange(len(arrivals.leaves))
    while len(nodes):
        errors, weights = arrivals.targets[groups] - values[nodes], arrivals.weights[groups]
        losses = np.abs(errors) if options.criterion == "absolute_error" else errors**2
        parts = [weights * losses, weights * losses**2]
        if arrivals.moments is not None:
            second, third, fourth = arrivals.moments[:, groups]
            parts = [parts[0] + second, parts[1] + 6 * losses * second + 4 * errors * third + fourth]
        sums += [np.bincount(nodes, part, len(parents)) for part in parts]
        below_root = np.flatnonzero(nodes >= grove.roots)
        nodes, groups = parents[nodes[below_root]], groups[below_root]
    return sums


def prune_on_validation(grove: Grove, rows: Rows, options: Options) -> None:
    """Keep the splits that lower the validation error: with all below them or, for `pre`, by themselves."""
    own = node_losses(grove, Arrivals.of(grove, rows), options)[0]
    best, arity = own.copy(), grove.forks["arity"]
    for nodes in reversed(grove.generations()):
        nodes = nodes[arity[nodes] > 0]
        if_split = segment_sums(
            (own if options.prune == "pre" else best)[grove.children(nodes)], starts_of(arity[nodes])
        )
        pays = if_split < own[nodes] * (1 - 1e-9)
        best[nodes[pays]], arity[nodes[~pays]] = if_split[pays], 0
