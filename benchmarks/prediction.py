"""`model.predict` on a million rows, beside the library that fitted the model.

Both sides get the same pandas DataFrame, the table repeated to a million rows, and one thread. Times are CPU seconds,
the best of alternating rounds, with treec's kernels loaded. "First call" also packs the trees into arrays, which is
done once for each model. "Differ" counts rows with another label, or a number off by more than the library's rounding.
The wide table is cut to a quarter of the rows to save memory.
"""

import time
from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

import treec
from benchmarks import models
from benchmarks.harness import print_table, race

ROWS = {"flights": 1_000_000, "diamonds": 1_000_000, "cells": 250_000}


def measure(case: models.Case) -> list[object]:
    frame = case.features.iloc[np.arange(ROWS[case.table]) % len(case.features)].reset_index(drop=True)
    treec.convert(case.fitted).predict(frame.head(200_000))
    model = treec.convert(case.fitted)
    start = time.process_time()
    ours = model.predict(frame, threads=1)
    first = time.process_time() - start
    theirs = []
    contenders = {
        "library": lambda: theirs.append(case.fitted.predict(frame)),
        "treec": lambda: model.predict(frame, threads=1),
    }
    # A slow library's single round is long enough to be steady.
    best = race(contenders, rounds=5 if model.ensemble is None else 1)
    tolerance = 1e-5 * np.abs(theirs[0]).max() if "XGBoost" in case.kind else 1e-8
    differ = int(np.count_nonzero(np.abs(ours - theirs[0]) > tolerance))
    ratio = f"{best['library'] / best['treec']:.1f}x"
    return [case.kind, case.task, case.table, len(frame), best["library"], best["treec"], ratio, first, differ]


def rows() -> Iterator[list[object]]:
    with threadpool_limits(1):
        yield from map(measure, models.cases())


def main() -> None:
    header = ["Model", "Task", "Table", "Rows", "Library (s)", "treec (s)", "Ratio", "First call (s)", "Differ"]
    print_table("model.predict beside the source library", header, rows())


if __name__ == "__main__":
    main()
