"""DuckDB and Spark, as far as learning needs them: a table's column types, and queries on a cleaned view of it.

In the view the columns are `c0`, `c1`..., so no name of the user's is ever in a query. A column is text or doubles,
and a missing value is empty text or NaN, which leaves NULL to mark the columns that a grouping set does not use.
"""

import glob
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, Protocol

import pyarrow as pa

from treec.extras import import_extra
from treec.ir import DataError, format_value
from treec.tables.api import is_path

if TYPE_CHECKING:
    from treec.tables.folders import Folder

Type = Literal["number", "boolean", "text", "date", "other"]
TYPE_NAMES: dict[Type, str] = {
    "number": "u?(tiny|small|big|huge)?int(eger)?|float|double|decimal",
    "boolean": "boolean",
    "text": "string|(var)?char|enum|uuid",
    "date": "date|time.*|interval",
}
WIDE_TYPES = re.compile(r"u?(big|huge)int|decimal\([0-9]{2},0\)", re.IGNORECASE)
ARROW_NAMES = {
    "BIGINT": "int[0-9]+",
    "UBIGINT": "uint[0-9]+",
    "DOUBLE": "(half)?float|double|null",
    "BOOLEAN": "bool",
    "VARCHAR": r"(large_)?string(_view)?|extension<arrow\.(uuid|json)>",
    "TIMESTAMP": "(date|time|duration).*",
}
FILE_NUMBER = "CAST(file_index AS BIGINT) + 1"
VIEW = "_treec_rows"
NAN = "CAST('NaN' AS DOUBLE)"


class Database(Protocol):
    name: str
    types: dict[str, Type]
    """A column of whole numbers that is marked as text here is viewed as its digits."""
    wide: set[str]
    """The columns whose type holds whole numbers that doubles do not."""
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
    return (is_path(source) and Path(source).expanduser().is_dir()) or _is_relation(source) or _is_spark(source)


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
        from treec.tables.folders import Folder

        with (
            TemporaryDirectory() as spill,
            duckdb.connect(config={"memory_limit": "1GB", "temp_directory": spill}) as connection,
        ):
            connection.execute("SET enable_progress_bar = false")
            yield _Files(connection, Folder(source))
    except duckdb.Error as error:
        raise DataError(f"{name}: {str(error).splitlines()[0]}") from None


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


def _wide(names: Sequence[str], types: Iterable[object]) -> set[str]:
    return {name for name, kind in zip(names, types, strict=True) if WIDE_TYPES.fullmatch(str(kind))}


class _DuckDB:
    max_grouped = 1000

    def __init__(self, relation: Any, name: str, columns: Sequence[str] = ()) -> None:
        self.name, self._relation, self._place = name, relation, "row_number() OVER () - 1"
        self._columns = list(columns or relation.columns)
        kinds = relation.types[: len(self._columns)]
        self.types = _types(name, self._columns, [kind.id for kind in kinds])
        self.wide = _wide(self._columns, kinds)

    @contextmanager
    def viewing(self, names: Sequence[str], numbered: bool) -> Iterator[None]:
        columns = [f"{self._cleaned(name)} AS c{at}" for at, name in enumerate(names)]
        self._view = self._relation.project(", ".join(columns + [f"{self._place} AS place"] * numbered))
        try:
            yield
        finally:
            self._view.query(VIEW, f"DROP VIEW IF EXISTS {VIEW}")

    def _raw(self, at: int) -> str:
        return f"#{at + 1}"

    def _cleaned(self, name: str) -> str:
        at = self._columns.index(name)
        column = self._raw(at)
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


class _Files(_DuckDB):
    """A folder. DuckDB is told its columns and types, and guesses none."""

    def __init__(self, connection: Any, folder: "Folder") -> None:
        self._folder = folder
        paths = ", ".join(_literal(glob.escape(str(Path(part.path).absolute()))) for part in folder.parts)
        columns = ", ".join(
            f"{_literal(field.name)}: {{name: 'raw{at}', type: '{_duckdb_type(field.type)}', default_value: NULL}}"
            for at, field in enumerate(folder.schema)
        )
        files = f"read_parquet([{paths}], schema = MAP {{{columns}}}, hive_partitioning = false)"
        relation = connection.sql(f"SELECT *, file_index, file_row_number FROM {files}")
        super().__init__(relation, folder.name, folder.schema.names)
        # Numbering the rows by their place in their file lets DuckDB use every core, which a window function does not.
        sizes = {at: part.rows for at, part in enumerate(folder.parts)}
        self._place = f"[{_firsts(sizes)}][{FILE_NUMBER}] + file_row_number"

    def viewing(self, names: Sequence[str], numbered: bool) -> Any:
        self._folder.refuse_clashes(names)
        spellings = Counter(map(str.lower, self._columns))
        if twin := next((name for name in names if spellings[name.lower()] > 1), None):
            raise DataError(
                f"{self.name}: {twin!r} differs from another column only by letter case, which DuckDB does not "
                "tell apart; rename one, or load the rows as a pandas or Arrow table"
            )
        return super().viewing(names, numbered)

    def _raw(self, at: int) -> str:
        values = self._folder.keys.get(self._columns[at])
        if values is None:
            return f"raw{at}"
        texts = ", ".join("NULL" if value is None else _literal(format_value(value)) for value in values.to_pylist())
        return f"coalesce(CAST([{texts}] AS {self._relation.types[at]}[])[{FILE_NUMBER}], raw{at})"


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _duckdb_type(kind: Any) -> str:
    """A column of dates or of anything else is never read, so any type of its sort will do."""
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    if pa.types.is_decimal(kind):
        return f"DECIMAL({kind.precision}, {kind.scale})" if kind.precision <= 38 else "DOUBLE"
    return next((name for name, pattern in ARROW_NAMES.items() if re.fullmatch(pattern, str(kind))), "BLOB")


class _Spark:
    name = "the DataFrame"
    max_grouped = 62

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.types = _types(self.name, frame.columns, [kind.partition("(")[0].split()[0] for _, kind in frame.dtypes])
        self.wide = _wide(frame.columns, [kind for _, kind in frame.dtypes])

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
