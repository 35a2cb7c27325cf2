"""Running emitted SQL, in whatever form, on a throwaway database."""

import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from importlib.util import find_spec
from math import ceil, floor, isinf, nan
from os import environ
from typing import Literal

from treec.emit.targets.sql.dialects import find_dialect
from treec.emit.targets.sql.forms import PARAMETER_STORAGE, PARAMETER_TYPES
from treec.emit.targets.sql.numbers import as_typed, next_single, sqlite_digits, to_single
from treec.emit.targets.sql.options import Options, Storage
from treec.engines.engine import Cells, CodeError, Engine
from treec.engines.sessions import ClickhouseSession, Columns, DuckdbSession, Rows, Session, SparkSession, SqliteSession
from treec.engines.sql_code import ROW, TABLE, SqlCode
from treec.ir import Feature, Row, UnsupportedError, Value, format_value

EMBEDDED: dict[str, type[Session]] = {
    session.dialect.name: session for session in (SqliteSession, DuckdbSession, SparkSession, ClickhouseSession)
}
LARGEST_INTEGER = 2**63 - 1024

Layout = Literal["null", "stray", "text"]
"""How rows are stored: with NULL for missing; with NaN and empty text instead; or all as text, as by `.import`."""


@dataclass
class SqlEngine(Engine):
    """What every database has in common: the rows that its columns can hold."""

    declared: dict[str, Storage] = field(default_factory=dict)
    """The column types that the code was compiled for."""

    @property
    def dialect_name(self) -> str:
        return str(self.options["dialect"])

    def holds(self, row: Row) -> bool:
        has_infinity = find_dialect(self.dialect_name).infinity is not None
        return row in self.nearest(row) and not any(
            (isinstance(value, str) and "\0" in value)
            or (isinstance(value, float) and isinf(value) and not has_infinity)
            for value in row.values()
        )

    def nearest(self, row: Row) -> list[Row]:
        """The row itself or, if columns of the declared types cannot hold it, the rows just below and above it."""
        below, above = (
            {name: _storable(value, self.declared.get(name), side) for name, value in row.items()} for side in (-1, 1)
        )
        return [below] if below == above else [below, above]


@dataclass
class ScratchEngine(SqlEngine):
    """Deploys the code for real, in a database that is thrown away."""

    connect: Callable[[], Session] | None = None
    """By default, the dialect's embedded engine."""

    def why_absent(self) -> str | None:
        module = None if self.connect else EMBEDDED[self.dialect_name].module
        if module and not find_spec(module):
            return f"{module} is not installed"
        has_java = shutil.which("java") or environ.get("JAVA_HOME")
        return "Java is not installed" if module == "pyspark" and not has_java else None

    def run(self, source: str, features: Sequence[Feature], rows: Sequence[Row]) -> list[Sequence[Cells]]:
        code = SqlCode.read(source, self.dialect_name)

        def score(*layouts: Layout) -> Sequence[Cells]:
            with closing((self.connect or EMBEDDED[self.dialect_name])()) as session:
                return _score(session, code, features, rows, layouts)

        if code.options.sql.typeless:
            return [score("null"), score("text")]
        both = score("null", "stray")
        return [both[: len(rows)], both[len(rows) :]]


def sql_engines() -> list[Engine]:
    return [scratch_engine(name) for name in EMBEDDED]


def scratch_engine(dialect: str, connect: Callable[[], Session] | None = None) -> ScratchEngine:
    return ScratchEngine(dialect, "sql", {"dialect": dialect, "table": TABLE, "keep": [ROW]}, connect=connect)


def engine_for_code(source: str) -> Engine:
    """The embedded engine that runs this very file, going by its header."""
    options = SqlCode.read(source).options
    if options.dialect not in EMBEDDED:
        raise UnsupportedError(
            f"this SQL is for {options.sql.title}, which treec cannot start by itself; give --database URL to run it "
            "on your server, where it changes nothing"
        )
    engine = scratch_engine(options.dialect)
    engine.declared = options.column_types
    return engine


