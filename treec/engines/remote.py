"""Running emitted SQL on the user's own database, with queries that only read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from math import isinf
from numbers import Real
from typing import Any

from treec.emit.api import compile
from treec.emit.targets.sql.dialect import Dialect
from treec.emit.targets.sql.options import Options, Storage
from treec.engines.connections import Ask, Database
from treec.engines.databases import Layout, SqlEngine, table_for
from treec.engines.engine import Cells, CodeError, Engine
from treec.engines.sessions import Columns, Rows
from treec.engines.sql_code import ROW, TABLE, SqlCode
from treec.ir import DataError, Feature, Model, OptionError, Row, did_you_mean, format_value
from treec.notices import notice

HAVE_VALUES_LISTS = ("sqlite", "duckdb", "postgres")
VALUES_PER_QUERY = 200_000
UNIONS_PER_QUERY = 500


@dataclass
class RemoteEngine(SqlEngine):
    """The rows travel inside the query, so the user needs no right to create anything."""

    database: Database = field(kw_only=True)

    def run(self, source: str, features: Sequence[Feature], rows: Sequence[Row]) -> list[Sequence[Cells]]:
        code, dialect = _read(source, self.database), self.database.dialect
        layouts: list[Layout] = ["null", "stray"] if dialect.name in HAVE_VALUES_LISTS else ["null"]
        columns, table = table_for(code.options, features, rows, layouts)
        query = code.query([ROW])
        query = f", {query.removeprefix('WITH ')}" if query.startswith("WITH ") else query
        size = VALUES_PER_QUERY // len(columns) if dialect.name in HAVE_VALUES_LISTS else UNIONS_PER_QUERY
        result: list[Cells] = []
        with self.database.connected() as ask:
            _lift_limits(ask, code)
            for start in range(0, len(table), size):
                result += ask(f"WITH {_common_table(dialect, columns, table[start : start + size])}\n{query}")
        answers = code.in_order(result, features)
        return [answers[at * len(rows) : (at + 1) * len(rows)] for at in range(len(layouts))]


def database_engine(url: str, source: str | None = None) -> Engine:
    """An engine for fresh code or, given `source`, for that very code."""
    database = Database(url)
    name = database.dialect.name
    declared = {} if source is None else _read(source, database).options.column_types
    return RemoteEngine(name, "sql", {"dialect": name, "table": TABLE, "keep": [ROW]}, declared, database=database)


def table_answers(
    model: Model, url: str, table: str, code: str | None = None, **compile_options: Any
) -> Iterator[tuple[Row, Cells]]:
    """Each row of the user's table as an application would read it, and what the SQL gives for it."""
    database = Database(url)
    if code is None:
        options = {name: value for name, value in compile_options.items() if value is not None}
        options = {"proba": bool(model.classes) and not options.get("raw"), **options}
        code = compile(model, "sql", **options, dialect=database.dialect.name, table=TABLE, keep=[ROW])
        code = code.replace(f"\n  {database.dialect.quote(database.dialect.existing(ROW))},\n", "\n")
    sql = _read(code, database)
    aliases = {f"{ROW}_{at}": feature for at, feature in enumerate(model.inputs)}
    quote, qualified = database.dialect.quote, sql.options.qualified(table)
    inputs = [f"{quote(sql.options.column_of(feature))} AS {quote(alias)}" for alias, feature in aliases.items()]
    unreadable = 0
    with database.connected() as ask:
        _check_table(ask, table, sql.options, model.inputs)
        _lift_limits(ask, sql)
        for cells in ask(sql.query(inputs, qualified)):
            answers = sql.answers(cells, model.inputs)
            try:
                row = {feature.name: feature.read(_plain(cells[alias])) for alias, feature in aliases.items()}
            except DataError as error:
                if answers.get("prediction") is not None:
                    raise CodeError(f"{error}, yet the SQL answers {answers['prediction']!r}") from None
                unreadable += 1
            else:
                yield row, answers
    if unreadable:
        notice(f"{table}: {unreadable:,} of the rows hold a value of the wrong type, and rightly get no answer")


def _read(source: str, database: Database) -> SqlCode:
    code = SqlCode.read(source, database.dialect.name)
    if code.options.dialect != database.dialect.name:
        raise OptionError(f"the code is for {code.options.sql.title}, and the database is {database.dialect.title}")
    return code


def _lift_limits(ask: Ask, code: SqlCode) -> None:
    if code.options.sql.lift_limits:
        list(ask(code.options.sql.lift_limits.format(100 * len(code.source) + 10**8).removesuffix(";")))


def _check_table(ask: Ask, table: str, options: Options, features: Sequence[Feature]) -> None:
    try:
        first = list(ask(f"SELECT {options.sql.first_row.format(options.qualified(table))}"))
    except CodeError as error:
        raise DataError(f"cannot read the table {table}: {error}") from None
    key = options.sql.name_key
    for name in map(options.column_of, features if first else ()):
        if key(name) not in map(key, first[0]):
            raise DataError(
                f"the table {table} has no column {name!r}{did_you_mean(name, first[0])} "
                "(--column FEATURE=COLUMN reads a feature from another column)"
            )


def _plain(value: object) -> object:
    """A driver's value as text or a number. MySQL gives a BIT as bytes."""
    if value in (b"\0", b"\1"):
        return value == b"\1"
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return value if value is None or isinstance(value, str | Real) else str(value)


def _common_table(dialect: Dialect, columns: Columns, rows: Rows) -> str:
    names = [dialect.quote(name) for name in columns]
    cells = [
        [_literal(dialect, value, storage) for value, storage in zip(row, columns.values(), strict=True)]
        for row in rows
    ]
    if dialect.name in HAVE_VALUES_LISTS:
        listed = ",\n".join(f"({', '.join(row)})" for row in cells)
        return f"{TABLE} ({', '.join(names)}) AS (VALUES {listed})"
    cells[0] = [f"{cell} AS {name}" for cell, name in zip(cells[0], names, strict=True)]
    selects = "\nUNION ALL ".join(f"SELECT {', '.join(row)}" for row in cells)
    return f"{TABLE} AS ({selects})"


def _literal(dialect: Dialect, value: object, storage: Storage) -> str:
    if value is None:
        return dialect.null(storage)
    if isinstance(value, float) and isinf(value):
        return f"{'-' * (value < 0)}{dialect.infinity}"
    if value != value:
        return dialect.to_double(dialect.text(format_value(value)))
    return dialect.literal(value)
