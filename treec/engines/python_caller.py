"""A script for `verify`: calls an emitted module's functions on JSON rows, and prints what they return.

It runs in the Python that is being tried, so it is plain Python 3.8 and imports nothing of treec's.
"""

from __future__ import annotations

import json
import runpy
import sys
from typing import Any


def call(module: dict[str, Any], rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    tuples = [tuple(map(row.get, module["FEATURES"])) for row in rows]
    results = {"predict_many": module["predict_many"](tuples), "predict_row": list(map(module["predict_row"], rows))}
    for function in ("predict", "predict_proba"):
        if function in module:
            results[function] = [module[function](*values) for values in tuples]
    return {**results, "classes": module.get("CLASSES", [])}


if __name__ == "__main__":
    json.dump(call(runpy.run_path(sys.argv[1]), json.load(sys.stdin)), sys.stdout)
