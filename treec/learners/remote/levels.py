"""Growing CART where the rows are. One GROUP BY tallies a level of every fold's tree, and only the counts come back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa

from treec.ir import DataError, OptionError, UnsupportedError
from treec.learners.arrays import Array, segment_sums, starts_of
from treec.learners.encoding.codes import MISSING
from treec.learners.encoding.columns import Column
from treec.learners.fitting.batches import grow_one
from treec.learners.fitting.by_complexity import fit_by_complexity
from treec.learners.grove import Grove
from treec.learners.growing.level import Summary, summarise_classes
from treec.learners.growing.rows import route_codes
from treec.learners.growing.splits import UNDECIDED, Splits
from treec.learners.growing.tally import ROWS, SUMS, WEIGHT, Tally
from treec.learners.options import BY_COMPLEXITY, BY_VALIDATION, SEARCHABLE, Options, settle
from treec.learners.pruning.held_out import Arrivals
from treec.learners.remote.databases import double, open_database
from treec.learners.remote.survey import RemoteTable, Survey, count_values, keep_large_codes_exact, usable_names
from treec.learners.results.assembly import assemble
from treec.model import Model

MAX_DEPTH = 100
"""The databases' parsers recurse on a nested CASE."""
GROUPS_AT_ONCE = 3_000_000
"""A level that could have more is counted in several passes, which bounds the memory on both sides."""


def learn_remotely(source: Any, target: str, options: Options, name: str) -> Model:
    _refuse_what_needs_rows(options)
    with open_database(source) as database:
        names = usable_names(database, target, options)
        keep_large_codes_exact(database, names, options)
        with database.viewing(names, numbered=options.prune == "cv" or isinstance(options.folds, Integral)):
            survey = Survey(database, names, options)
            table = survey.table()
            options = settle(survey.options, "classification" if table.classes else "regression")
            folded = FoldedRemote(table, options)
            if options.prune in BY_COMPLEXITY:
                fitted = fit_by_complexity(folded, options)
            else:
                fitted = grow_one(folded.roots(range(1)), options)
            rows = int(folded.summary.totals[0, ROWS])
    columns = [feature.column for feature in table.features]
    return assemble(fitted, columns, table.classes, options, rows=rows, name=name, target=target)


def _refuse_what_needs_rows(options: Options) -> None:
    needs_rows = {
        f"algorithm={options.algorithm!r}": options.algorithm != "cart",
        "missing='surrogates'": options.missing == "surrogates",
        "criterion='absolute_error'": options.criterion == "absolute_error",
        f"prune={options.prune!r}": options.prune in BY_VALIDATION,
        "holdout": options.holdout is not None,
        **{f"a list for {name}": isinstance(getattr(options, name), list) for name in SEARCHABLE},
        "folds with prune='none'": options.folds is not None and options.prune == "none",
        "a list of folds": not isinstance(options.folds, str | Integral | None),
        "a list of weights": not isinstance(options.weights, str | None),
    }
    for option, applies in needs_rows.items():
        if applies:
            raise OptionError(f"{option} needs the rows in memory; for it, load them as a pandas or Arrow table")


@dataclass(frozen=True, eq=False)
class Path:
    """The way to a node: which side it is on of its parent's test, which is true on the left."""

    tree: int
    depth: int = 0
    parent: "Path | None" = None
    test: str = ""
    branch: int = 0

    def children(self, test: str) -> "list[Path]":
        if self.depth == MAX_DEPTH:
            raise UnsupportedError(f"in a database, a tree grows at most {MAX_DEPTH} deep; set max_depth")
        return [Path(self.tree, self.depth + 1, self, test, branch) for branch in (0, 1)]


def _cases(numbers: Mapping[Path, int]) -> dict[int, str]:
    """For each tree, an expression for the number of the node that a row is in, which is NULL outside these nodes."""
    cases = {path: str(number) for path, number in numbers.items()}
    for depth in range(max(path.depth for path in cases), 0, -1):
        sides: dict[Path, list[str]] = {}
        for path in [path for path in cases if path.depth == depth]:
            assert path.parent
            sides.setdefault(path.parent, ["NULL", "NULL", path.test])[path.branch] = cases.pop(path)
        cases |= {
            parent: f"CASE WHEN {test} THEN {left} ELSE {right} END" for parent, (left, right, test) in sides.items()
        }
    return {root.tree: case for root, case in cases.items()}


