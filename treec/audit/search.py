"""Looking for rows that break a property of an ensemble. Its paths multiply, so finding none proves nothing."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise
from math import inf, isclose, nextafter
from typing import Any

from treec.audit.findings import Finding
from treec.audit.probes import Values, probe_rows
from treec.audit.properties import Monotony, Requirement
from treec.audit.rewriting import conditions_of
from treec.audit.rowsets import valid_values
from treec.ir import Feature, Guard, Label, Model, Numbers, Value, ValueSet, all_of, answer
from treec.ir.boxes import box_guard, chains
from treec.ir.samples import edge_values, sample

ROWS = 20_000
SWEEPS = 500
"""How many rows have an input raised through all its thresholds."""
MAX_STEPS = 400
MAX_CHAINS = 100
TOLERANCE = 1e-8
"""How closely an ensemble's numbers are defined."""


def trial_rows(models: Sequence[Model], features: Sequence[Feature], within: Guard) -> list[Values]:
    """Rows through the models' branches, and mixtures of those, each moved to where a plain guard holds."""
    rng = random.Random(0)
    probes = [row for model in models for row in probe_rows(model)]
    pools = {f.name: [row[f.name] for row in probes if f.name in row] or [sample(f, f.all_values)] for f in features}
    by_name = {feature.name: feature for feature in features}
    moves = [
        {name: (values, _members(by_name[name], values, pools[name])) for name, values in box.items()}
        for box in islice(chains(within), MAX_CHAINS)
    ]
    rows = []
    for start in [*probes, *[{}] * (ROWS - len(probes))] if moves else ():
        row = {name: start[name] if name in start else rng.choice(pool) for name, pool in pools.items()}
        for name, (values, members) in rng.choice(moves).items():
            row[name] = row[name] if row[name] in values else rng.choice(members)
        rows.append(row)
    return rows


def _members(feature: Feature, values: ValueSet, pool: Sequence[Value]) -> list[Value]:
    return [value for value in (sample(feature, values), *edge_values(feature, values), *pool) if value in values]


def predictions(model: Model, rows: Sequence[Values]) -> list[Label | None]:
    if not rows or not model.inputs:
        return [answer(model, row).prediction for row in rows]
    from treec.scoring.api import predict

    # Rows are made up on purpose, so categories that the model has not seen are no news.
    unwatched = tuple(f if f.closed else Feature(f.name, f.kind, required=f.required) for f in model.features)
    columns = {feature.name: [row[feature.name] for row in rows] for feature in model.inputs}
    found: list[Any] = predict(replace(model, features=unwatched), columns, unseen="allow").tolist()
    return [None if value != value else value for value in found]


def is_close(first: object, second: object) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        return isclose(first, second, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return first == second


def oddness(row: Values) -> tuple[int, int]:
    """Least for the row that makes the best example: one with nothing missing or infinite, and short numbers."""
    return sum(value in (None, inf, -inf) for value in row.values()), len(repr(row))


def search_requirement(model: Model, requirement: Requirement) -> tuple[Finding | None, int]:
    """A violation if one turns up, and the number of rows tried."""
    rows = trial_rows([model], model.features, all_of([box_guard(valid_values(model.features)), requirement.given]))
    bad = [row for row, found in zip(rows, predictions(model, rows), strict=True) if not requirement.allows(found)]
    return requirement.violation(model, min(bad, key=oddness)) if bad else None, len(rows)


def search_monotony(model: Model, monotony: Monotony) -> tuple[Finding | None, int]:
    name, steps = monotony.feature.name, _steps(model, monotony.feature)
    starts = trial_rows([model], model.features, box_guard(valid_values(model.features)))
    rows = [start | {name: step} for start in random.Random(0).sample(starts, SWEEPS) for step in steps]
    heights = [None if found is None else monotony.height(found) for found in predictions(model, rows)]
    falls = [
        at
        for at, (before, after) in enumerate(pairwise(heights), 1)
        if at % len(steps) and before is not None and after is not None and after < before
        if not is_close(before, after)
    ]
    if not falls:
        return None, len(rows)
    at = min(falls, key=lambda at: oddness(rows[at]))
    return monotony.violation(model, rows[at - 1], rows[at]), len(rows)


def _steps(model: Model, feature: Feature) -> list[Value]:
    """A value from each stretch between the model's thresholds, ascending."""
    if feature.kind == "boolean":
        return [False, True]
    tests = [test.values for tree in model.trees for test in conditions_of(tree.root) if test.feature == feature.name]
    cuts = sorted({cut for values in tests if isinstance(values, Numbers) for cut in values.cuts})
    cuts = cuts[:: len(cuts) // MAX_STEPS + 1]
    stretches = [Numbers.at_least(nextafter(low, inf)) & Numbers.at_most(high) for low, high in pairwise([*cuts, inf])]
    return [sample(feature, values) for values in (Numbers.at_most(cuts[0] if cuts else inf), *stretches)]
