"""What one step of a pipeline hands to the next."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from treec.importers.columns import Column


class Matrix(NamedTuple):
    columns: Sequence[Column]
    dtypes: Sequence[Any]
    """Each column's dtype, or `None` where that is not known."""
    is_sparse: bool = False

    @classmethod
    def of(cls, columns: Sequence[Column], dtype: Any, is_sparse: bool = False) -> "Matrix":
        return cls(columns, [dtype] * len(columns), is_sparse)

    def take(self, indices: Iterable[int]) -> "Matrix":
        chosen = list(indices)
        return Matrix([self.columns[i] for i in chosen], [self.dtypes[i] for i in chosen], self.is_sparse)

    def rounded_to_single(self) -> "Matrix":
        return Matrix.of([column.rounded_to_single() for column in self.columns], np.dtype(np.float32), self.is_sparse)

    @property
    def dtype(self) -> Any:
        """The dtype of all the columns as one array, or `None` if that is not known."""
        if any(dtype is None for dtype in self.dtypes):
            return None
        dtypes = set(self.dtypes)
        are_numbers = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)
        return np.result_type(*dtypes) if dtypes and are_numbers else np.dtype(object)
