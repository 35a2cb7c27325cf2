"""`treec.convert`: a fitted scikit-learn, XGBoost or LightGBM object as a model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from treec.importers.assembly import assemble
from treec.importers.estimators import Fitted
from treec.importers.inputs import Input
from treec.ir import OptionError, validate
from treec.model import Model
from treec.notices import notice


def convert(
    fitted: Any,
    feature_names: Iterable[str] | None = None,
    *,
    data: Any = None,
    target: str | None = None,
    name: str = "model",
) -> Model:
    """Translate a fitted estimator, pipeline, search or booster exactly, or refuse and say why.

    `feature_names` names the inputs in order. `data` is the pandas table that was fitted on, or its first rows. It
    gives what the libraries forget: the columns' own names, and which are booleans, pandas categories or 32-bit.
    """
    source = Fitted(fitted)
    if isinstance(feature_names, str):
        raise OptionError("feature_names must be a list of names, not one text")
    if data is not None:
        data = _training_columns(data, source.column_names)
        feature_names = data.columns if feature_names is None else feature_names
    inputs = source.inputs(None if feature_names is None else [*map(str, feature_names)])
    if data is not None:
        _note_types(inputs, data)
    model = assemble(inputs, source.predictor(inputs), target)
    if source.library == "xgboost":
        _mention_what_xgboost_needs(inputs, source.column_names is not None)
    return Model.wrap(validate(replace(model, name=name)))


def _training_columns(data: Any, names: Sequence[str] | None) -> Any:
    if not hasattr(data, "iloc") or data.ndim != 2:
        raise OptionError(f"data must be a pandas DataFrame, not {type(data).__name__}")
    if names is None:
        return data
    # LightGBM writes spaces in names as underscores.
    columns = {str(column).replace(" ", "_"): column for column in data} | {str(column): column for column in data}
    if absent := [name for name in names if name not in columns]:
        raise OptionError(f"data has no column {absent[0]!r}, which the estimator was fitted on")
    return data[[columns[name] for name in names]]


def _mention_what_xgboost_needs(inputs: Sequence[Input], has_names: bool) -> None:
    tested = [raw for raw in inputs if raw.tested]
    # It keeps no category names before version 3.1, nor in a slice of a booster.
    if has_names and (bare := [raw.name for raw in tested if raw.feature.kind == "code" and not raw.levels]):
        notice(
            f"XGBoost kept no category names for {', '.join(map(repr, bare))}, so the model takes their codes; "
            "to take pandas categories, use treec.convert(fitted, data=frame)"
        )
    # Its thresholds lie on training values, so the scaler's last bit decides ordinary rows.
    if any(raw.is_assumed_double for raw in tested):
        notice("scaling in 64 bits; if the pipeline was fitted on float32, use treec.convert(fitted, data=frame)")


def _note_types(inputs: Sequence[Input], data: Any) -> None:
    from pandas.api.types import infer_dtype

    if data.shape[1] != len(inputs):
        raise OptionError(f"the estimator takes {len(inputs)} features, but data has {data.shape[1]} columns")
    for raw, (_, column) in zip(inputs, data.items(), strict=True):
        raw.dtype = column.dtype
        if raw.dtype.name == "category":
            raw.pandas_categories = raw.dtype.categories.tolist()
        # Booleans with gaps are objects to pandas.
        if infer_dtype(raw.pandas_categories or column) == "boolean":
            raw.kind = "boolean"
