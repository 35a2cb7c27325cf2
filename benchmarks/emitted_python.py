"""Emitted Python beside m2cgen's, on the same fitted models.

Each side scores the same 5,000 rows of floats, in CPU time, best of five alternating rounds. m2cgen's `score` takes
a list and gives every class's probability. treec's `predict` and `predict_many` give the label for a single tree; for
an ensemble, one row is timed through `predict_proba`. Wrong rows are counted against the library's own `predict`, on
those rows and on up to 2,000 that treec makes at the thresholds and with missing values.
"""

import sys
from typing import Any

import m2cgen
import numpy as np
import pandas as pd

import treec
from benchmarks.harness import print_table, race
from benchmarks.models import Case, cases
from treec.audit.probes import probe_rows

ROWS = 5_000


def _run(source: str) -> dict[str, Any]:
    namespace: dict[str, Any] = {"__name__": "emitted"}
    exec(source, namespace)
    return namespace


def _wrong(case: Case, rows: list[tuple[float, ...]], answers: list[Any]) -> int:
    expected = case.fitted.predict(pd.DataFrame(rows, columns=case.features.columns))
    return int((~np.isclose(answers, expected, rtol=1e-5, atol=1e-5 * np.abs(expected).mean())).sum())


def _measure(case: Case) -> list[object]:
    score = _run(m2cgen.export_to_python(case.fitted))["score"]
    model = treec.convert(case.fitted)
    module = _run(treec.compile(model, "python"))
    one_row = module["predict_proba" if model.ensemble and model.classes else "predict"]
    rows = list(case.features.head(ROWS).itertuples(index=False, name=None))
    lists = [list(row) for row in rows]
    seconds = race(
        {
            "m2cgen": lambda: [score(row) for row in lists],
            "row": lambda: [one_row(*row) for row in rows],
            "batch": lambda: module["predict_many"](rows),
        },
        rounds=5,
    )
    edges = pd.DataFrame(probe_rows(model), columns=case.features.columns, dtype=float)
    edges = edges[~(edges.abs() > 1e30).any(axis=1)].sample(frac=1, random_state=0).head(2_000)
    tried = rows + list(edges.itertuples(index=False, name=None))
    theirs = [np.argmax(score(row)) if model.classes else score(row) for row in tried]
    return [
        *(case.kind, case.task, case.table, "bitmask" if "_TREES" in module else "if/else"),
        seconds["batch"] / len(rows) * 1e6,
        *(seconds["m2cgen"] / seconds[side] for side in ("row", "batch")),
        *(_wrong(case, tried, answers) for answers in (module["predict_many"](tried), theirs)),
    ]


def main() -> None:
    sys.setrecursionlimit(100_000)  # m2cgen recurses on the number of trees.
    header = ["Model", "Task", "Table", "Shape", "µs a row", "One row", "Batch", "treec wrong", "m2cgen wrong"]
    print_table("Emitted Python: times faster than m2cgen", header, map(_measure, cases()))


if __name__ == "__main__":
    main()
