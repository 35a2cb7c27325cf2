"""Answers and reasons as the columns of a table."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from treec.ir import Model, OptionError, format_value
from treec.scoring.answers import Answers
from treec.scoring.reasons import explainer_for
from treec.scoring.scorer import score
from treec.tables.batches import Batch


def result_columns(
    model: Model, batches: Iterable[Batch], *, proba: bool, raw: bool, explain: bool
) -> Iterator[dict[str, Any]]:
    """For each batch, Arrow arrays by name: the kept columns, `prediction`, and those asked for."""
    explainer = explainer_for(model) if explain else None
    for batch in batches:
        answers = score(model, batch)
        columns = {"prediction": _predictions(model, answers)}
        if proba:
            columns |= _scores("p", model, answers.by_row(answers.probabilities))
        if raw:
            columns |= _scores("raw", model, answers.by_row(answers.raw))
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


def _scores(prefix: str, model: Model, scores: np.ndarray) -> dict[str, Any]:
    names = [f"{prefix}_{format_value(label)}" for label in model.classes]
    names = [prefix] if prefix == "raw" and scores.shape[1] == 1 else names
    return {name: pa.array(column, from_pandas=True) for name, column in zip(names, scores.T, strict=True)}
