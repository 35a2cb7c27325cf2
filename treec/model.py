"""The model that users hold: the IR's, with the back ends as methods. Each imports its libraries when it is called."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self

from treec import ir
from treec.files import PathLike, write_output

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from treec.passes.rules import Rule


class Model(ir.Model):
    """A tree or an ensemble that was learned, written or imported. It never changes."""

    @classmethod
    def wrap(cls, model: ir.Model) -> Self:
        return cls(**{field.name: getattr(model, field.name) for field in fields(model)})

    def predict(self, data: Any, **options: Any) -> Any:
        """An array with each row's label or number, and `None` where the model gives no answer.

        `data` is a pandas, Polars or Arrow table, a dict of columns, a list of dicts, one dict, a path, or an array
        whose columns are `features`. A Spark DataFrame comes back with a `prediction` column added.
        The options are `threads` and those of `treec predict`, such as `encoding` and `unseen`.
        """
        from treec.scoring.api import predict

        return predict(self, data, **options)

    def predict_proba(self, data: Any, **options: Any) -> Any:
        """An array with a column for each of `classes`, and NaN where the model gives no answer."""
        from treec.scoring.api import predict_proba

        return predict_proba(self, data, **options)

    def predict_raw(self, data: Any, **options: Any) -> "np.ndarray":
        """An ensemble's scores before its link: one for each row, or a column for each class."""
        from treec.scoring.api import predict_raw

        return predict_raw(self, data, **options)

    def explain(self, data: Any, **options: Any) -> "pd.DataFrame":
        """Each row's `prediction`, the number of the `rule` that gave it, and the `reason` in words."""
        from treec.scoring.api import explain

        return explain(self, data, **options)

    @property
    def importances(self) -> dict[str, float]:
        """Each feature's share of what the model's splits achieve."""
        from treec.scoring.importance import importances

        return importances(self)

    def rules(self) -> "list[Rule]":
        """One rule for each leaf, in the order of the tree."""
        from treec.passes.rules import rules_of

        return rules_of(self)

    def save(self, path: PathLike) -> None:
        """Write the model as treec's JSON."""
        from treec.modelfile import encode_model

        write_output(path, encode_model(self))

    def _repr_svg_(self) -> str | None:
        from treec.view.pictures import notebook_picture

        return notebook_picture(self)

    def __repr__(self) -> str:
        size = f"{len(self.trees)} trees" if self.ensemble else f"{ir.count_paths(self.root)} leaves"
        gives = f"{len(self.classes)} classes" if self.classes else "a number"
        return f"<treec.Model {self.name!r}: {size}, {len(self.features)} features, {gives}>"
