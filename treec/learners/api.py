"""`treec.learn`, `treec.prune` and `treec.splits`."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from treec.learners.assembly import assemble
from treec.learners.fitting import fit_and_score
from treec.learners.options import Options, check_options
from treec.learners.reading import read_datasets
from treec.model import Model
from treec.scoring.api import reading
from treec.tables.api import ReadOptions, is_path


def learn(data: Any, target: Any, **options: Any) -> Model:
    """Learn a model that predicts the `target` column from the others.

    `data` is a path, or a pandas, Polars, Arrow or numpy table; `target` can also be a value for each row. CART also
    takes a DuckDB relation, a folder of Parquet files or a Spark DataFrame, and grows where the rows are.
    `docs/learners.md` lists the options. `encoding`, `na` and the like say how to read a file.
    """
    return learn_from(data, target, *_sort_options(options))


def learn_from(source: Any, target: Any, options: Options, read_options: ReadOptions) -> Model:
    name = (Path(source).stem.removesuffix(".csv") if is_path(source) and str(source) != "-" else "") or "model"
    target, data, validation = read_datasets(source, target, options, read_options)
    fitted, options, rows = fit_and_score(data, options, validation)
    return assemble(fitted, data.columns, data.classes, options, rows=rows, name=name, target=target)


def _sort_options(given: dict[str, Any]) -> tuple[Options, ReadOptions]:
    for_reader = {field.name: given.pop(field.name, None) for field in fields(ReadOptions)}
    return check_options(given), reading(**{name: value for name, value in for_reader.items() if value is not None})[0]
