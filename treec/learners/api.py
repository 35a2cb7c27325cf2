"""`treec.learn`, `treec.prune` and `treec.splits`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from treec import ir
from treec.ir import OptionError
from treec.ir.validate import expect_models
from treec.learners.encoding.dataset import encode_table
from treec.learners.encoding.reading import open_table, read_datasets
from treec.learners.encoding.screening import holds_dates
from treec.learners.fitting.in_memory import fit_and_score
from treec.learners.options import FOR_SPLITS, Options, check_options, is_list, settle
from treec.learners.pruning.stored import prune_model
from treec.learners.remote.databases import is_remote
from treec.learners.remote.levels import learn_remotely
from treec.learners.results.assembly import assemble
from treec.learners.results.working import Working, show_working
from treec.model import Model
from treec.tables.api import ReadOptions, is_path
from treec.tables.options import reading


def learn(data: Any, target: Any, **options: Any) -> Model:
    """Learn a model that predicts the `target` column from the others.

    `data` is a path, or a pandas, Polars, Arrow or numpy table; `target` can also be a value for each row. CART also
    takes a DuckDB relation, a folder of Parquet files or a Spark DataFrame, and grows where the rows are.
    `docs/learners.md` lists the options. `encoding`, `na` and the like say how to read a file.
    """
    return learn_from(data, target, *_sort_options(options))


def learn_from(source: Any, target: Any, options: Options, read_options: ReadOptions) -> Model:
    name = (Path(source).stem.removesuffix(".csv") if is_path(source) and str(source) != "-" else "") or "model"
    if is_remote(source):
        if read_options != ReadOptions() or is_list(target):
            raise OptionError(
                "in a database, the target is a column's name, and options for reading files do not apply"
            )
        return learn_remotely(source, str(target), options, name)
    if "max_distinct" in options.given:
        raise OptionError("max_distinct does not apply to a table in memory, where every value is tried")
    target, data, validation = read_datasets(source, target, options, read_options)
    fitted, options, rows = fit_and_score(data, options, validation)
    return assemble(fitted, data.columns, data.classes, options, rows=rows, name=name, target=target)


def prune(
    model: ir.Model, cp: float | None = None, *, ccp_alpha: float | None = None, leaves: int | None = None
) -> Model:
    """A smaller tree, by cost-complexity and without the data: for `cp`, `ccp_alpha` or at most so many `leaves`."""
    expect_models(model)
    return Model.wrap(prune_model(model, cp, ccp_alpha, leaves))


def splits(data: Any, target: Any, where: Mapping[str, Any] | Sequence[str] | str = (), **options: Any) -> Working:
    """How well each feature splits the node whose rows pass `where`, such as `["outlook=sunny", "humidity<=75"]`."""
    return splits_of(data, target, where, *_sort_options(options))


def splits_of(source: Any, target: Any, where: Any, options: Options, read_options: ReadOptions) -> Working:
    if others := sorted(options.given - {*FOR_SPLITS}):
        raise OptionError(f"{others[0]} does not apply to splits, which takes {', '.join(FOR_SPLITS)}")
    if options.criterion == "absolute_error":
        raise OptionError("criterion='absolute_error' does not apply to splits")
    target, table = open_table(source, target, options, read_options)
    # Every column is shown: that a row number has the highest gain is part of the lesson.
    names = options.features or [name for name in table.frame.columns if not holds_dates(table.frame[name])]
    data = encode_table(table, target, replace(options, features=names, prune="none", folds=None))
    criterion = options.criterion or ("entropy" if data.classes else None)
    options = replace(options, prune="none", criterion=criterion)
    return show_working(data, settle(options, data.task), where)


def _sort_options(given: dict[str, Any]) -> tuple[Options, ReadOptions]:
    for_reader = {field.name: given.pop(field.name, None) for field in fields(ReadOptions)}
    return check_options(given), reading(**{name: value for name, value in for_reader.items() if value is not None})[0]
