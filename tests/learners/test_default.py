"""The default tree: its score, and what it does differently on a large table."""

import numpy as np
import pandas as pd
import pytest

import treec
from tests.learners.samples import mixed_table, outline, with_target
from treec import ir
from treec.learners import options
from treec.learners.growing import grower, rows


@pytest.mark.parametrize("algorithm", ["cart", "ctree"])
def test_a_tree_that_knows_nothing_has_an_auc_of_a_half(algorithm):
    table = pd.DataFrame({"x": 1.0, "y": np.random.default_rng(0).random(200) < 0.2})
    assert treec.learn(table, "y", algorithm=algorithm, folds=10).training.scores["cv_auc"] == 0.5


def test_the_auc_is_the_mean_of_the_folds():
    table, folds = with_target(mixed_table(), "two"), np.arange(600) % 3
    areas = [
        treec.evaluate(treec.learn(table[folds != fold], "two", algorithm="c45"), table[folds == fold]).auc
        for fold in range(3)
    ]
    scores = treec.learn(table, "two", algorithm="c45", folds=folds).training.scores
    assert scores["cv_auc"] == pytest.approx(np.mean(areas))


@pytest.mark.parametrize(("enough", "folds"), [(600, 10), (300, 5), (10, 2)])
def test_a_large_table_has_fewer_folds(monkeypatch, enough, folds):
    monkeypatch.setattr(options, "ROWS_FOR_TEN_FOLDS", enough)
    table = with_target(mixed_table(), "two")
    training = treec.learn(table, "two").training
    assert training.options["folds"] == folds
    assert training.cp_table == treec.learn(table, "two", folds=folds).training.cp_table
    assert treec.learn(table, "two", folds=7).training.options["folds"] == 7


@pytest.mark.parametrize("bits", [grower.PATIENCE, grower.PATIENCE + 1])
def test_a_branch_outlasts_a_few_splits_that_gain_nothing(bits):
    """In a parity, only the last split gains."""
    table = pd.DataFrame({f"b{bit}": np.arange(320) >> bit & 1 for bit in range(bits)})
    model = treec.learn(table, table.sum(axis=1) % 2, folds=np.arange(320) // 160)
    assert ir.count_paths(model.root) == (2**bits if bits == grower.PATIENCE else 1)


@pytest.mark.parametrize("given", [{}, {"algorithm": "c45"}, {"algorithm": "ctree"}, {"missing": "surrogates"}])
def test_growing_from_a_copy_of_the_rows_changes_nothing(monkeypatch, given):
    table = with_target(mixed_table(), "three")
    expected = treec.learn(table, "three", **given)
    monkeypatch.setattr(rows, "MANY_ROWS", 0)
    monkeypatch.setattr(rows, "SCATTERED", 200)
    found = treec.learn(table, "three", **given)
    assert (outline(found), found.training) == (outline(expected), expected.training)
