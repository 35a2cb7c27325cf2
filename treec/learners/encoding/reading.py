"""Reading the tables to learn from."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from treec.ir import DataError, OptionError
from treec.learners.encoding.columns import numbers_if_plain
from treec.learners.encoding.dataset import Dataset, declared_categories, encode_table, for_each_row, role_columns
from treec.learners.encoding.target import exact_labels
from treec.learners.options import Options, is_list
from treec.tables.api import ReadOptions, Table, read_table
from treec.tables.memory import refuse_another_order


@dataclass(frozen=True)
class _Stacked(Table):
    """A training table with a validation table below it, so that both are coded alike."""

    below: Table

    def place(self, row: int) -> str:
        return super().place(row) if row < len(self.lines) else self.below.place(row - len(self.lines))


def read_datasets(
    source: Any, target: Any, options: Options, read_options: ReadOptions
) -> tuple[str, Dataset, Dataset | None]:
    """The target's name, the training rows, and the validation rows if they are a table of their own."""
    target, table = open_table(source, target, options, read_options)
    if options.validation is None or isinstance(options.validation, Real):
        return target, encode_table(table, target, options), None
    names = [name for name in table.frame.columns if not options.features or name in named_columns([target], options)]
    texts = [name for name in names if isinstance(table.frame[name].dtype, pd.CategoricalDtype)]
    below = _read(options.validation, read_options, [*texts, *declared_categories(options)], names, options)
    frame = pd.concat([table.frame[names], below.frame[names]], ignore_index=True)
    for name in names:
        if (table.frame[name].dtype.kind in "fiu") != (frame[name].dtype.kind in "fiu"):
            raise DataError(f"{below.name}: {name!r} holds numbers in the training table, but not here")
    data = encode_table(_Stacked(frame, table.source, table.lines, None, below), target, options)
    is_training = data.positions < len(table.frame)
    if is_training.all() or not is_training.any():
        raise DataError(f"{(below if is_training.any() else table).name}: no row has a value for {target!r}")
    return target, data.take(np.flatnonzero(is_training)), data.take(np.flatnonzero(~is_training))


def open_table(source: Any, target: Any, options: Options, read_options: ReadOptions) -> tuple[str, Table]:
    """The target's name, and the table. A target that is given as values is added to it."""
    needed = named_columns([] if is_list(target) else [str(target)], options)
    for option, values in (("the target", target), ("weights", options.weights), ("folds", options.folds)):
        refuse_another_order(option, values, source)
    name = str(getattr(target, "name", None) or "target") if is_list(target) else str(target)
    table = _read(source, read_options, declared_categories(options), needed, options, options.ignore, name)
    cells = for_each_row(table, "target", target if is_list(target) else name)
    labels = exact_labels(cells, None if is_list(target) else table.written, options)
    if is_list(target) or labels is not cells:
        table = replace(table, frame=table.frame.assign(**{name: labels.array}))
    return name, replace(table, written=None)


def named_columns(target: list[str], options: Options) -> list[str]:
    """Every column that the options need."""
    named = [*target, *role_columns(options), *options.features, *declared_categories(options)]
    if both := [name for name in named if name in options.ignore]:
        raise OptionError(f"{both[0]!r} is both used and ignored")
    return list(dict.fromkeys(named))


def _read(
    source: Any,
    read_options: ReadOptions,
    as_text: list[str],
    needed: list[str],
    options: Options,
    ignore: Any = (),
    target: str | None = None,
) -> Table:
    table = read_table(source, read_options, as_text=as_text, ignore=ignore, needed=needed, as_written=target)
    if not table.source.is_text:
        return table
    codes = {name: numbers_if_plain(table.frame[name]) for name in declared_categories(options)}
    return replace(table, frame=table.frame.assign(**codes))
