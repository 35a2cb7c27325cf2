"""The working for one node, as a textbook sets it out: how well each feature would split its rows."""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import log2
from typing import Any

import numpy as np
from msgspec import Struct, structs

from treec.ir import DataError, Label, OptionError, did_you_mean, format_value
from treec.learners.arrays import Array
from treec.learners.encoding.columns import Column
from treec.learners.encoding.dataset import Dataset
from treec.learners.growing.level import class_losses
from treec.learners.growing.rows import Rows
from treec.learners.growing.tally import SUMS, WEIGHT, Tally
from treec.learners.growing.thresholds import place_thresholds
from treec.learners.options import Options
from treec.learners.results.text import format_table
from treec.learners.splitting.cart import new_search
from treec.learners.splitting.independence import explained_by_categories
from treec.learners.splitting.quinlan import multiway_merit

COMPARISONS = {"<=": operator.le, ">=": operator.ge, "!=": operator.ne, "==": operator.eq}
COMPARISONS |= {"=": operator.eq, "<": operator.lt, ">": operator.gt}
WHERE = re.compile(rf"(.+?)\s*({'|'.join(COMPARISONS)})\s*(.+)", re.DOTALL)
NODE = np.array([0])


class FeatureWorking(Struct, frozen=True, omit_defaults=True):
    """A category column has a branch for each category, and a number column is cut at its best threshold."""

    feature: str
    branches: dict[str, list[float]]
    """The weight of each class or, for a numeric target, the weight alone."""
    threshold: float | None = None
    conditional_entropy: float | None = None
    gain: float | None = None
    split_info: float | None = None
    gain_ratio: float | None = None
    gini_index: float | None = None
    squared_error: float | None = None
    c45_threshold: float | None = None
    admissible_cuts: int | None = None
    mdl_penalty: float | None = None
    corrected_gain: float | None = None


class Working(Struct, frozen=True, omit_defaults=True):
    """Entropy is in bits. Rows with a missing value are left out of a feature's figures, and scale its gain down."""

    rows: int
    features: dict[str, FeatureWorking]
    classes: tuple[Label, ...] | None = None
    counts: list[float] | None = None
    entropy: float | None = None
    gini: float | None = None
    mean: float | None = None
    squared_error: float | None = None

    def __str__(self) -> str:
        if self.classes is None:
            title = f"{self.rows:,} rows; mean {self.mean:.6g}, squared error {self.squared_error:.6g}"
            shown, form = ["squared_error", "gain"], ".6g"
        else:
            counts = zip(self.classes, self.counts or (), strict=True)
            listed = ", ".join(f"{format_value(label)} {count:,.10g}" for label, count in counts)
            title = f"{self.rows:,} rows ({listed}); entropy {self.entropy:.4f}, Gini {self.gini:.4f}"
            shown, form = ["conditional_entropy", "gain", "split_info", "gain_ratio", "gini_index"], ".4f"
        rows = [
            [name, f"{len(each.branches)} ways" if each.threshold is None else next(iter(each.branches))]
            + [format(getattr(each, figure), form) for figure in shown]
            for name, each in sorted(self.features.items(), key=lambda item: -(item[1].gain or 0))
        ]
        return f"{title}\n\n{format_table(['feature', 'split', *(name.replace('_', ' ') for name in shown)], rows, 2)}"


def show_working(data: Dataset, options: Options, where: Mapping[str, Any] | Sequence[str] | str) -> Working:
    level = Rows.roots(data, options, [_rows_where(data, where)])
    features = {
        column.name: working
        for feature, column in enumerate(data.columns)
        if (working := _feature_working(level, feature, options))
    }
    summary, rows = level.summary, len(level.numbers)
    if not data.classes:
        return Working(
            rows, features, mean=float(summary.values[0]), squared_error=_mean(summary.losses, summary.totals)
        )
    entropy, gini = (_mean(class_losses(summary.counts, name), summary.totals) for name in ("entropy", "gini"))
    return Working(rows, features, data.classes, summary.counts[0].tolist(), entropy, gini)


