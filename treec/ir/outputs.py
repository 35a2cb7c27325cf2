"""The columns in which answers are given, by `predict` and by every target alike."""

from typing import Literal, NamedTuple

from treec.ir.features import format_value
from treec.ir.model import Model

ColumnType = Literal["text", "number", "integer", "boolean"]
LABEL_TYPES: dict[type, ColumnType] = {str: "text", float: "number", int: "integer", bool: "boolean"}


class Column(NamedTuple):
    name: str
    type: ColumnType


REASON_COLUMNS = (Column("rule", "integer"), Column("reason", "text"))


def answer_columns(model: Model) -> tuple[Column, tuple[Column, ...], tuple[Column, ...]]:
    """The columns for a model's prediction, its probabilities and its raw scores."""
    types = {type(label) for label in model.classes}
    prediction = Column("prediction", LABEL_TYPES[types.pop()] if len(types) == 1 else "number")
    names = [format_value(label) for label in model.classes]
    raw = [f"raw_{name}" for name in names] if model.ensemble and model.ensemble.base[1:] else ["prediction"]
    return (
        prediction,
        tuple(Column(f"p_{name}", "number") for name in names),
        tuple(Column(name, "number") for name in raw),
    )
