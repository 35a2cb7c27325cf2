"""Batch prediction gives the interpreter's answer to the last bit, whichever path it takes."""

import math
import random
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.random_models import random_model, random_rows
from treec import Model
from treec.ir import Branch, Condition, Ensemble, Feature, Leaf, Node, Numbers, Tree, answer
from treec.scoring import scorer
from treec.scoring.compiled import CompiledModel


def assert_exact(model, rows, data=None, **options):
    data = rows if data is None else data
    expected = [answer(model, row) for row in rows]
    predictions = model.predict(data, **options).tolist()
    assert [(type(each), each) for each in predictions] == [(type(e.prediction), e.prediction) for e in expected]
    if model.classes:
        nothing = [math.nan] * len(model.classes)
        np.testing.assert_array_equal(model.predict_proba(data), [e.probabilities or nothing for e in expected])
    if model.ensemble:
        nothing = [math.nan] * len(model.ensemble.base)
        raw = model.predict_raw(data).reshape(len(rows), -1)
        np.testing.assert_array_equal(raw, [e.raw or nothing for e in expected])


@pytest.mark.parametrize("ensemble", [False, True])
def test_random_models(path, ensemble):
    for seed in range(200):
        model = random_model(seed, awkward=seed % 2, ensemble=ensemble, depth=3 + seed % 3)
        assert_exact(model, random_rows(model, seed))


