"""The one grower. It grows several trees at once, a level at a time, and leaves each choice of split to a rule."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from treec.learners.arrays import Array, join_records, starts_of
from treec.learners.grove import Grove
from treec.learners.growing.level import Level, Rule, Summary
from treec.learners.growing.routing import FORK
from treec.learners.growing.splits import NO_SPLITS, UNDECIDED, Splits, chain_splits
from treec.learners.growing.tally import ROWS, WEIGHT
from treec.learners.growing.thresholds import place_thresholds
from treec.learners.options import Options

PATIENCE = 3
"""The default tree ends a branch after so many splits in a row that gain less than they cost."""


def risks_of(summary: Summary, options: Options) -> Array:
    """What pruning weighs against a tree's size: as in rpart, the misclassified weight, and otherwise the loss."""
    if options.cuts_like_rpart and options.task == "classification":
        misclassified: Array = summary.weights - summary.counts.max(axis=1)
        return misclassified
    return summary.losses


def grow(roots: Sequence[Level], rule: Rule, options: Options, price: float, on_level: Callable[[], None]) -> Grove:
    """`price` times a tree's weight is what pruning will charge for a split; nodes that cannot pay are not grown."""
    root_count = sum(len(level.summary.totals) for level in roots)
    parts = list(zip(*_grow_levels(roots, rule, options, price, on_level), strict=True))
    # Each part is let go once it is joined, so that a huge tree is not in memory twice.
    forks, splits = join_records(parts.pop(0), FORK), chain_splits(parts.pop(0))
    summary = Summary(*(np.concatenate(parts.pop(0)) for _ in Summary._fields))
    forks["first_child"] = root_count + starts_of(forks["arity"])[:-1]
    forks["first_test"] = starts_of(forks["tests"])[:-1]
    return Grove(root_count, forks, splits, place_thresholds(splits.tests, roots[0].columns, options), summary)


def _grow_levels(
    roots: Sequence[Level], rule: Rule, options: Options, price: float, on_level: Callable[[], None]
) -> Iterator[tuple[Any, ...]]:
    """Each level's forks, its splits and the parts of its summary, breadth first."""
    queue = deque((level, 0, _Budget.fresh(price * level.summary.weights)) for level in roots)
    while queue:
        level, depth, budget = queue.popleft()
        # A node's splits can gain no more than its risk.
        budget = budget._replace(ceilings=np.minimum(budget.ceilings, risks_of(level.summary, options)))
        splittable = budget.is_open & _large_enough(level.summary, options) & (depth != options.max_depth)
        splits = rule(level, np.flatnonzero(splittable)) if splittable.any() else NO_SPLITS
        forks = make_forks(splits, len(splittable))
        if len(splits.tests):
            budget, first = budget.of_children(forks, splits, options), 0
            for children in level.divide(forks, splits):
                these = slice(first, first := first + len(children.summary.totals))
                queue.append((children, depth + 1, _Budget(*(part[these] for part in budget))))
        on_level()
        yield forks, splits, *level.summary


class _Budget(NamedTuple):
    """For each node, whether its splits could still pay what pruning will charge for them."""

    charges: Array
    ceilings: Array
    """The most that its splits could gain."""
    weak_splits: Array
    """How many splits in a row, just above it, gained less than their charge."""

    @classmethod
    def fresh(cls, charges: Array) -> "_Budget":
        return cls(charges, np.full(len(charges), np.inf), np.zeros(len(charges), np.int8))

    @property
    def is_open(self) -> Array:
        return (self.ceilings > self.charges) & (self.weak_splits < PATIENCE)

    def of_children(self, forks: Array, splits: Splits, options: Options) -> "_Budget":
        charges, ceilings, weak_splits = self
        if not charges.any():
            return _Budget.fresh(np.zeros(forks["arity"].sum()))
        # rpart holds a node's splits to its parent's ceiling, less one charge.
        ceilings = ceilings - charges if options.ccp_alpha is None else np.full(len(forks), np.inf)
        if options.prune == "cv":
            gains = splits.tests["score"].take(forks["first_test"], mode="clip")
            weak_splits = (weak_splits + 1) * (gains < charges)
        return _Budget(*(part.repeat(forks["arity"]) for part in (charges, ceilings, weak_splits)))


def _large_enough(summary: Summary, options: Options) -> Array:
    sizes = summary.totals[:, WEIGHT if options.weights_are_counts else ROWS] + 1e-6
    return sizes >= max(options.min_split, 2 * options.min_leaf)  # type: ignore[no-any-return]


def make_forks(splits: Splits, nodes: int) -> Array:
    forks = np.zeros(nodes, FORK)
    tests = np.bincount(splits.tests["node"], minlength=nodes)
    forks["tests"], forks["first_test"], forks["fallback"] = tests, starts_of(tests)[:-1], UNDECIDED
    forks["arity"][splits.tests["node"]] = splits.tests["arity"]
    return forks
