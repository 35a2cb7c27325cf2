"""Answers and reasons as the columns of a table."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from treec.ir import Model, OptionError
from treec.ir.outputs import Column, answer_columns
from treec.scoring.answers import Answers
from treec.scoring.reasons import explainer_for
from treec.scoring.scorer import score
from treec.tables.batches import Batch


def result_columns(
    model: Model, batches: Iterable[Batch], *, proba: bool, raw: bool, explain: bool
) -> Iterator[dict[str, Any]]:
    """For each batch, Arrow arrays by name: the kept columns, and then those that emitted code would give."""
    explainer = explainer_for(model) if explain else None
    prediction, probabilities, raw_scores = answer_columns(model)
    for batch in batches:
        answers = score(model, batch)
        columns = (
            _scores(raw_scores, answers.by_row(answers.raw)) if raw else {prediction.name: _predictions(model, answers)}
        )
        if proba:
            columns |= _scores(probabilities, answers.by_row(answers.probabilities))
        if explainer:
            rule, reason = explainer.explain(batch, answers)
            columns["rule"] = pa.array(rule.values, pa.int64()).take(rule.codes)
            columns["reason"] = pa.array(reason.values, pa.large_string()).take(reason.codes)
        for name in batch.kept.keys() & columns.keys():
            raise OptionError(f"the column {name!r} cannot be kept, because the result has a column of that name")
        yield {name: cells if len(cells) else pa.array([], pa.string()) for name, cells in batch.kept.items()} | columns


def _predictions(model: Model, answers: Answers) -> Any:
    values = answers.by_row(answers.values)
    return pa.array([*model.classes, None]).take(values) if model.classes else pa.array(values, from_pandas=True)


def _scores(columns: Iterable[Column], scores: np.ndarray) -> dict[str, Any]:
    return {column.name: pa.array(values, from_pandas=True) for column, values in zip(columns, scores.T, strict=True)}
