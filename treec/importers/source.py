"""Asking the source library for its own answers, to compare a converted model with."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import count
from math import inf, nan, nextafter
from typing import Any

import numpy as np
import pandas as pd

from treec.importers.estimators import Fitted
from treec.importers.inputs import Input
from treec.importers.rounding import single
from treec.ir import Answer, Feature, Model, Numbers, OptionError, Value

Cells = tuple[Value, ...]
HUGE = 1e30
"""Numbers past this may overflow 32 bits, before or after scaling, which some estimators refuse."""


def tolerance(fitted: Any) -> float:
    """How closely numbers must agree. XGBoost adds in 32 bits."""
    return 1e-5 if Fitted(fitted).library == "xgboost" else 1e-8


def source_answers(fitted: Any, model: Model, rows: Sequence[Mapping[str, Value]]) -> list[Answer | None]:
    """What `fitted` itself predicts for each row, or `None` where it raises an error."""
    source = _Source(fitted, model)
    usual = source.usual_row
    table = [
        tuple(_as_fitted(raw, row.get(raw.name, cell)) for raw, cell in zip(source.inputs, usual, strict=True))
        for row in rows
    ]
    try:
        source.ask([usual])
    except source.errors as error:
        raise OptionError(f"the estimator does not take this model's inputs: {error}") from None
    if (answers := source.try_to_ask(table)) is not None:
        return list(answers)
    # One bad cell fails a whole batch, so each doubtful value is first tried alone.
    doubtful = {(at, cell) for cells in table for at, cell in enumerate(cells) if source.is_doubtful(at, cell)}
    refused = {(at, cell) for at, cell in doubtful if not source.try_to_ask([(*usual[:at], cell, *usual[at + 1 :])])}
    found: dict[int, Answer] = {}
    batches = [[number for number, cells in enumerate(table) if refused.isdisjoint(enumerate(cells))]]
    while batches:
        batch = batches.pop()
        if (answers := source.try_to_ask([table[number] for number in batch])) is not None:
            found.update(zip(batch, answers, strict=True))
        elif len(batch) > 1:
            batches += batch[: len(batch) // 2], batch[len(batch) // 2 :]
    return [found.get(number) for number in range(len(table))]


def frame_answers(fitted: Any, model: Model, data: Any) -> list[Answer] | None:
    """What `fitted` predicts for a pandas table with its own types, which can change how a pipeline rounds."""
    source = _Source(fitted, model)
    if not isinstance(data, pd.DataFrame):
        return None
    try:
        return source.ask_frame(data[[feature.name for feature in model.features]])
    except (KeyError, *source.errors):
        return None


class _Source:
    errors = (ValueError, TypeError)

    def __init__(self, fitted: Any, model: Model) -> None:
        self.fitted, self.parts, self.model = fitted, Fitted(fitted), model
        self.inputs = self.parts.inputs([feature.name for feature in model.features])
        for raw, feature in zip(self.inputs, model.features, strict=True):
            if feature.kind == "category" and self.parts.library != "sklearn" and not self.parts.steps:
                raw.pandas_categories = list(feature.levels)
        classes = self.parts.predictor(self.inputs).classes  # Tracing the inputs also tells how to pass each.
        if classes != model.classes:
            raise OptionError(f"the estimator has the classes {list(classes)}, but the model {list(model.classes)}")
        doubles = _tested_as_doubles(model)
        self.singles = [
            at
            for at, raw in enumerate(self.inputs)
            if (raw.read_as_number or not raw.levels) and raw.name not in doubles
        ]
        """The inputs that a pipeline gets in 32 bits, so that it scales them as the model does."""
        self.usual_row = tuple(
            _as_fitted(raw, feature.read(next(filter(None, raw.levels), next(iter(raw.levels), 1))))
            for raw, feature in zip(self.inputs, model.features, strict=True)
        )

    def is_doubtful(self, at: int, cell: Value) -> bool:
        levels = self.inputs[at].levels
        return cell not in levels if levels else cell is None or (isinstance(cell, float) and abs(cell) > HUGE)

    def try_to_ask(self, table: Sequence[Cells]) -> list[Answer] | None:
        if self.parts.library == "xgboost" and self._has_unseen_category(table):
            return None
        try:
            return self.ask(table) if table else []
        except self.errors:
            return None

    def _has_unseen_category(self, table: Sequence[Cells]) -> bool:
        """XGBoost means to refuse these, but 3.1 and 3.2 take most for the next known category in sorted order."""
        strict = [(at, raw.levels) for at, raw in enumerate(self.inputs) if raw.pandas_categories and raw.refusals]
        return any(cells[at] is not None and cells[at] not in known for at, known in strict for cells in table)

    def ask(self, table: Sequence[Cells]) -> list[Answer]:
        columns = map(_column, self.inputs, self.model.features, zip(*table, strict=True))
        frame = pd.DataFrame(dict(enumerate(columns)))
        if self.parts.steps:
            with np.errstate(all="ignore"):
                frame = frame.astype({at: np.float32 for at in self.singles if frame[at].dtype == float})
        return self.ask_frame(frame)

    def ask_frame(self, frame: pd.DataFrame) -> list[Answer]:
        frame = frame.set_axis(list(self.parts.column_names or range(frame.shape[1])), axis="columns")
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return self._ask_booster(frame) if self.parts.is_booster else self._ask_estimator(frame)

    def _ask_estimator(self, frame: pd.DataFrame) -> list[Answer]:
        predictions = np.asarray(self.fitted.predict(frame))
        if not self.model.classes:
            return [*map(Answer, predictions.tolist())]
        if predictions.ndim > 1:  # XGBoost marks the winner when two classes have a score each.
            predictions = predictions.argmax(axis=1)
        return [*map(Answer, predictions.tolist(), map(tuple, self.fitted.predict_proba(frame).tolist()))]

    def _ask_booster(self, frame: pd.DataFrame) -> list[Answer]:
        if self.parts.library == "lightgbm":
            scores = self.fitted.predict(frame)
        else:
            from scipy.special import softmax
            from xgboost import DMatrix

            matrix = DMatrix(frame, feature_types=self.fitted.feature_types, enable_categorical=True)
            scores = self.fitted.predict(matrix, validate_features=False)
            if scores.ndim == 1 and self.model.ensemble and len(self.model.ensemble.base) > 1:  # It gave only labels.
                scores = softmax(self.fitted.predict(matrix, output_margin=True, validate_features=False), axis=1)
        if not self.model.classes:
            return [*map(Answer, scores.tolist())]
        if scores.ndim == 1:
            scores = np.column_stack([1 - scores, scores])
        return [*map(Answer, scores.argmax(axis=1).tolist(), map(tuple, scores.tolist()))]


def _tested_as_doubles(model: Model) -> set[str]:
    """The inputs with a threshold between two doubles that are the same in 32 bits."""
    return {
        condition.feature
        for condition in model.conditions
        if isinstance(condition.values, Numbers)
        and any(single(cut) == single(nextafter(cut, inf)) for cut in condition.values.cuts)
    }


def _as_fitted(raw: Input, cell: Value) -> Value:
    """The source takes long codes as integers. Any other text stands for an unseen one."""
    if not (isinstance(cell, str) and raw.long_codes):
        return cell
    return raw.long_codes[cell] if cell in raw.long_codes else next(code for code in count() if code not in raw.levels)


def _column(raw: Input, feature: Feature, cells: Cells) -> Any:
    if raw.pandas_categories is not None:
        present = (cell for cell in cells if cell is not None)
        categories = pd.Index([*dict.fromkeys([*raw.pandas_categories, *present])])
        return pd.Categorical(pd.Series(cells, dtype=object), categories=categories)
    if feature.kind == "category":
        return pd.Series([raw.missing_marker if cell is None else cell for cell in cells], dtype=object)
    return np.array([nan if cell is None else cell for cell in cells], dtype=float)
