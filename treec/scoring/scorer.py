"""Choosing between the interpreter and the kernels, which give the same answers."""

import sys
import time
from collections.abc import Callable, Collection, Generator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from treec.ir import Feature, Leaf, Model, Row, Subtree, answer, find_leaf
from treec.scoring.answers import Answers
from treec.tables.api import Batch, ReadOptions, read_batches
from treec.tables.options import Unseen

if TYPE_CHECKING:
    from treec.scoring.compiled import CompiledModel, CompiledTrees

Result = TypeVar("Result")

START_UP_SECONDS = 0.4
"""About what it costs to import numba and load the kernels."""
PACKING_SECONDS = 0.01
TRIAL_ROWS = 8


class Budget:
    """Lets the interpreter work until it has cost as much as starting the kernels would."""

    def __init__(self) -> None:
        self.spent = 0.0

    def interpret(self, batch: Batch, work: Callable[[Row], Result]) -> list[Result] | None:
        """The result for each row, or `None` if that would take too long."""
        limit = PACKING_SECONDS if "treec.scoring.kernels" in sys.modules else START_UP_SECONDS
        if self.spent > limit:
            return None
        start = time.thread_time()
        results = [work(row) for row in batch.rows(slice(TRIAL_ROWS))]
        self.spent += (time.thread_time() - start) * batch.size / max(len(results), 1)
        if self.spent > limit and batch.size > TRIAL_ROWS:
            return None
        return results + [work(row) for row in batch.rows(slice(TRIAL_ROWS, None))]


_BUDGETS: "WeakKeyDictionary[Model, Budget]" = WeakKeyDictionary()
_COMPILED: "WeakKeyDictionary[Model, CompiledModel]" = WeakKeyDictionary()


def score(model: Model, batch: Batch, threads: int | None = None) -> Answers:
    if model not in _COMPILED:
        answers = _BUDGETS.setdefault(model, Budget()).interpret(batch, lambda row: answer(model, row))
        if answers is not None:
            return Answers.of(model, answers)
        from treec.scoring.compiled import CompiledModel

        _COMPILED[model] = CompiledModel(model)
    return _COMPILED[model].answers(batch, threads)


class LeafFinder:
    """Finds the leaves that rows reach. Leaves with the same outcome may stand for each other."""

    def __init__(self, roots: Sequence[Subtree]) -> None:
        self.roots, self.budget = roots, Budget()
        self.compiled: CompiledTrees | None = None

    def find(self, batch: Batch) -> tuple[list[Leaf], np.ndarray]:
        """Some leaves and, for each tree and row, an index among them."""
        if self.compiled is None:
            found = self.budget.interpret(batch, lambda row: [find_leaf(root, row) for root in self.roots])
            if found is not None:
                indices = np.arange(batch.size * len(self.roots)).reshape(batch.size, len(self.roots))
                return [leaf for leaves in found for leaf in leaves], indices.T
            from treec.scoring.compiled import CompiledTrees

            self.compiled = CompiledTrees(self.roots)
        return self.compiled.packed.leaves, self.compiled.find_leaves(batch)


def read_inputs(
    model: Model,
    data: Any,
    options: ReadOptions,
    unseen: Unseen,
    *,
    also: Sequence[Feature] = (),
    keep: Sequence[str] = (),
    optional: Collection[str] = (),
) -> Generator[Batch, None, None]:
    """The model's inputs, and `also` some other columns."""
    features, names = [*model.inputs, *also], [feature.name for feature in model.features]
    known = model.known_categories
    return read_batches(
        data, features, options, keep=keep, optional=optional, unseen=unseen, known=known, array_names=names
    )
