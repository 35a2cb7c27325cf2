"""From a fitted ensemble to code: treec against m2cgen (Python), and orbital and sqlgbm (SQL).

Each time covers everything from the fitted object to the text, as CPU time in this process. The models are fitted on
the flights table, with categories as codes. treec and m2cgen take turns, and the best of three counts; orbital and
sqlgbm take many seconds, so they run once. The peers run with their defaults, and classifiers are
compiled with probabilities. The first table runs in a process of its own, to measure its peak memory.

The peers are installed with: pip install m2cgen orbital sqlgbm
"""

import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import treec
from benchmarks import data, models
from benchmarks.harness import print_table, race

FOREST, LIGHTGBM, XGBOOST = models.KINDS[2:]


def compile_fitted(fitted: Any, target: str) -> str:
    options = {"dialect": "duckdb", "table": "flights"} if target == "sql" else {}
    model = treec.convert(fitted)
    return treec.compile(model, target, proba=bool(model.classes), **options)


def with_orbital(case: models.Case) -> str:
    import orbital
    from sklearn.pipeline import Pipeline

    types = {name: orbital.types.DoubleColumnType() for name in case.features}
    return orbital.export_sql("flights", orbital.parse_pipeline(Pipeline([("model", case.fitted)]), types), "duckdb")


def with_sqlgbm(case: models.Case) -> str:
    from sqlgbm import SQLGBM

    return SQLGBM(case.fitted, case.features.head()).generate_query("flights", output_type="probability")


def python_rows(cases: list[models.Case]) -> Iterator[list[object]]:
    import m2cgen

    for case in cases:
        ours, theirs = partial(compile_fitted, case.fitted, "python"), partial(m2cgen.export_to_python, case.fitted)
        times = race({"treec": ours, "m2cgen": theirs})
        yield [case.kind, case.task, times["treec"], times["m2cgen"], times["m2cgen"] / times["treec"]]


def sql_rows(cases: list[models.Case]) -> Iterator[list[object]]:
    for case in cases:
        name, peer = ("orbital", with_orbital) if case.kind == FOREST else ("sqlgbm", with_sqlgbm)
        ours = race({"treec": partial(compile_fitted, case.fitted, "sql")})["treec"]
        theirs = race({name: partial(peer, case)}, rounds=1)[name]
        yield [case.kind, name, ours, theirs, theirs / ours]


def scale_rows(trees: int) -> list[list[object]]:
    from sklearn.ensemble import ExtraTreesRegressor

    table = data.random_floats(20_000)
    fitted = ExtraTreesRegressor(trees, max_depth=8, max_features=1, random_state=0)
    fitted.fit(table.features.rank(), table.number)  # Ranks fill the trees evenly.
    nodes = sum(tree.tree_.node_count for tree in fitted.estimators_)
    rows: list[list[object]] = []
    for target in ("python", "sql", "bash"):
        start = time.process_time()
        compile_fitted(fitted, target)
        seconds = time.process_time() - start
        rows.append([trees, nodes, target, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024])
    return rows


def in_fresh_process(trees: int) -> list[list[object]]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(scale_rows, trees).result()


def main() -> None:
    # First, as a new process starts from its parent's peak.
    header = ["Trees of depth 8", "Nodes", "Target", "Seconds", "Peak MB so far"]
    print_table("Size", header, (row for trees in (100, 1000) for row in in_fresh_process(trees)))
    sys.setrecursionlimit(100_000)  # The peers recurse on the number of trees.
    tasks: tuple[models.Task, ...] = ("classes", "regression")
    cases = [models.fit("flights", kind, task) for kind in (FOREST, LIGHTGBM, XGBOOST) for task in tasks]
    print_table("Fitted model to Python", ["Model", "Task", "treec, s", "m2cgen, s", "Ratio"], python_rows(cases))
    classifiers = [case for case in cases if case.task == "classes"]
    print_table("Fitted model to SQL", ["Model", "Peer", "treec, s", "Peer, s", "Ratio"], sql_rows(classifiers))


if __name__ == "__main__":
    main()
