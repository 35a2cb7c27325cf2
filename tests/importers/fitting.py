"""A small table to fit on, and the comparison of a converted model with its source."""

from functools import cache

import numpy as np
import pandas as pd

import treec
from treec.audit.probes import probe_rows
from treec.importers.source import source_answers, tolerance
from treec.ir import answer

NUMBERS, TEXTS = ["income", "age", "debt"], ["home", "records"]


@cache
def _table(missing):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "income": rng.lognormal(4, 1, 300).round(1),
            "age": rng.integers(18, 70, 300).astype(float),
            "debt": rng.normal(size=300) * (rng.random(300) < 0.7),
            "home": rng.choice(["own", "rent", "it's \"mum's\"", "boat", "other"], 300, p=[0.4, 0.3, 0.2, 0.06, 0.04]),
            "records": rng.choice(["no", "yes"], 300),
            "zone": rng.choice([10, 20, 35, 70], 300),
        }
    )
    score = np.log(frame.income) - 4 + frame.debt + (frame.records == "no") + frame.home.isin(["rent", "boat"])
    score += (frame.zone == 20) + frame.age / 50 + rng.normal(size=300) / 2
    if missing:
        for name in ("income", "debt", "home"):
            holes = rng.random(300) < 0.15
            frame[name], score = frame[name].mask(holes), score + holes
    return frame, score


def table(columns=NUMBERS, missing=True, categories=()):
    return _table(missing)[0][list(columns)].astype(dict.fromkeys(categories, "category"))


def target(task, missing=True):
    score = _table(missing)[1]
    thirds = pd.qcut(score, 3, labels=False)
    binary = (score > score.median()).astype(int)
    words = thirds.map({0: "low", 1: "mid", 2: "high"})
    return {"number": score, "positive": np.exp(score / 3), "binary": binary, "three": thirds, "words": words}[task]


def assert_agrees(fitted, model=None, **options):
    """On every probe row. A row that the source refuses has no answer, unless it was refused for a huge number."""
    model = model or treec.convert(fitted, **options)
    rows, allowed, compared = probe_rows(model), tolerance(fitted), 0
    for row, theirs in zip(rows, source_answers(fitted, model, rows), strict=True):
        ours = answer(model, row)
        if theirs is None:
            assert ours.prediction is None or any(isinstance(v, float) and abs(v) > 1e30 for v in row.values()), row
            continue
        compared += 1
        assert ours.prediction is not None, row
        if not model.classes:
            assert abs(ours.prediction - theirs.prediction) <= allowed * max(1, abs(theirs.prediction)), row
            continue
        assert max(abs(a - b) for a, b in zip(ours.probabilities, theirs.probabilities, strict=True)) <= allowed, row
        if ours.prediction != theirs.prediction:
            second, first = sorted(ours.probabilities)[-2:]
            assert model.ensemble and first - second <= allowed, row
    assert compared > len(rows) / 4
    return model
