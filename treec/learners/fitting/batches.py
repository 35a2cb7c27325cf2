"""What every way of fitting shares: the choice of rule, running batches of trees in threads, and the result."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from threading import Event
from typing import NamedTuple, TypeVar

import numpy as np

from treec.ir import CpRow
from treec.jit import CORES
from treec.learners.grove import Grove
from treec.learners.growing.grower import grow
from treec.learners.growing.level import Level
from treec.learners.growing.splits import Splits
from treec.learners.growing.tally import ROWS
from treec.learners.options import Options
from treec.learners.splitting.cart import choose_cart, choose_in_forest
from treec.learners.splitting.chaid import choose_chaid
from treec.learners.splitting.ctree import choose_ctree
from treec.learners.splitting.quinlan import choose_c45, choose_id3
from treec.notices import progress

Result = TypeVar("Result")

ROWS_AT_ONCE = 300_000
"""Small trees are grown together, up to this many rows in all, so that they share Python's work for each level."""


class Fit(NamedTuple):
    trees: list[tuple[Grove, int]]
    """Each tree's grove and root."""
    cp_table: tuple[CpRow, ...]
    scores: dict[str, float]


def grow_trees(
    roots: Sequence[Level],
    options: Options,
    first_tree: int = 0,
    price: float = 0.0,
    on_level: Callable[[], None] = lambda: None,
) -> Grove:
    rules: dict[str, Callable[..., Splits]] = {
        "cart": partial(choose_cart, for_a_fold=first_tree > 0),
        "forest": choose_in_forest,
        "id3": choose_id3,
        "c45": partial(choose_c45, rows=roots[0].summary.totals[0, ROWS]),
        "ctree": choose_ctree,
        "chaid": choose_chaid,
    }
    options = replace(options, min_leaf_weight=options.min_weight_fraction_leaf * roots[0].summary.weights[0])
    random = np.random.default_rng([options.seed, first_tree, 1])
    return grow(roots, partial(rules[options.algorithm], options, random), options, price, on_level)


def grow_one(root: Sequence[Level], options: Options) -> Fit:
    """One tree, not pruned."""
    grown = run_batches(lambda _, on_level: grow_trees(root, options, on_level=on_level), [range(1)], options)
    return Fit([(grown[0], 0)], (), {})


def in_batches(trees: range, rows: int) -> list[range]:
    """The batches do not depend on the number of threads, and so neither do the random choices."""
    size = min(max(ROWS_AT_ONCE // rows, 1), 50)
    return [trees[first : first + size] for first in range(0, len(trees), size)]


class _CancelledError(Exception):
    pass


def run_batches(
    work: Callable[[range, Callable[[], None]], Result], batches: Sequence[range], options: Options
) -> list[Result]:
    """`work` calls its second argument after each level, which stops it if another thread has failed."""
    cancelled = Event()

    def on_level() -> None:
        if cancelled.is_set():
            raise _CancelledError

    with progress("growing trees", batches[-1].stop if len(batches) > 1 else None) as advance:

        def run(trees: range) -> Result:
            result = work(trees, on_level)
            advance(len(trees))
            return result

        threads = min(options.threads or CORES, len(batches))
        if threads == 1:
            return list(map(run, batches))
        with ThreadPoolExecutor(threads) as pool:
            try:
                return list(pool.map(run, batches))
            finally:
                cancelled.set()
