"""A read-only connection to the user's own database, whose errors never show a password."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

from treec.emit.targets.sql.dialect import Dialect
from treec.emit.targets.sql.dialects import ALIASES, DIALECTS
from treec.emit.targets.sql.numbers import as_typed
from treec.engines.engine import Cells, CodeError
from treec.extras import import_extra
from treec.ir import DataError, OptionError, did_you_mean

DRIVERS = {"postgres": "postgresql+psycopg", "mysql": "mysql+pymysql"}
"""For a URL that names none: the drivers of the `database` extra."""
FILE_DATABASES = ("sqlite", "duckdb")
PRELUDES = {
    "postgres": ("SET TRANSACTION READ ONLY", "SET LOCAL jit = off"),
    "mysql": ("START TRANSACTION READ ONLY",),
}
CONNECT_SECONDS = 10
BATCH = 5_000
POSTGRES_PADDED_TEXT = 1042

Ask = Callable[[str], Iterator[Cells]]


class Database:
    def __init__(self, url: str) -> None:
        self._sqlalchemy = import_extra("sqlalchemy", "database", "--database")
        try:
            self._url = self._sqlalchemy.make_url(url)
        except (self._sqlalchemy.exc.ArgumentError, ValueError):
            raise OptionError(
                "the database is not a URL such as postgresql://user:password@host/name or sqlite:///file.db"
            ) from None
        if self._url.password is not None and "@" in f"{self._url.host}{self._url.database}":
            raise OptionError("the database URL has more than one @; in a password, write it as %40")
        scheme = self._url.get_backend_name()
        if ALIASES.get(scheme, scheme) not in DIALECTS:
            raise OptionError(f"treec writes no SQL for {scheme!r} databases{did_you_mean(scheme, DIALECTS)}")
        self.dialect: Dialect = DIALECTS[ALIASES.get(scheme, scheme)]

    @contextmanager
    def connected(self) -> Iterator[Ask]:
        """Gives a function that runs a query and raises `CodeError` if it fails. Nothing is ever committed."""
        with ExitStack() as stack:
            try:
                run = self._open_file(stack) if self.dialect.name in FILE_DATABASES else self._open_server(stack)
            except ImportError as error:
                raise OptionError(f"the driver for this database, {error.name}, is not installed") from None
            except Exception as error:  # Each driver has exceptions of its own.
                raise DataError(f"cannot connect to the database: {self._cause(error)}") from None

            def ask(query: str) -> Iterator[Cells]:
                try:
                    yield from run(query)
                except Exception as error:
                    raise CodeError(self._cause(error)) from None

            yield ask

    def _open_file(self, stack: ExitStack) -> Ask:
        path = self._url.database if self._url.database not in ("", ":memory:") else None
        if path and not Path(path).is_file():
            raise FileNotFoundError(f"there is no file {path}")
        connection: Any
        if self.dialect.name == "sqlite":
            connection = sqlite3.connect(f"{Path(path).resolve().as_uri()}?mode=ro" if path else ":memory:", uri=True)
        else:
            import duckdb

            connection = duckdb.connect(path or ":memory:", read_only=bool(path))
        stack.enter_context(closing(connection))

        def run(query: str) -> Iterator[Cells]:
            cursor = connection.execute(query)
            return _cells(cursor.description, cursor.fetchmany)

        return run

    def _open_server(self, stack: ExitStack) -> Ask:
        url, name = self._url, self.dialect.name
        if "+" not in url.drivername:
            url = url.set(drivername=DRIVERS.get(name, url.drivername))
        if url.drivername in DRIVERS.values() and "connect_timeout" not in url.query:
            url = url.update_query_dict({"connect_timeout": str(CONNECT_SECONDS)})
        engine = self._sqlalchemy.create_engine(url, poolclass=self._sqlalchemy.NullPool)
        connection = stack.enter_context(engine.connect()).execution_options(no_parameters=True)
        for statement in PRELUDES.get(name, ()):
            connection.exec_driver_sql(statement)

        def run(query: str) -> Iterator[Cells]:
            result = stack.enter_context(connection.exec_driver_sql(query, None, {"stream_results": True}))
            return _cells(result.cursor.description, result.fetchmany) if result.returns_rows else iter(())

        return run

    def _cause(self, error: Exception) -> str:
        cause = str(getattr(error, "orig", None) or error)
        given = [values for key, values in self._url.normalized_query.items() if re.search("pass|pwd|odbc|token", key)]
        for secret in filter(None, [self._url.password, *(value for values in given for value in values)]):
            for spelling in (secret, quote(secret, safe=""), quote_plus(secret)):
                cause = cause.replace(spelling, "***")
        return cause.strip().partition("\n")[0][:300]


def _cells(description: Any, fetch: Callable[[int], Any]) -> Iterator[Cells]:
    """Values as they were stored: 37.3 from a 32-bit float, and no padding from a `char(n)`."""
    names = [column[0] for column in description]
    repairs: dict[str, Callable[[Any], object]] = {
        "FLOAT": as_typed,
        str(POSTGRES_PADDED_TEXT): lambda t: t.rstrip(" "),
    }
    needed = [(column[0], repairs[str(column[1])]) for column in description if str(column[1]) in repairs]
    while batch := fetch(BATCH):
        for row in batch:
            cells = dict(zip(names, row, strict=True))
            cells.update((name, repair(cells[name])) for name, repair in needed if cells[name] is not None)
            yield cells