def _mean(losses: Array, totals: Array) -> float:
    return float(losses.sum() / totals[0, WEIGHT])


def _feature_working(level: Rows, feature: int, options: Options) -> FeatureWorking | None:
    column, tally = level.columns[feature], level.tally(feature, NODE).known()
    if len(tally.codes) < 2:
        return None
    if column.levels:
        return _figures(column, [format_value(column.levels[code - 1]) for code in tally.codes], tally, level)
    search = new_search(level, options)
    (last_left,), (cuts,) = search.offer_cuts(feature, tally)
    if last_left < 0:
        return None
    threshold, observed = (
        float(place_thresholds(search.splits().tests, level.columns, replace(options, algorithm=algorithm))[0])
        for algorithm in ("cart", "c45")
    )
    halves = tally._replace(starts=np.array([0, 2]), table=np.add.reduceat(tally.table, [0, last_left + 1]))
    working = _figures(column, [f"{sign} {format_value(threshold)}" for sign in ("<=", ">")], halves, level)
    if not level.data.classes:
        return structs.replace(working, threshold=threshold)
    penalty = log2(cuts) / float(level.summary.weights[0])
    of_c45 = {"c45_threshold": observed, "mdl_penalty": penalty, "corrected_gain": (working.gain or 0) - penalty}
    return structs.replace(working, threshold=threshold, admissible_cuts=int(cuts), **of_c45)


def _figures(column: Column, names: list[str], tally: Tally, level: Rows) -> FeatureWorking:
    summary = level.summary
    if not level.data.classes:
        gain = _mean(explained_by_categories(tally), summary.totals)
        after = max(_mean(summary.losses, summary.totals) - gain, 0.0)
        weights = dict(zip(names, tally.table[:, [WEIGHT]].tolist(), strict=True))
        return FeatureWorking(column.name, weights, gain=gain, squared_error=after)
    counts = tally.table[:, SUMS:]
    gain, split_info = (max(float(figure[0]), 0.0) for figure in multiway_merit(tally, summary.weights))
    return FeatureWorking(
        column.name,
        dict(zip(names, counts.tolist(), strict=True)),
        conditional_entropy=_mean(class_losses(counts, "entropy"), tally.totals),
        gain=gain,
        split_info=split_info,
        gain_ratio=gain / split_info if split_info else 0.0,
        gini_index=_mean(class_losses(counts, "gini"), tally.totals),
    )


def _rows_where(data: Dataset, where: Mapping[str, Any] | Sequence[str] | str) -> Array:
    if isinstance(where, Mapping):
        tests = [(str(name), "=", value) for name, value in where.items()]
    else:
        tests = [_parse_test(text) for text in ([where] if isinstance(where, str) else where)]
    names, kept = [column.name for column in data.columns], np.ones(len(data), bool)
    for name, sign, raw in tests:
        if name not in names:
            raise OptionError(f"where names {name!r}, which is not a feature{did_you_mean(name, names)}")
        column = data.columns[names.index(name)]
        value = column.feature.read(raw)
        if column.levels and value not in column.levels:
            hint = did_you_mean(format_value(raw), map(format_value, column.levels))
            raise OptionError(f"where: {name!r} never holds {raw!r}{hint}")
        if value is None or (column.scale is None and sign not in ("=", "==", "!=")):
            raise OptionError(f"where: {name!r} cannot be tested by {sign} {raw!r}")
        scale = column.scale() if column.scale else np.arange(1, column.size)
        passes = COMPARISONS[sign](scale, column.levels.index(value) + 1 if column.levels else value)
        kept &= np.concatenate([[False], passes])[data.codes[names.index(name)]]
    if not kept.any():
        raise DataError("no row passes every test in where")
    return np.flatnonzero(kept)


def _parse_test(text: str) -> tuple[str, str, str]:
    match = WHERE.fullmatch(text.strip())
    if not match:
        raise OptionError(f"where takes tests such as outlook=sunny or 'age<=30', not {text!r}")
    return match[1].strip("`"), match[2], match[3].strip("\"'")
