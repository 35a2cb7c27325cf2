"""Running packed trees on a batch, a few thousand rows at a time so that the work stays in the cache."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import numpy as np

from treec.ir import Answer, Ensemble, Model, Subtree
from treec.jit import CORES
from treec.scoring import kernels
from treec.scoring.answers import Answers
from treec.scoring.lanes import RUN_ROWS, LaneCopier, in_place
from treec.scoring.packing import PackedTrees
from treec.scoring.sweeps import plan_sweeps
from treec.tables.batches import Batch

STEPS_FOR_A_THREAD = 2_000_000


class CompiledTrees:
    def __init__(self, roots: Sequence[Subtree]) -> None:
        self.packed = PackedTrees(roots)

    def find_leaves(self, batch: Batch, threads: int | None = None) -> np.ndarray:
        """For each tree and row, an index into `packed.leaves`."""
        leaves = np.empty((len(self.packed.walks), batch.size), np.uint32)

        steps, walks = self.packed.steps, self.packed.walks
        whole = in_place(self.packed, batch) if batch.size > RUN_ROWS else None

        def work(runs: Iterator[slice]) -> None:
            copier = LaneCopier(self.packed, batch)
            for rows in runs:
                lanes, first = (whole, rows.start) if whole else (copier.copy(rows), 0)
                for walk, found in zip(walks, leaves, strict=True):
                    kernels.find_leaves(steps, walk, lanes, first, found[rows])

        self._share_out(batch.size, work, threads)
        return leaves

    def _share_out(self, size: int, work: Callable[[Iterator[slice]], None], threads: int | None) -> None:
        """Each thread's `work` draws runs of rows from one queue. Runs are independent, so threads change no answer."""
        runs = [slice(start, min(start + RUN_ROWS, size)) for start in range(0, size, RUN_ROWS)]
        queue = iter(runs)
        useful = size * int(self.packed.walks[:, 1].sum()) // STEPS_FOR_A_THREAD
        helpers = min(threads or CORES, useful, len(runs)) - 1
        if helpers < 1:
            work(queue)
            return
        with ThreadPoolExecutor(helpers) as pool:
            running = [pool.submit(work, queue) for _ in range(helpers)]
            try:
                work(queue)
            finally:
                list(queue)  # After Ctrl-C, this leaves the other threads nothing to do.
            for future in running:
                future.result()


class CompiledModel(CompiledTrees):
    def __init__(self, model: Model) -> None:
        super().__init__([tree.root for tree in model.trees])
        self.ensemble, self.classes = model.ensemble, len(model.classes)
        if model.ensemble is None:
            self.of_leaves = Answers.of(
                model, [Answer(leaf.value, model.scores_of(leaf)) for leaf in self.packed.leaves]
            )
        else:
            self.outputs = np.array([-1 if tree.output is None else tree.output for tree in model.trees])
            self.amounts, self.sweeps = self._amounts(model), plan_sweeps(self.packed)

    def _amounts(self, model: Model) -> np.ndarray:
        """What each leaf adds. NaN stands for no answer, and spoils the sum."""
        amounts = np.full((len(self.packed.leaves), self.classes if self.outputs.min() < 0 else 1), np.nan)
        trees = np.searchsorted(self.packed.walks[:, 0], np.arange(len(amounts))).tolist()
        for at, (leaf, index) in enumerate(zip(self.packed.leaves, trees, strict=True)):
            if leaf.value is not None:
                tree = model.trees[index]
                scores = model.scores_of(leaf) if tree.output is None else (float(leaf.value),)
                amounts[at] = [tree.weight * score for score in scores or ()]
        return np.ascontiguousarray(amounts.T)

    def answers(self, batch: Batch, threads: int | None) -> Answers:
        if self.ensemble is None:
            return self.of_leaves._replace(entries=self.find_leaves(batch, threads)[0])
        totals = np.tile(np.array(self.ensemble.base, float), (batch.size, 1))

        steps, walks = self.packed.steps, self.packed.walks

        def work(runs: Iterator[slice]) -> None:
            copier = LaneCopier(self.packed, batch)
            for rows in runs:
                kernels.add_leaves(
                    steps, self.sweeps, walks, copier.copy(rows), self.outputs, self.amounts, totals[rows]
                )

        self._share_out(batch.size, work, threads)
        with np.errstate(all="ignore"):
            return _combine(self.ensemble, self.classes, totals)


def _combine(ensemble: Ensemble, classes: int, raw: np.ndarray) -> Answers:
    raw /= ensemble.divisor
    unanswered = np.isnan(reduce(np.maximum, raw.T))
    raw[unanswered] = np.nan
    if not classes:
        return Answers(_link(ensemble, raw)[:, 0], None, raw)
    two_sided = raw.shape[1] < classes
    if two_sided:
        winners = (raw[:, 0] > 0 if ensemble.ties == "first" else raw[:, 0] >= 0).astype(np.intp)
    else:
        winners = raw.argmax(axis=1) if ensemble.ties == "first" else classes - 1 - raw[:, ::-1].argmax(axis=1)
    winners[unanswered] = classes
    linked = _link(ensemble, raw)
    return Answers(winners, np.hstack([1.0 - linked, linked]) if two_sided else linked, raw)


def _link(ensemble: Ensemble, raw: np.ndarray) -> np.ndarray:
    scores: np.ndarray = ensemble.scale * raw
    match ensemble.link:
        case "sigmoid":
            kernels.exponentiate(np.negative(scores, out=scores))
            scores = 1.0 / (1.0 + scores)
        case "exp":
            kernels.exponentiate(scores)
        case "signed_square":
            scores *= np.abs(scores)
        case "softmax":
            scores -= reduce(np.maximum, scores.T)[:, None]
            kernels.exponentiate(scores)
            scores /= reduce(np.add, scores.T)[:, None].copy()
    return scores
