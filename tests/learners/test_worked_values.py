"""Figures that can be checked by hand."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

import treec
from tests.support import need_reference
from treec.learners.growing.level import class_losses
from treec.learners.pruning.pessimistic import estimate_errors
from treec.learners.splitting.chaid import groupings
from treec.learners.splitting.chi_square import log_tail

REFERENCE = need_reference("reference")
WORKED = json.loads((REFERENCE / "worked_values.json").read_text())


def near(value):
    return pytest.approx(value, abs=1e-6)


def test_impurities():
    for case in WORKED["impurity"]:
        for name in ("entropy", "gini"):
            assert class_losses(np.array([case["counts"]], float), name)[0] / sum(case["counts"]) == near(case[name])


@pytest.mark.parametrize(("node", "where"), [("golf_root", ()), ("golf_sunny", {"outlook": "sunny"})])
def test_golf_nodes(node, where):
    case = WORKED[node]
    working = treec.splits(REFERENCE / "data" / case["data"], "play", where)
    assert (working.counts, working.entropy) == (case["counts"], near(case["entropy"]))
    assert working.features.keys() == case["features"].keys()
    for name, figures in case["features"].items():
        for figure, value in figures.items():
            assert getattr(working.features[name], figure) == (value if figure == "branches" else near(value))


def test_a_row_number_has_the_highest_gain():
    days = pd.read_csv(REFERENCE / "data" / "golf_nominal.csv").assign(day=[f"D{i}" for i in range(14)])
    found = treec.splits(days, "play").features["day"]
    for figure in ("gain", "split_info", "gain_ratio"):
        assert getattr(found, figure) == near(WORKED["golf_row_number"][figure])


def test_a_cut_on_humidity():
    case = WORKED["golf_sunny_humidity"]
    found = treec.splits(REFERENCE / "data" / case["data"], "play", "outlook=sunny", min_leaf=2).features["humidity"]
    assert found.threshold == case["midpoint"]
    for figure in ("c45_threshold", "admissible_cuts", "gain", "mdl_penalty", "corrected_gain"):
        assert getattr(found, figure) == near(case[figure])


def test_pessimistic_errors():
    for case in WORKED["pessimistic_errors"]:
        found = estimate_errors(np.array([case["weight"]]), np.array([case["errors"]]), case["confidence"])
        assert found[0] == near(case["estimated_errors"])


def test_chaid_multipliers():
    for case in WORKED["chaid_multipliers"]:
        found = [groupings(case["categories"], case["groups"], ordered) for ordered in (True, False)]
        assert found == [case["ordered"], case["unordered"]]


@pytest.mark.parametrize("freedom", [1, 2, 3, 8, 51, 900])
def test_chi_square_tail(freedom):
    for statistic in (1e-9, 0.3, 4.0, 60.0, 950.0, 1300.0):
        assert log_tail(statistic, freedom) == pytest.approx(chi2.logsf(statistic, freedom), rel=1e-8, abs=1e-11)
    assert -5e5 - 10 < log_tail(1e6, freedom) < -4.9e5
