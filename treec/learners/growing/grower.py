"""The one grower. It grows several trees at once, a level at a time, and leaves each choice of split to a rule."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from treec.learners.arrays import Array, join_records, starts_of
from treec.learners.grove import Grove
from treec.learners.growing.level import Level, Rule, Summary
from treec.learners.growing.routing import FORK
from treec.learners.growing.splits import NO_SPLITS, UNDECIDED, Splits, chain_splits
from treec.learners.growing.tally import ROWS, WEIGHT
from treec.learners.growing.thresholds import place_thresholds
from treec.learners.options import Options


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
    queue = deque((level, 0, price * level.summary.weights, risks_of(level.summary, options)) for level in roots)
    while queue:
        level, depth, charges, ceilings = queue.popleft()
        splittable = (ceilings > charges) & _large_enough(level.summary, options) & (depth != options.max_depth)
        splits = rule(level, np.flatnonzero(splittable)) if splittable.any() else NO_SPLITS
        forks = make_forks(splits, len(splittable))
        # A node's splits can gain no more than its risk. rpart also holds them to the parent's, less one charge.
        inherited = ceilings - charges if price and options.ccp_alpha is None else np.full(len(forks), np.inf)
        charges, inherited, first = np.repeat(charges, forks["arity"]), np.repeat(inherited, forks["arity"]), 0
        for children in level.divide(forks, splits) if len(splits.tests) else ():
            risks = risks_of(children.summary, options)
            these = slice(first, first := first + len(risks))
            queue.append((children, depth + 1, charges[these], np.minimum(risks, inherited[these])))
        on_level()
        yield forks, splits, *level.summary


def _large_enough(summary: Summary, options: Options) -> Array:
    """To J48 and party, a weight is a number of rows."""
    sizes = summary.totals[:, WEIGHT if options.algorithm in ("c45", "ctree") else ROWS] + 1e-6
    return sizes >= max(options.min_split, 2 * options.min_leaf)  # type: ignore[no-any-return]


def make_forks(splits: Splits, nodes: int) -> Array:
    forks = np.zeros(nodes, FORK)
    tests = np.bincount(splits.tests["node"], minlength=nodes)
    forks["tests"], forks["first_test"], forks["fallback"] = tests, starts_of(tests)[:-1], UNDECIDED
    forks["arity"][splits.tests["node"]] = splits.tests["arity"]
    return forks
