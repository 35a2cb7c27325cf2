"""Emitted SQL beside orbital's and sqlgbm's, in DuckDB, SQLite and PostgreSQL.

Each side's query is planned and run on one thread, and stores its predictions in a table, in row order. Where a peer
offers several shapes, its fastest counts. Wrong rows are those that differ from the fitted model's own `predict` by
more than 1e-5. SQLite is told the column types; DuckDB and PostgreSQL are not. PostgreSQL's JIT, which slows both
sides, is off. The peers take long to export an ensemble, so the forest is timed on one table and each
boosted model on two. The mean weighs the five kinds of model equally.
"""

import sys
import time
from collections import defaultdict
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
SMALL_TREE, LARGE_TREE, FOREST, LIGHTGBM, XGBOOST = KINDS
TABLES = {
    SMALL_TREE: tuple(TASKS),
    LARGE_TREE: tuple(TASKS),
    FOREST: ("diamonds",),
    LIGHTGBM: ("flights", "cells"),
    XGBOOST: ("diamonds", "cells"),
}
SETUP = {
    "duckdb": ["SET threads = 1"],
    "sqlite": [],
    "postgres": [f"ANALYZE {TABLE}", "SET jit = off", "SET max_parallel_workers_per_gather = 0"],
}
ROWS = {"duckdb": 200_000, "sqlite": 30_000, "postgres": 30_000}
HEADER = ["Model", "Table", "Rows", "Peer", "Peer, s", "treec, s", "Ratio", "Peer's wrong rows", "treec's wrong rows"]


@cache
def prepared(table: str, kind: str) -> tuple[Case, treec.Model, list[str]]:
    """The peers' SQL is plain enough for all three engines, and takes them long to write."""
    case = fit(table, kind, TASKS[table])
    return case, treec.convert(case.fitted), peer_queries(case, "duckdb")


def store(session: Session, query: str) -> None:
    session.execute("DROP TABLE IF EXISTS scored")
    session.execute(f"CREATE TEMP TABLE scored AS {query}")


def count_wrong(session: Session, query: str, expected: np.ndarray) -> int | None:
    """`None` if the engine refuses the query."""
    try:
        store(session, query)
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
        for statement in SETUP[dialect]:
            session.execute(statement)
        declared = {"*": "double"} if dialect == "sqlite" else None
        source = treec.compile(model, "sql", dialect=dialect, table=TABLE, column_types=declared)
        queries = {"treec": f"SELECT prediction FROM (\n{source}) AS scored"}
        queries |= {f"peer {at}": query for at, query in enumerate(theirs)}
        expected = case.fitted.predict(rows)
        wrong = {name: count_wrong(session, query, expected) for name, query in queries.items()}
        runs = {name: partial(store, session, query) for name, query in queries.items() if wrong[name] is not None}
        times = race(runs, 2, time.perf_counter if dialect == "postgres" else time.process_time)
    ours = times.pop("treec")
    peer = min(times, key=times.__getitem__, default=None)
    measured = ("fails", ours, "", "") if peer is None else (times[peer], ours, times[peer] / ours, wrong[peer])
    return kind, table, len(rows), peer_name(case), *measured, wrong["treec"]


def measure(connect: Callable[[], Session], kinds: Sequence[str]) -> Iterator[Sequence[object]]:
    ratios = defaultdict(list)
    for kind in kinds:
        for table in TABLES[kind]:
            yield (row := compare(connect, table, kind))
            if isinstance(ratio := row[HEADER.index("Ratio")], float):
                ratios[kind].append(ratio)
    yield "Geometric mean", "", "", "", "", "", geometric_mean(map(geometric_mean, ratios.values())), "", ""


def main() -> None:
    sys.setrecursionlimit(100_000)  # For orbital.
    print_table("SQL in DuckDB", HEADER, measure(DuckdbSession, KINDS))
    print_table("SQL in SQLite, column types declared", HEADER, measure(SqliteSession, KINDS))
    if not find_program("initdb"):
        print("\nPostgreSQL is not installed, so it was not timed.")
        return
    with postgres() as connect:
        print_table("SQL in PostgreSQL, boosted models", HEADER, measure(connect, (LIGHTGBM, XGBOOST)))


if __name__ == "__main__":
    main()