CONTAINERS = {
    "pandas": pd.DataFrame,
    "pandas objects": lambda rows: pd.DataFrame(rows, dtype=object),
    "pandas nullable": lambda rows: pd.DataFrame(rows, dtype=object).convert_dtypes(),
    "pandas categories": lambda rows: pd.DataFrame(rows).astype("category"),
    "polars": lambda rows: pl.DataFrame(rows),
    "arrow": lambda rows: pa.concat_tables([pa.Table.from_pylist(rows)[:9], pa.Table.from_pylist(rows)[9:]]),
    "columns": lambda rows: {name: [row[name] for row in rows] for name in rows[0]},
    "array": lambda rows: np.array([list(row.values()) for row in rows], object),
    "numbered columns": lambda rows: pd.DataFrame([list(row.values()) for row in rows]),
    "tuples": lambda rows: [tuple(row.values()) for row in rows],
    "texts": lambda rows: pd.DataFrame([{k: "" if v is None else str(v) for k, v in row.items()} for row in rows]),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container(path, container):
    for seed in range(15):
        model = random_model(seed, awkward=True, ensemble=seed % 2)
        rows = random_rows(model, seed)
        assert_exact(model, rows, CONTAINERS[container](rows))


@pytest.mark.parametrize("lowest", [False, True])
@pytest.mark.parametrize("missing", [False, True])
def test_any_number_of_cuts_up_to_the_ends_of_the_doubles(path, lowest, missing):
    cuts = (-math.inf, -sys.float_info.max, -5e-324, 0.0, 1.5, sys.float_info.max)
    near = [math.nextafter(cut, side) for cut in cuts for side in (-math.inf, cut, math.inf)]
    for start in range(len(cuts)):
        for stop in range(start, len(cuts) + 1):
            test = Condition("x", Numbers(missing, lowest, cuts[start:stop]))
            model = Model((Feature("x", "number"),), (Tree(Node((Branch(test, Leaf(1.0)),), Leaf(0.0))),))
            assert_exact(model, [{"x": x} for x in [*near, -0.0, None]])


def test_a_long_chain_over_many_categories(path):
    feature = Feature("code", "code", tuple(range(1500)))
    branches = tuple(Branch(Condition("code", feature.values_of([n])), Leaf(float(n))) for n in feature.levels)
    assert_exact(Model((feature,), (Tree(Node(branches)),)), [{"code": n} for n in [*range(-1, 1600, 21), None]])


@pytest.mark.parametrize("link", ["sigmoid", "exp"])
def test_links_do_not_overflow(path, link):
    split = Node((Branch(Condition("x", Numbers.at_most(0)), Leaf(-800.0)),), Leaf(800.0))
    model = Model((Feature("x", "number"),), (Tree(split),), ensemble=Ensemble((0.0,), link=link))
    assert_exact(model, [{"x": -1.0}, {"x": 1.0}])


def test_threads_and_runs_of_rows_change_nothing(monkeypatch):
    monkeypatch.setattr("treec.scoring.compiled.STEPS_FOR_A_THREAD", 1)
    model = random_model(7, ensemble=True, depth=5)
    rows = random_rows(model, 7, 101)
    frame = pd.concat([pd.DataFrame(rows)] * 300)
    expected = [answer(model, row).prediction for row in rows] * 300
    assert len(set(expected)) > 1
    assert model.predict(frame, threads=3).tolist() == model.predict(frame, threads=1).tolist() == expected


def full_tree(rng, depth, width):
    level = [Leaf(rng.uniform(-1, 1)) for _ in range(2**depth)]
    while len(level) > 1:
        tests = [
            Condition(f"x{rng.randrange(width)}", Numbers.at_most(rng.randrange(900) / 4, rng.random() < 0.5))
            for _ in level[::2]
        ]
        level = [Node((Branch(test, level.pop()),), level.pop()) for test in tests]
    return level[0]


def test_swept_and_stepped_trees_mix_with_more_thresholds_than_a_byte_holds(path):
    rng = random.Random(0)
    trees = tuple(Tree(full_tree(rng, depth, 2)) for depth in [*range(10)] * 3)
    model = Model((Feature("x0", "number"), Feature("x1", "number")), trees, ensemble=Ensemble((0.5,)))
    sweeps = CompiledModel(model).sweeps
    assert (np.diff(sweeps.bounds) > 0).tolist() == [0 < depth < 9 for depth in range(10)] * 3
    assert len(sweeps.cuts) > 4
    values = [None, math.inf, -math.inf] * 20 + [n / 8 for n in range(-2, 1802)]
    assert_exact(model, [{"x0": rng.choice(values), "x1": rng.choice(values)} for _ in range(400)])


def test_random_ensembles_with_enough_trees_to_sweep(path):
    swept = 0
    for seed in range(80):
        small = random_model(seed, ensemble=True, depth=4)
        model = Model(small.features, small.trees * 8, small.classes, small.ensemble)
        swept += CompiledModel(model).sweeps.bounds[-1] > 0
        assert_exact(model, random_rows(model, seed, 30))
    assert swept > 15


LAYOUTS = {
    "rows first": np.ascontiguousarray,
    "columns first": np.asfortranarray,
    "32 bits": lambda table: table.astype(np.float32),
    "strided": lambda table: table.repeat(2, axis=0).repeat(3, axis=1)[::2, 1::3],
    "backwards": lambda table: table[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda table: table.astype(">f8"),
    "pandas": lambda table: pd.DataFrame(table, columns=["x0", "x1", "x2"]).iloc[:, ::-1],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_large_array_in_any_layout(monkeypatch, layout):
    monkeypatch.setattr(scorer, "PACKING_SECONDS", -1.0)
    monkeypatch.setattr(scorer, "START_UP_SECONDS", -1.0)
    rng = random.Random(1)
    model = Model(tuple(Feature(f"x{at}", "number") for at in range(3)), (Tree(full_tree(rng, 9, 3)),))
    rows = [{f"x{at}": rng.choice([None, *[rng.randrange(900) / 4] * 5]) for at in range(3)} for _ in range(201)]
    table = np.array([list(row.values()) for row in rows] * 50, float)
    assert model.predict(LAYOUTS[layout](table)).tolist() == [answer(model, row).prediction for row in rows] * 50


def test_sets_of_many_categories_are_swept(path):
    rng = random.Random(2)
    feature = Feature("code", "code", tuple(range(150)))

    def tree(depth):
        values = feature.values_of(rng.sample(feature.levels, 70), rng.random() < 0.5)
        test = Condition("code", rng.choice([values, ~values]))
        return Node((Branch(test, tree(depth - 1)),), tree(depth - 1)) if depth else Leaf(rng.random())

    model = Model((feature,), tuple(Tree(tree(3)) for _ in range(6)), ensemble=Ensemble((0.0,)))
    assert len(CompiledModel(model).sweeps.flags) == 6
    assert_exact(model, [{"code": code} for code in [*range(-2, 153), None]])
