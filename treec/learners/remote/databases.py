"""DuckDB and Spark, as far as learning needs them: a table's column types, and queries on a cleaned view of it.

In the view the columns are `c0`, `c1`..., so no name of the user's is ever in a query. A column is text or doubles,
and a missing value is empty text or NaN, which leaves NULL to mark the columns that a grouping set does not use.
"""

import glob
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Protocol

import pyarrow as pa

from treec.extras import import_extra
from treec.ir import DataError
from treec.tables.api import is_path

Type = Literal["number", "boolean", "text", "date", "other"]
TYPE_NAMES: dict[Type, str] = {
    "number": "u?(tiny|small|big|huge)?int(eger)?|float|double|decimal",
    "boolean": "boolean",
    "text": "string|(var)?char|enum|uuid",
    "date": "date|time.*|interval",
}
VIEW = "_treec_rows"
NAN = "CAST('NaN' AS DOUBLE)"


class Database(Protocol):
    name: str
    types: dict[str, Type]
    max_grouped: int
    """The most columns in one GROUP BY."""

    def viewing(self, names: Sequence[str], numbered: bool) -> AbstractContextManager[None]:
        """Make these columns the view. If `numbered`, its column `place` counts the rows from 0."""

    def query(self, sql: str) -> pa.Table: ...

    def text(self, value: str) -> str: ...

    def each_of(self, expressions: Sequence[str]) -> str:
        """An expression that repeats its row for each of these."""

    def quantiles(self, expression: str, shares: Sequence[float]) -> str: ...


def double(number: float) -> str:
    return f"CAST('{repr(float(number)).replace('inf', 'Infinity').replace('nan', 'NaN')}' AS DOUBLE)"


def is_remote(source: Any) -> bool:
    return (is_path(source) and Path(source).is_dir()) or _is_relation(source) or _is_spark(source)


def _is_relation(source: Any) -> bool:
    return "duckdb" in sys.modules and isinstance(source, sys.modules["duckdb"].DuckDBPyRelation)


def _is_spark(source: Any) -> bool:
    return type(source).__module__.startswith("pyspark.sql") and hasattr(source, "sparkSession")


@contextmanager
def open_database(source: Any) -> Iterator[Database]:
    if _is_spark(source):
        yield _Spark(source)
        return
    duckdb = import_extra("duckdb", "duckdb", "learning from a folder")
    name = "the relation" if _is_relation(source) else str(source)
    try:
        if _is_relation(source):
            yield _DuckDB(source, name)
            return
        files = sorted(str(path) for path in Path(source).rglob("[!._]*.parquet") if path.is_file())
        if not files:
            raise DataError(f"{source}: the folder holds no .parquet file")
        with (
            TemporaryDirectory() as spill,
            duckdb.connect(config={"memory_limit": "1GB", "temp_directory": spill}) as connection,
        ):
            connection.execute("SET enable_progress_bar = false")
            yield _read_files(connection, files, name)
    except duckdb.Error as error:
        raise DataError(f"{name}: {str(error).splitlines()[0]}") from None


def _read_files(connection: Any, files: list[str], name: str) -> "_DuckDB":
    """Numbering the rows by their place in their file lets DuckDB use every core, which a window function does not."""
    relation = connection.read_parquet(list(map(glob.escape, files)), union_by_name=True)
    if {"file_index", "file_row_number"} & {column.lower() for column in relation.columns}:
        return _DuckDB(relation, name)
    sizes = dict(relation.aggregate("file_index, count(*)").fetchall())
    return _DuckDB(relation, name, f"[{_firsts(sizes)}][CAST(file_index AS BIGINT) + 1] + file_row_number")


def _firsts(sizes: dict[int, int]) -> str:
    """The number of the first row of each part, from the sizes of the parts that have rows."""
    return ", ".join(map(str, accumulate((sizes.get(part, 0) for part in range(max(sizes, default=0))), initial=0)))