def _goes_left(table: RemoteTable, fork: Any, splits: Splits) -> str:
    test = splits.tests[fork["first_test"]]
    remote, fallback = table.features[test["feature"]], fork["fallback"]
    column = remote.column
    missing = fallback if test["missing"] == UNDECIDED else test["missing"]
    if column.scale and not column.levels:
        cut = f"{remote.sql} <= {double(column.scale()[min(test['low'], column.size - 1) - 1])}"
        return f"({cut} OR isnan({remote.sql}))" if missing == 0 else cut  # In both databases, NaN is the highest.
    branches = np.full(column.size, fallback)
    if test["count"]:
        listed = splits.listed[test["first"] : test["first"] + test["count"]]
        branches[listed["code"]] = listed["branch"]
    else:
        branches[:] = np.arange(column.size) > test["low"]
        branches[MISSING] = missing
    values: list[Any] = ["" if remote.is_text else np.nan, *column.levels]
    literal = table.database.text if remote.is_text else double
    rarer = int(2 * branches.sum() <= len(branches))
    listed_values = ", ".join(literal(values[code]) for code in np.flatnonzero(branches == rarer))
    return f"{remote.sql} {'NOT ' * rarer}IN ({listed_values})"


def _sums_sql(table: RemoteTable, powers: int) -> tuple[str, str]:
    """The keys, besides the node, and the aggregates: the rows, and the weighted sums of the target's powers."""
    weight = "sum(w)" if table.weighted else "count(*)"
    terms = (
        []
        if table.classes
        else [f"sum({'w * ' * table.weighted}{' * '.join('y' * power)})" for power in range(1, powers + 1)]
    )
    return "y, " * bool(table.classes), ", ".join(
        f"{sql} AS s{at}" for at, sql in enumerate(["count(*)", weight, *terms])
    )


def _sums_by(groups: Array, size: int, result: pa.Table, table: RemoteTable) -> Array:
    """A tally's table. For a numeric target it has one more column, the sum of squares."""
    parts = [result[name].to_numpy() for name in result.column_names if name[0] == "s"]
    sums = [np.bincount(groups, part, size) for part in parts]
    if classes := len(table.classes):
        cells = groups * classes + result["y"].to_numpy()
        sums += list(np.bincount(cells, parts[WEIGHT], size * classes).reshape(size, classes).T)
    return np.column_stack(sums)


