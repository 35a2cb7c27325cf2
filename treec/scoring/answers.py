"""The answers for many rows, as arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from treec.ir import Answer, Label, Model

LONGEST_FIXED_TEXT = 32
"""An array of fixed-width text pays for its longest label on every row."""


class Answers(NamedTuple):
    """Entry `i` of each array is row `i`'s or, with `entries`, entry `entries[i]` is. NaN is no answer."""

    values: np.ndarray
    """Numbers, or indices of classes, where one past the last is no answer."""
    probabilities: np.ndarray | None = None
    raw: np.ndarray | None = None
    entries: np.ndarray | None = None

    @classmethod
    def of(cls, model: Model, answers: Sequence[Answer]) -> Self:
        def table(rows: list[tuple[float, ...] | None], width: int) -> np.ndarray:
            return np.array([row or (np.nan,) * width for row in rows], float).reshape(len(rows), width)

        predictions = [answer.prediction for answer in answers]
        raw = None if model.ensemble is None else table([answer.raw for answer in answers], len(model.ensemble.base))
        if not model.classes:
            return cls(np.array(predictions, float), None, raw)
        index = {label: at for at, label in enumerate([*model.classes, None])}
        probabilities = table([answer.probabilities for answer in answers], len(model.classes))
        return cls(np.array([index[label] for label in predictions], np.intp), probabilities, raw)

    def by_row(self, array: np.ndarray | None) -> np.ndarray:
        """One of these arrays, with an entry for each row."""
        assert array is not None
        return array if self.entries is None else array.take(self.entries, axis=0)


def as_predictions(values: np.ndarray, classes: Sequence[Label]) -> np.ndarray:
    """Labels or numbers, in an array of objects only if some are `None`."""
    if not classes:
        unanswered = np.isnan(values)
        nothing: Any = None
        return np.where(unanswered, nothing, values) if unanswered.any() else values
    labels = np.array(classes)
    if (
        values.max(initial=0) == len(classes)
        or labels.tolist() != list(classes)
        or labels.itemsize > 4 * LONGEST_FIXED_TEXT
    ):
        labels = np.array([*classes, None], object)
    return labels.take(values)