def _type_of(name: str) -> Type:
    """By the name that either database gives it."""
    for kind, pattern in TYPE_NAMES.items():
        if re.fullmatch(pattern, name, re.IGNORECASE):
            return kind
    return "other"


def _types(table: str, names: Sequence[str], types: Sequence[str]) -> dict[str, Type]:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(f"{table}: several columns are named {repeated[0]!r}")
    return dict(zip(names, map(_type_of, types), strict=True))


class _DuckDB:
    max_grouped = 1000

    def __init__(self, relation: Any, name: str, place: str = "row_number() OVER () - 1") -> None:
        self.name, self._relation, self._place = name, relation, place
        self.types = _types(name, relation.columns, [kind.id for kind in relation.types])

    @contextmanager
    def viewing(self, names: Sequence[str], numbered: bool) -> Iterator[None]:
        columns = [f"{self._cleaned(name)} AS c{at}" for at, name in enumerate(names)]
        self._view = self._relation.project(", ".join(columns + [f"{self._place} AS place"] * numbered))
        try:
            yield
        finally:
            self._view.query(VIEW, f"DROP VIEW IF EXISTS {VIEW}")

    def _cleaned(self, name: str) -> str:
        at = self._relation.columns.index(name)
        column = f"#{at + 1}"
        if self.types[name] == "text":
            return f"coalesce(CAST({column} AS VARCHAR) COLLATE \"binary\", '')"
        if self._relation.types[at].id == "decimal":  # The direct cast is not correctly rounded.
            column = f"CAST({column} AS VARCHAR)"
        return f"coalesce(CAST({column} AS DOUBLE), {NAN})"

    def query(self, sql: str) -> pa.Table:
        return pa.table(self._view.query(VIEW, sql))

    def text(self, value: str) -> str:
        return f"decode(unhex('{value.encode().hex()}'))"

    def each_of(self, expressions: Sequence[str]) -> str:
        return f"unnest([{', '.join(expressions)}])"

    def quantiles(self, expression: str, shares: Sequence[float]) -> str:
        return f"approx_quantile({expression}, CAST({list(shares)} AS FLOAT[]))"


class _Spark:
    name = "the DataFrame"
    max_grouped = 62

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.types = _types(self.name, frame.columns, [kind.partition("(")[0].split()[0] for _, kind in frame.dtypes])

    @contextmanager
    def viewing(self, names: Sequence[str], numbered: bool) -> Iterator[None]:
        """The view is cached, since each level reads it again."""
        frame = self._frame.toDF(*(f"raw{at}" for at in range(len(self.types))))
        columns = [f"{self._cleaned(name)} AS c{at}" for at, name in enumerate(names)]
        cached = self._view = frame.selectExpr(*columns, *["monotonically_increasing_id() AS id"] * numbered).persist()
        try:
            if numbered:  # The id is the partition's number, and then 33 bits that count its rows.
                sizes = dict(cached.selectExpr("shiftright(id, 33) AS part").groupBy("part").count().collect())
                first = f"array({_firsts(sizes)})[CAST(shiftright(id, 33) AS INT)]"
                self._view = cached.selectExpr("*", f"{first} + (id & {2**33 - 1}) AS place")
            yield
        finally:
            cached.unpersist()

    def _cleaned(self, name: str) -> str:
        column = f"raw{list(self.types).index(name)}"
        if self.types[name] == "text":
            return f"coalesce(CAST({column} AS STRING COLLATE UTF8_BINARY), '')"
        return f"coalesce(CAST({column} AS DOUBLE), {NAN})"

    def query(self, sql: str) -> pa.Table:
        return self._frame.sparkSession.sql(sql.replace(VIEW, "{view}"), view=self._view).toArrow()

    def text(self, value: str) -> str:
        return f"CAST(X'{value.encode().hex()}' AS STRING)"

    def each_of(self, expressions: Sequence[str]) -> str:
        return f"explode(array({', '.join(expressions)}))"

    def quantiles(self, expression: str, shares: Sequence[float]) -> str:
        return f"percentile_approx({expression}, array({', '.join(map(str, shares))}))"
