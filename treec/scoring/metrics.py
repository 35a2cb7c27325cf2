"""Scoring a model on a table whose answers are known."""

from typing import Any

import numpy as np
from msgspec import Struct

from treec.ir import DataError, Feature, Kind, Label, Model, OptionError, format_value
from treec.ir.phrases import counted
from treec.ir.validate import expect_models
from treec.notices import notice
from treec.scoring import measures
from treec.scoring.scorer import read_inputs, score
from treec.tables.columns import Coded, Column
from treec.tables.options import ReadOptions, Unseen, reading
from treec.tables.source import listing

MAX_OTHER_LABELS = 50
TARGET_KINDS: dict[type, Kind] = {str: "category", bool: "boolean"}


class Evaluation(Struct, frozen=True, omit_defaults=True):
    """The scores are over the rows that have both a target and an answer. One that is undefined is NaN."""

    target: str
    rows: int
    scored: int
    no_target: int
    no_answer: int
    classes: tuple[Label, ...] | None = None
    """The model's, and then any others that the data holds."""
    confusion: list[list[int]] | None = None
    """A row for each actual class and a column for each predicted one."""
    accuracy: float | None = None
    precision: list[float] | None = None
    recall: list[float] | None = None
    auc: float | None = None
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None

    def __str__(self) -> str:
        left_out = [
            f"{n:,} with no {what}" for n, what in ((self.no_target, "target"), (self.no_answer, "answer")) if n
        ]
        lines = [f"{self.target}: {counted(self.scored, 'row')} scored" + "".join(f", {text}" for text in left_out), ""]
        if self.classes is None:
            scores = {"RMSE": self.rmse, "MAE": self.mae, "R²": self.r2}
            return "\n".join([*lines, *(f"{name:<4}  {_shown(value, '.6g')}" for name, value in scores.items())])
        lines += [f"accuracy  {_shown(self.accuracy)}", f"AUC       {_shown(self.auc)}", ""]
        return "\n".join(lines + self._matrix_lines())

    def _matrix_lines(self) -> list[str]:
        from rich.cells import cell_len

        from treec.ir.phrases import printable

        labels = [printable(format_value(label)) for label in self.classes or ()]
        table = [["actual \\ predicted", *labels, "recall"]]
        for label, counts, recall in zip(labels, self.confusion or (), self.recall or (), strict=True):
            table.append([label, *(f"{count:,}" for count in counts), _shown(recall)])
        table.append(["precision", *map(_shown, self.precision or ()), ""])
        widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
        lines = []
        for row in table:
            gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
            lines.append("  ".join([row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])]).rstrip())
        return lines


def _shown(value: float | None, form: str = ".4f") -> str:
    return "-" if value is None or np.isnan(value) else format(value, form)


def evaluate(model: Model, data: Any, target: str | None = None, **options: Any) -> Evaluation:
    """Compare the predictions with the `target` column, by default the one that the model was learned on."""
    expect_models(model)
    return evaluate_table(model, data, target, *reading(**options))


def evaluate_table(model: Model, data: Any, target: str | None, options: ReadOptions, unseen: Unseen) -> Evaluation:
    target = target or model.target
    if target is None:
        raise OptionError(
            f"{model.name!r} does not say what it predicts; name the column of true answers with --target"
        )
    feature = target_feature(model, target)
    index = {label: at for at, label in enumerate(model.classes)}
    parts = []
    for batch in read_inputs(model, data, options, unseen, also=[feature]):
        answers = score(model, batch)
        truth = (
            _class_indices(batch.columns[target], index) if model.classes else np.asarray(batch.columns[target], float)
        )
        parts.append(
            [truth, answers.by_row(answers.values), *([answers.by_row(answers.probabilities)] if index else [])]
        )
    actual, predicted, *probabilities = map(np.concatenate, zip(*parts, strict=True))
    has_target = actual >= 0 if model.classes else ~np.isnan(actual)
    used = has_target & (predicted < len(model.classes) if model.classes else ~np.isnan(predicted))
    rows, targets, scored = len(actual), int(has_target.sum()), int(used.sum())
    if not scored:
        cause = "the model answers none of the rows" if targets else f"no row has a value for {target!r}"
        raise DataError(f"there is nothing to score: {cause}")
    actual, predicted = actual[used], predicted[used]
    if model.classes:
        scores = _class_scores(target, tuple(index), actual, predicted, probabilities[0][used])
    else:
        scores = measures.number_scores(actual, predicted)
    return Evaluation(target, rows, scored, rows - targets, targets - scored, **scores)


def target_feature(model: Model, target: str) -> Feature:
    """How the column of true answers is read."""
    if any(feature.name == target for feature in model.inputs):
        raise OptionError(f"the target {target!r} is one of the model's inputs")
    kind: Kind = TARGET_KINDS.get(type(model.classes[0]), "number") if model.classes else "number"
    return Feature(target, kind, tuple(label for label in model.classes if isinstance(label, str)))


def _class_indices(column: Column, index: dict[Label, int]) -> np.ndarray:
    """-1 for missing. A label that the model lacks is added to `index`."""
    if not isinstance(column, Coded):
        values, codes = np.unique(column, return_inverse=True)
        column = Coded(codes, [None if value != value else value for value in values.tolist()])
    used = np.bincount(column.codes, minlength=len(column.values)) > 0
    labels = [value if is_used else None for value, is_used in zip(column.values, used, strict=True)]
    indices = [-1 if label is None else index.setdefault(label, len(index)) for label in labels]
    return np.array(indices, np.intp).take(column.codes)


def _class_scores(
    target: str, classes: tuple[Label, ...], actual: np.ndarray, predicted: np.ndarray, probabilities: np.ndarray
) -> dict[str, Any]:
    known = probabilities.shape[1]
    if others := list(map(format_value, classes[known:])):
        message = f"{target!r} holds {listing(others, 5)}, which the model never predicts"
        if actual.min() >= known or len(others) > MAX_OTHER_LABELS:
            raise DataError(f"{message}; its classes are {listing(list(map(format_value, classes[:known])))}")
        notice(f"{message}, so those rows count as errors")
    matrix = measures.confusion(actual, predicted, len(classes))
    return {
        "classes": classes,
        "confusion": matrix.tolist(),
        "accuracy": measures.accuracy(actual, predicted),
        "precision": measures.precision(matrix),
        "recall": measures.recall(matrix),
        "auc": measures.auc(actual, probabilities),
    }
