"""Following each raw input through a pipeline's steps."""

from collections.abc import Callable, Iterable
from typing import Any

from sklearn.utils import get_tags
from sklearn.utils._set_output import _get_output_config

from treec.files import errors_in
from treec.importers.columns import MISSING
from treec.importers.recognition import known_class, need_fitted
from treec.importers.sklearn import encoders, scalers
from treec.importers.sklearn.matrix import Matrix
from treec.ir import UnsupportedError


def transform(transformer: Any, matrix: Matrix) -> Matrix:
    if transformer is None or transformer == "passthrough":
        return matrix
    name = known_class(transformer, TRANSFORMERS)
    if name is None:
        raise UnsupportedError(
            f"the transformer {type(transformer).__name__} is not supported; treec folds one-hot and ordinal encoders, "
            "SimpleImputer, standard, min-max, max-abs and robust scalers, and feature selectors"
        )
    if name != "sklearn.Pipeline":
        need_fitted(transformer)
    return TRANSFORMERS[name](transformer, matrix)


def transform_in_turn(steps: Iterable[tuple[str, Any]], matrix: Matrix) -> Matrix:
    for name, transformer in steps:
        with errors_in(f"step {name!r}"):
            matrix = transform(transformer, matrix)
    return matrix


def _by_column(transformer: Any, matrix: Matrix) -> Matrix:
    if not hasattr(transformer, "feature_names_in_") and matrix.dtype is not None:  # An array has one dtype.
        matrix = Matrix.of(matrix.columns, matrix.dtype, matrix.is_sparse)
    results = []
    for name, part, _ in transformer.transformers_:
        chosen = matrix.take(transformer._transformer_to_input_indices[name])
        if part != "drop" and chosen.columns:
            result = transform_in_turn([(name, part)], chosen)
            weight = (transformer.transformer_weights or {}).get(name)
            results.append(result if weight is None else scalers.weigh(result, weight))
    columns = [column for result in results for column in result.columns]
    return Matrix(columns, [dtype for result in results for dtype in result.dtypes], transformer.sparse_output_)


def _select(selector: Any, matrix: Matrix) -> Matrix:
    if not get_tags(selector).input_tags.allow_nan and _get_output_config("transform", selector)["dense"] == "default":
        for column in matrix.columns:
            column.refuse(MISSING)
    return matrix.take(selector.get_support(indices=True))


def _function(transformer: Any, matrix: Matrix) -> Matrix:
    if transformer.func is not None:  # Without a function, it is how a fitted ColumnTransformer holds "passthrough".
        name = getattr(transformer.func, "__name__", type(transformer.func).__name__)
        raise UnsupportedError(f"the transformer FunctionTransformer({name}) is not supported")
    return matrix


TRANSFORMERS: dict[str, Callable[[Any, Matrix], Matrix]] = {
    "sklearn.Pipeline": lambda pipeline, matrix: transform_in_turn(pipeline.steps, matrix),
    "sklearn.ColumnTransformer": _by_column,
    "sklearn.FunctionTransformer": _function,
    "sklearn.SelectorMixin": _select,
    "sklearn.RFE": _select,
    "sklearn.OneHotEncoder": encoders.one_hot,
    "sklearn.OrdinalEncoder": encoders.ordinal,
    "sklearn.SimpleImputer": encoders.impute,
    "sklearn.StandardScaler": scalers.standard,
    "sklearn.MinMaxScaler": scalers.min_max,
    "sklearn.MaxAbsScaler": scalers.max_abs,
    "sklearn.RobustScaler": scalers.robust,
}