def storage_of(feature: Feature, options: Options) -> Storage:
    return options.column_types.get(feature.name) or PARAMETER_STORAGE[PARAMETER_TYPES[feature.kind]]


def stored(value: Value, storage: Storage) -> object:
    """A row's value as a column of that type holds it."""
    if value is None:
        return None
    if storage == "text":
        return format_value(value)
    if storage == "single":
        return to_single(float(value))
    return {"integer": int, "boolean": bool}.get(storage, float)(value)


def _storable(value: Value, storage: Storage | None, side: int) -> Value:
    if storage in (None, "text") or value is None:
        return value
    if isinstance(value, str):
        return value if re.fullmatch(r"0|-?[1-9][0-9]{0,6}", value) and storage != "boolean" else None
    if storage == "boolean":
        return type(value)(value > 0 if side > 0 else value >= 1)
    if storage == "integer":
        return type(value)((ceil if side > 0 else floor)(max(min(value, LARGEST_INTEGER), -LARGEST_INTEGER)))
    if storage != "single":
        return value
    single = to_single(value)
    is_short_of_it = not isinf(single) and (as_typed(single) - value) * side < 0
    return type(value)(as_typed(next_single(single, side) if is_short_of_it else single))


def table_for(
    options: Options, features: Sequence[Feature], rows: Sequence[Row], layouts: Sequence[Layout]
) -> tuple[Columns, Rows]:
    """The columns that the code needs, and the rows in each layout in turn. Other columns hold the row's number."""
    inputs = {options.column_of(feature): feature for feature in features}
    numbering = [name for name in dict.fromkeys([ROW, *map(options.sql.existing, options.keep)]) if name not in inputs]
    columns: dict[str, Storage] = dict.fromkeys(numbering, "integer")
    for name, feature in inputs.items():
        is_text = "text" in layouts and feature.name not in options.column_types
        columns[name] = "text" if is_text else storage_of(feature, options)
    values = (
        [_cell(row[feature.name], columns[name], layout, options) for name, feature in inputs.items()]
        for layout in layouts
        for row in rows
    )
    return columns, [[*[number] * len(numbering), *row] for number, row in enumerate(values)]


def _score(
    session: Session, code: SqlCode, features: Sequence[Feature], rows: Sequence[Row], layouts: Sequence[Layout]
) -> Sequence[Cells]:
    options, statements = code.options, code.statements()
    is_definition = options.form == "column" and options.table is None
    session.load(TABLE, *table_for(options, features, rows, layouts), statements if is_definition else ())
    inputs = [options.column_of(feature) for feature in features]
    return code.in_order(_deploy_and_ask(session, code, [] if is_definition else statements, inputs), features)


def _cell(value: Value, storage: Storage, layout: Layout, options: Options) -> object:
    if value is None and layout != "null":
        has_nan = storage in ("double", "single") and options.sql.strays
        return "" if storage == "text" else nan if has_nan else None
    if storage == "text" and isinstance(value, float) and options.sql.typeless:
        return f"{'-' * (value < 0)}9e999" if isinf(value) else sqlite_digits(value)
    return stored(value, storage)


def _deploy_and_ask(session: Session, code: SqlCode, statements: Sequence[str], inputs: Sequence[str]) -> list[Cells]:
    options, dialect = code.options, code.options.sql
    if options.form == "expression":
        return session.execute(code.query([ROW]))
    results = [session.execute(f"\n{statement}") for statement in statements]
    if options.form in ("select", "dbt"):
        if not results:
            raise CodeError("it holds no query")
        return results[-1]
    if options.form == "view":
        assert options.name
        return session.execute(f"SELECT * FROM {dialect.quote(options.name_parts(options.name)[-1])}")
    arguments = ", ".join(map(dialect.quote, inputs))
    asked = [
        f"{made.name}({arguments}) AS {made.column}" if options.form == "function" else made.column
        for made in code.definitions()
    ]
    return session.execute(f"SELECT {ROW}, {', '.join(asked)} FROM {TABLE}")
