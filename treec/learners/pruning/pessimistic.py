"""C4.5's pruning, as J48 does it: by an upper bound on each leaf's errors, with subtree raising."""

from statistics import NormalDist

import numpy as np

from treec.learners.arrays import Array, segment_sums, starts_of
from treec.learners.grove import Grove
from treec.learners.growing.rows import Rows

SLACK = 0.1 + 1e-6
"""The simpler tree wins if its estimated errors are no more than this much higher."""


def estimate_errors(weights: Array, errors: Array, confidence: float) -> Array:
    """The weight times the upper Wilson bound on the error rate; exact with no errors, and interpolated below one."""
    z = NormalDist().inv_cdf(1 - confidence)
    n, at_least_one = np.maximum(weights, 1e-300), np.maximum(errors, 1)
    with np.errstate(all="ignore"):
        rate = (at_least_one + 0.5) / n
        bound = n * (rate + z * z / (2 * n) + z * np.sqrt(rate * (1 - rate) / n + (z / (2 * n)) ** 2)) / (1 + z * z / n)
        bound = np.where(at_least_one + 0.5 >= n, np.maximum(n, at_least_one), bound)
        with_none = n * (1 - confidence ** (1 / n))
    return np.where(errors < 1, with_none + errors * (bound - with_none), bound)


def _errors_of(counts: Array) -> tuple[Array, Array]:
    weights = counts.sum(axis=1)
    return weights, weights - counts.max(axis=1)


def collapse(grove: Grove) -> None:
    """Make a leaf of each subtree that does not lower the training errors."""
    own = _errors_of(grove.summary.counts)[1]
    below, arity = own.copy(), grove.forks["arity"]
    for nodes in reversed(grove.generations()):
        nodes = nodes[arity[nodes] > 0]
        below[nodes] = segment_sums(below[grove.children(nodes)], starts_of(arity[nodes]))
    arity[below >= own - 1e-3] = 0


def prune_pessimistically(grove: Grove, rows: Rows, confidence: float) -> None:
    """Work upwards, replacing a subtree by a leaf or by its heaviest branch, which is then pruned again."""
    forks, weights = grove.forks, grove.summary.weights
    as_leaf = np.zeros(len(forks))
    as_subtree = np.zeros(len(forks))
    pending: list[tuple[int, Rows, int]] = []

    def refill(top: int, rows: Rows) -> None:
        for nodes, refitted, reached in grove.pour(rows, np.array([top]), refit=True):
            forks[nodes] = refitted
            for whole, part in zip(grove.summary, reached.summary, strict=True):
                whole[nodes] = part
            as_leaf[nodes] = as_subtree[nodes] = estimate_errors(*_errors_of(reached.summary.counts), confidence)
            inner = np.flatnonzero(refitted["arity"])
            pending.extend((node, reached, at) for node, at in zip(nodes[inner].tolist(), inner.tolist(), strict=True))

    def errors_if_raised(branch: int, rows: Rows) -> float:
        levels = grove.pour(rows, np.array([branch]), refit=True)
        counts = np.concatenate([reached.summary.counts[poured["arity"] == 0] for _, poured, reached in levels])
        return float(estimate_errors(*_errors_of(counts), confidence).sum())

    refill(0, rows)
    while pending:
        node, level, at = pending.pop()
        arity, first_child, *_ = forks[node].item()
        children = slice(first_child, first_child + arity)
        as_subtree[node] = as_subtree[children].sum()
        heaviest = first_child + int(np.flatnonzero(weights[children] >= weights[children].max() - 1e-6)[-1])
        raised = errors_if_raised(heaviest, level.only(at)) if forks["arity"][heaviest] else as_leaf[node]
        if as_leaf[node] <= min(as_subtree[node], raised) + SLACK:
            forks["arity"][node], as_subtree[node] = 0, as_leaf[node]
        elif raised <= as_subtree[node] + SLACK:
            forks[node] = forks[heaviest]
            refill(node, level.only(at))
