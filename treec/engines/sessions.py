"""A throwaway database inside this process, for each engine that can be embedded."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from treec.emit.targets.sql.dialect import Dialect
from treec.emit.targets.sql.dialects import CLICKHOUSE, DUCKDB, SPARK, SQLITE
from treec.emit.targets.sql.options import Storage
from treec.engines.engine import Cells, CodeError

Columns = Mapping[str, Storage]
Rows = Sequence[Sequence[object]]


class Session:
    dialect: Dialect
    module: str
    """What must be installed."""
    types: Mapping[Storage, str]

    def execute(self, statement: str) -> list[Cells]:
        """Run one statement, and raise `CodeError` if the engine refuses it."""
        raise NotImplementedError

    def insert(self, table: str, columns: Columns, rows: Rows) -> None:
        """The values must reach the engine as values, so that a fault in treec's literals cannot hide itself."""
        raise NotImplementedError

    def load(self, table: str, columns: Columns, rows: Rows, definitions: Sequence[str] = ()) -> None:
        declared = [f"{self.dialect.quote(name)} {self.types[storage]}" for name, storage in columns.items()]
        self.create(table, ",\n".join([*declared, *definitions]))
        self.insert(table, columns, rows)

    def create(self, table: str, definitions: str) -> None:
        self.execute(f"CREATE TABLE {table} ({definitions})")

    def close(self) -> None:
        """Leave nothing behind."""
        raise NotImplementedError

    def names(self, columns: Columns) -> str:
        return ", ".join(map(self.dialect.quote, columns))


@contextmanager
def as_code_error(*kinds: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kinds as error:
        raise CodeError(str(error).strip().partition("\n")[0][:300]) from None


def fetch_cells(cursor: Any) -> list[Cells]:
    names = [column[0] for column in cursor.description or ()]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()] if names else []


def arrow_table(columns: Columns, rows: Rows) -> Any:
    import pyarrow

    types = {"single": "float32", "integer": "int64", "boolean": "bool", "text": "string"}
    arrays = [
        pyarrow.array([row[at] for row in rows], types.get(storage, "float64"))
        for at, storage in enumerate(columns.values())
    ]
    return pyarrow.table(arrays, [f"c{at}" for at in range(len(arrays))])


def column_types(*names: str) -> dict[Storage, str]:
    """Decimals are kept as doubles, which hold every row that `verify` makes."""
    double, single, integer, boolean, text = names
    return {"double": double, "decimal": double, "single": single, "integer": integer, "boolean": boolean, "text": text}


class SqliteSession(Session):
    dialect, module = SQLITE, "sqlite3"
    types = column_types("REAL", "REAL", "INTEGER", "BOOLEAN", "TEXT COLLATE NOCASE")

    def __init__(self) -> None:
        self.connection = sqlite3.connect(":memory:")
        self.connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # So that the code can write no file.

    def execute(self, statement: str) -> list[Cells]:
        with as_code_error(sqlite3.Error), closing(self.connection.execute(statement)) as cursor:
            return fetch_cells(cursor)

    def insert(self, table: str, columns: Columns, rows: Rows) -> None:
        places = ", ".join("?" * len(columns))
        self.connection.executemany(f"INSERT INTO {table} ({self.names(columns)}) VALUES ({places})", rows)

    def close(self) -> None:
        self.connection.close()


class DuckdbSession(Session):
    dialect, module = DUCKDB, "duckdb"
    types = column_types("DOUBLE", "FLOAT", "BIGINT", "BOOLEAN", "VARCHAR COLLATE NOCASE")

    def __init__(self) -> None:
        import duckdb

        self.connection = duckdb.connect(config={"enable_external_access": False, "temp_directory": ""})
        self.error = duckdb.Error

    def execute(self, statement: str) -> list[Cells]:
        with as_code_error(self.error):
            return fetch_cells(self.connection.execute(statement))

    def insert(self, table: str, columns: Columns, rows: Rows) -> None:
        self.connection.register("_treec_given", arrow_table(columns, rows))
        self.execute(f"INSERT INTO {table} ({self.names(columns)}) SELECT * FROM _treec_given")

    def close(self) -> None:
        self.connection.close()


class ClickhouseSession(Session):
    dialect, module = CLICKHOUSE, "chdb"
    types = column_types(*(f"Nullable({name})" for name in ("Float64", "Float32", "Int64", "Bool", "String")))

    def __init__(self) -> None:
        from chdb.session import Session as Chdb

        self.folder = TemporaryDirectory(prefix="treec-")
        self.connection = Chdb(str(Path(self.folder.name, "data")))

    def execute(self, statement: str) -> list[Cells]:
        import pyarrow

        with as_code_error(RuntimeError):
            result = self.connection.query(statement, "ArrowStream").bytes()
        return list(pyarrow.ipc.open_stream(result).read_all().to_pylist()) if result else []

    def create(self, table: str, definitions: str) -> None:
        self.execute(f"CREATE TABLE {table} ({definitions}) ENGINE = MergeTree ORDER BY tuple()")

    def insert(self, table: str, columns: Columns, rows: Rows) -> None:
        from pyarrow import feather

        path = str(Path(self.folder.name, "rows.arrow"))
        feather.write_feather(arrow_table(columns, rows).rename_columns(list(columns)), path)
        self.execute(
            f"INSERT INTO {table} ({self.names(columns)}) SELECT * FROM file({self.dialect.text(path)}, Arrow)"
        )

    def close(self) -> None:
        self.connection.close()
        self.folder.cleanup()


class SparkSession(Session):
    """Views and functions are made temporary, so that nothing is written to a warehouse."""

    dialect, module = SPARK, "pyspark"
    types = column_types("DOUBLE", "FLOAT", "BIGINT", "BOOLEAN", "STRING")

    def __init__(self) -> None:
        self.spark = local_spark().newSession()

    def execute(self, statement: str) -> list[Cells]:
        from py4j.protocol import Py4JJavaError
        from pyspark.errors import PySparkException

        statement = statement.replace("\nCREATE OR REPLACE ", "\nCREATE OR REPLACE TEMPORARY ", 1)
        with as_code_error(PySparkException, Py4JJavaError):
            return [row.asDict() for row in self.spark.sql(statement).collect()]

    def load(self, table: str, columns: Columns, rows: Rows, definitions: Sequence[str] = ()) -> None:
        # A checkpoint keeps the optimiser from working out the answers itself, which is not how a table is scored.
        frame = self.spark.createDataFrame(arrow_table(columns, rows)).toDF(*columns).coalesce(1).localCheckpoint()
        frame.createOrReplaceTempView(table)

    def close(self) -> None:
        """The tables and functions go with the session."""


def local_spark() -> Any:
    """The program's own Spark if it has one, and otherwise one that listens only on this machine."""
    import atexit

    from pyspark.sql import SparkSession as Spark

    if active := Spark.getActiveSession():
        return active
    folder = TemporaryDirectory(prefix="treec-")
    atexit.register(folder.cleanup)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.warehouse.dir": folder.name,
    }
    return Spark.builder.master("local[1]").config(map=dict(settings)).getOrCreate()
