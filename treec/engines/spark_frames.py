"""Scoring a Spark DataFrame with native expressions: no Python runs on the workers."""

from typing import Any

from treec.emit.program import Program
from treec.emit.targets.sql.dialects import SPARK
from treec.emit.targets.sql.layout import finish
from treec.emit.targets.sql.options import Storage
from treec.emit.targets.sql.outputs import outputs
from treec.emit.targets.sql.plan import Plan
from treec.ir import DataError, Feature, Model, did_you_mean

STORAGE: dict[str, Storage] = {
    **dict.fromkeys(("byte", "short", "integer", "long"), "integer"),
    **dict.fromkeys(("string", "varchar", "char"), "text"),
    # A 32-bit float is widened, as it is in every other kind of frame.
    **dict.fromkeys(("double", "float"), "double"),
    "decimal": "decimal",
    "boolean": "boolean",
}


def score_frame(model: Model, frame: Any, proba: bool = False) -> Any:
    """The frame with the column `prediction` and, with `proba`, a column `p_<class>` for each class."""
    program = Program(model, "sql", proba=proba)
    types = {field.name: field.dataType.typeName() for field in frame.schema}
    columns = {feature.name: _find_column(feature, types) for feature in model.inputs}
    storage = {name: STORAGE.get(types[column], "text") for name, column in columns.items()}
    quoted = {name: SPARK.quote(column) for name, column in columns.items()}
    plan = Plan(program, SPARK, quoted, storage, in_steps=True)
    results = dict(zip((column.name for column in program.columns), outputs(plan), strict=True))
    kept = [SPARK.quote(name) for name in frame.columns if name not in results]
    for step in plan.steps:
        frame = frame.selectExpr("*", *(f"{finish(value)} AS {name}" for name, value in step.items()))
    return frame.selectExpr(*kept, *(f"{finish(value)} AS {SPARK.quote(name)}" for name, value in results.items()))


def _find_column(feature: Feature, types: dict[str, str]) -> str:
    """Spark itself ignores the letter case of names."""
    matches = [feature.name] if feature.name in types else [n for n in types if n.lower() == feature.name.lower()]
    if len(matches) != 1:
        raise DataError(f"the frame has no column {feature.name!r}{did_you_mean(feature.name, types)}")
    if feature.kind != "category" and types[matches[0]] not in (*STORAGE, "void"):
        raise DataError(f"the column {matches[0]!r} has the type {types[matches[0]]}, which is no {feature.kind}")
    return matches[0]