class RemoteLevel:
    def __init__(self, table: RemoteTable, options: Options, paths: Sequence[Path], sums: Array) -> None:
        self.table, self.options, self.paths = table, options, paths
        self.columns: Sequence[Column] = [feature.column for feature in table.features]
        self._tallies: list[Tally] = []
        if table.classes:
            self.summary = summarise_classes(sums, options.criterion)
        else:
            means, squares = sums[:, SUMS] / sums[:, WEIGHT], sums[:, -1]
            errors = squares - means * sums[:, SUMS]
            self.summary = Summary(sums[:, :-1].copy(), table.origin + means, errors * (errors > 1e-13 * squares))

    def tally(self, feature: int, nodes: Array) -> Tally:
        """The first call counts every feature, and later calls ask for none but its nodes."""
        self._tallies = self._tallies or self._count(nodes)
        tally = self._tallies[feature].select(nodes)
        totals = self.summary.totals.take(nodes, axis=0)
        return tally._replace(table=np.ascontiguousarray(tally.table[:, : totals.shape[1]]), totals=totals)

    def _count(self, nodes: Array) -> list[Tally]:
        table, size = self.table, len(self.paths)
        cases = _cases({self.paths[node]: node for node in nodes.tolist()})
        in_trees = [f"CASE WHEN fold <> {tree} THEN {case} END" if tree else case for tree, case in cases.items()]
        node = in_trees[0] if len(in_trees) == 1 else table.database.each_of(in_trees)
        # The bins are found before a row is repeated for each tree.
        binned = ", ".join(f"{feature.grouped} AS v{at}" for at, feature in enumerate(table.features))
        rows = f"SELECT *, {node} AS node FROM (SELECT *, {binned} FROM ({table.rows}) AS r) AS binned"
        grouped = [(f"v{at}", feature.is_text) for at, feature in enumerate(table.features)]
        keys, sums = _sums_sql(table, 2)
        tallies = []
        for at, values, result in count_values(
            table.database, f"SELECT * FROM ({rows}) AS placed WHERE node IS NOT NULL", f"node, {keys}", grouped, sums
        ):
            codes = self.columns[at].size
            cells = result["node"].to_numpy().astype(np.int64) * codes + table.features[at].codes_of(values)
            entries, groups = np.unique(cells, return_inverse=True)
            starts, counted = (
                starts_of(np.bincount(entries // codes, minlength=size)),
                _sums_by(groups, len(entries), result, table),
            )
            if not np.array_equal(segment_sums(counted[:, ROWS], starts)[nodes], self.summary.totals[nodes, ROWS]):
                raise DataError(
                    f"{table.database.name}: the rows or their order changed between passes; store them first"
                )
            tallies.append(
                Tally(np.arange(size), starts, (entries % codes).astype(np.uint32), counted, self.summary.totals)
            )
        return tallies

    def divide(self, forks: Array, splits: Splits) -> "list[RemoteLevel]":
        """The children's sums are in their parents' tallies, whose entries are routed as if they were rows."""
        paths, sums = [], []
        for node in np.flatnonzero(forks["arity"]).tolist():
            fork, split = forks[node : node + 1].copy(), splits.take(forks["first_test"][node : node + 1])
            tally = self._tallies[split.tests["feature"][0]].select(np.array([node]))
            size = self.columns[split.tests["feature"][0]].size
            fork["first_test"] = split.tests["feature"] = 0
            entries = tally.starts, np.arange(len(tally.codes), dtype=np.uint32), tally.table[:, WEIGHT].copy()
            branches = route_codes(fork, split, tally.codes[None], entries, size).branches
            branches[branches == UNDECIDED] = forks["fallback"][node] = fork["fallback"][0]
            paths += self.paths[node].children(_goes_left(self.table, forks[node], splits))
            sums += [tally.table[branches == branch].sum(axis=0) for branch in (0, 1)]
        self._tallies = []
        return levels_of(self.table, self.options, paths, np.array(sums))


def levels_of(table: RemoteTable, options: Options, paths: Sequence[Path], sums: Array) -> list[RemoteLevel]:
    sizes = (feature.column.size * max(len(table.classes), 1) for feature in table.features)
    passes = np.cumsum(sum(np.minimum(sums[:, ROWS], size) for size in sizes)) // GROUPS_AT_ONCE
    bounds = [*np.unique(passes, return_index=True)[1].tolist(), len(paths)]
    return [RemoteLevel(table, options, paths[first:stop], sums[first:stop]) for first, stop in pairwise(bounds)]


@dataclass(frozen=True)
class FoldedRemote:
    table: RemoteTable
    options: Options

    @cached_property
    def _roots(self) -> tuple[list[Path], Array]:
        """Tree 0, and a tree for each fold that has rows. Each has the number of the fold that it leaves out."""
        keys, sums = _sums_sql(self.table, 2)
        result = self._group(self.table.rows, f"{keys}fold", sums)
        if not len(result):
            raise DataError(f"{self.table.database.name}: every row's weight is zero")
        folds, groups = np.unique(result["fold"].to_numpy(), return_inverse=True)
        by_fold = _sums_by(groups, len(folds), result, self.table)
        trees = [0, *folds.tolist()] if len(folds) > 1 else [0]
        return [Path(tree) for tree in trees], np.array([by_fold[folds != (tree or -1)].sum(axis=0) for tree in trees])

    def _group(self, rows: str, keys: str, sums: str) -> pa.Table:
        return self.table.database.query(f"SELECT {keys}, {sums} FROM ({rows}) AS grouped GROUP BY {keys}")

    @property
    def summary(self) -> Summary:
        return self.roots(range(1))[0].summary

    @property
    def batches(self) -> Sequence[range]:
        return [range(len(self._roots[0]))]

    def roots(self, trees: range) -> list[RemoteLevel]:
        paths, sums = self._roots
        return levels_of(self.table, self.options, paths[: trees.stop], sums[: trees.stop])

    def held_out(self, grove: Grove, trees: range) -> Arrivals:
        if len(trees) == 1:
            return Arrivals(*np.zeros((4, 0), np.int64))
        reached, leaves = list(enumerate(self._roots[0]))[1:], {}
        for node, path in reached:
            fork = grove.forks[node]
            if fork["arity"]:
                reached += enumerate(
                    path.children(_goes_left(self.table, fork, grove.splits)), int(fork["first_child"])
                )
            else:
                leaves[path] = node
        leaf = f"CASE fold {' '.join(f'WHEN {tree} THEN {case}' for tree, case in _cases(leaves).items())} END"
        keys, sums = _sums_sql(self.table, 4)
        result = self._group(f"SELECT *, {leaf} AS leaf FROM ({self.table.rows}) AS r", f"{keys}leaf", sums)
        found, rows, weights = (result[name].to_numpy().astype(np.float64) for name in ("leaf", "s0", "s1"))
        if self.table.classes:
            return Arrivals(found.astype(np.int64), rows, weights, result["y"].to_numpy().astype(np.float64))
        m, second, third, fourth = (result[f"s{power + 1}"].to_numpy() / weights for power in range(1, 5))
        central = (
            second - m**2,
            third - 3 * m * second + 2 * m**3,
            fourth - 4 * m * third + 6 * m**2 * second - 3 * m**4,
        )
        return Arrivals(found.astype(np.int64), rows, weights, self.table.origin + m, np.array(central) * weights)
