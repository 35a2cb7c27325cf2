"""Emitted SQL beside orbital's and sqlgbm's, in DuckDB, SQLite and PostgreSQL.

Each side's query is planned and run on one thread, and stores its predictions in a table, in row order. Where a peer
offers several shapes, its fastest counts. Wrong rows are those that differ from the fitted model's own `predict` by
more than 1e-5. SQLite is told the column types; DuckDB and PostgreSQL are not. PostgreSQL runs every query with its
default JIT and without, and each side's better time counts. Give table names as arguments to run only those.
"""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from statistics import geometric_mean

import numpy as np

import treec
from benchmarks.harness import print_table, race
from benchmarks.models import KINDS, Case, Task, fit
from benchmarks.sql_peers import TABLE, peer_name, peer_queries
from tests.sql.servers import find_program, postgres
from treec.engines.engine import CodeError
from treec.engines.sessions import DuckdbSession, Session, SqliteSession

TASKS: dict[str, Task] = {"flights": "regression", "diamonds": "regression", "cells": "classes"}
ROWS = {"duckdb": 200_000, "sqlite": 30_000, "postgres": 30_000}
HEADER = ["Model", "Table", "Rows", "Peer", "Peer, s", "treec, s", "Ratio", "Peer's wrong rows", "treec's wrong rows"]


@cache
def prepared(table: str, kind: str) -> tuple[Case, treec.Model, list[str]]:
    """The peers' SQL is plain enough for all three engines, and takes them long to write."""
    case = fit(table, kind, TASKS[table])
    return case, treec.convert(case.fitted), peer_queries(case, "duckdb")


def store(session: Session, query: str, setting: str | None) -> None:
    for statement in filter(None, [setting, "DROP TABLE IF EXISTS scored", f"CREATE TEMP TABLE scored AS {query}"]):
        session.execute(statement)


def count_wrong(session: Session, query: str, expected: np.ndarray, setting: str | None) -> int | None:
    """`None` if the engine refuses the query."""
    try:
        store(session, query, setting)
    except CodeError:
        return None
    got = np.array([next(iter(cells.values())) for cells in session.execute("SELECT * FROM scored")], dtype=float)
    return int((~np.isclose(got, expected, rtol=1e-5, atol=1e-5)).sum())


def compare(connect: Callable[[], Session], table: str, kind: str) -> Sequence[object]:
    case, model, theirs = prepared(table, kind)
    with closing(connect()) as session:
        dialect = session.dialect.name
        rows = case.features.sample(ROWS[dialect], replace=len(case.features) < ROWS[dialect], random_state=0)
        session.load(TABLE, dict.fromkeys(rows, "double"), rows.to_numpy().tolist())
        session.execute("SET threads = 1" if dialect == "duckdb" else f"ANALYZE {TABLE}")
        declared = {"*": "double"} if dialect == "sqlite" else None
        source = treec.compile(model, "sql", dialect=dialect, table=TABLE, column_types=declared)
        queries = [f"SELECT prediction FROM (\n{source}) AS scored", *theirs]
        settings = ["SET jit = off", "SET jit = on"] if dialect == "postgres" else [None]
        expected = case.fitted.predict(rows)
        wrong = [count_wrong(session, query, expected, settings[0]) for query in queries]
        runs = {
            f"{'peer' if at else 'treec'} {at} {setting}": partial(store, session, query, setting)
            for at, query in enumerate(queries)
            for setting in settings
            if wrong[at] is not None
        }
        times = race(runs, 2, time.perf_counter if dialect == "postgres" else time.process_time)
    ours = min(seconds for name, seconds in times.items() if name.startswith("treec"))
    peer = min((seconds for name, seconds in times.items() if name.startswith("peer")), default=None)
    measured = ("fails", ours, "", "") if peer is None else (peer, ours, peer / ours, wrong[1])
    return kind, table, len(rows), peer_name(case), *measured, wrong[0]


def measure(connect: Callable[[], Session], tables: Sequence[str], kinds: Sequence[str]) -> Iterator[Sequence[object]]:
    ratios = []
    for kind in kinds:
        for table in tables:
            yield (row := compare(connect, table, kind))
            ratios += [ratio for ratio in [row[HEADER.index("Ratio")]] if isinstance(ratio, float)]
    yield "Geometric mean", "", "", "", "", "", geometric_mean(ratios), "", ""


def main(tables: Sequence[str] = tuple(TASKS)) -> None:
    sys.setrecursionlimit(100_000)  # For orbital.
    print_table("SQL in DuckDB", HEADER, measure(DuckdbSession, tables, KINDS))
    print_table("SQL in SQLite, column types declared", HEADER, measure(SqliteSession, tables, KINDS))
    if not find_program("initdb"):
        print("\nPostgreSQL is not installed, so it was not timed.")
        return
    with postgres() as connect:
        print_table("SQL in PostgreSQL, boosted models", HEADER, measure(connect, tables, KINDS[-2:]))


if __name__ == "__main__":
    main(sys.argv[1:] or tuple(TASKS))
