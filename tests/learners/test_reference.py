"""The trees that Weka, rpart, party, R's CHAID and scikit-learn fitted."""

import json

import numpy as np
import pandas as pd
import pytest

import treec
from tests.support import need_reference
from treec import ir

REFERENCE = need_reference("reference")
CASES = sorted(path.stem for path in (REFERENCE / "cases").glob("*.json"))


def read(name):
    return pd.read_csv(REFERENCE / "data" / name, keep_default_na=False, na_values=[""])


def load(name):
    return json.loads((REFERENCE / "cases" / f"{name}.json").read_text())


def fit(case, **more):
    frame = read(case["train"])[[*case["features"], case["target"]]]
    declared = {"categorical": case["categorical"], "ordered": case["ordered"], "task": case["task"]}
    return treec.learn(frame, case["target"], algorithm=case["algorithm"], **declared, **case["options"] | more)


def stats_in(tree):
    stack, found = [tree], []
    while stack:
        found.append(node := stack.pop())
        stack += [branch["node"] for branch in node.get("branches", ())]
    return found


def test_every_case_is_there():
    assert len(CASES) == 38


@pytest.mark.parametrize("name", CASES)
def test_same_tree_and_predictions(name):
    case = load(name)
    model = fit(case)
    assert ir.count_paths(model.root) == case["leaves"]
    weights = sorted(node.stats.weight for node in ir.bottom_up(model.root))
    assert weights == pytest.approx(sorted(node["weight"] for node in stats_in(case["tree"])))
    for part in ("train", "test"):
        if case[part] is None:
            continue
        frame, expected = read(case[part]), np.array(case[f"{part}_predictions"])
        # J48 blends the branches for a missing value, and treec takes the heaviest.
        compared = frame[case["features"]].notna().all(axis=1).to_numpy() | (case["algorithm"] != "c45")
        predicted = np.asarray(model.predict(frame))[compared].tolist()
        assert predicted == (expected[compared].tolist() if model.classes else pytest.approx(expected, abs=1e-6))


@pytest.mark.parametrize("name", [name for name in CASES if "rpart" in name])
def test_cp_table(name):
    case = load(name)
    table = fit(case, folds=case["extras"].get("folds")).training.cp_table
    expected = case["extras"]["cp_table"]
    assert len(table) == len(expected)
    for row, wanted in zip(table, expected, strict=True):
        found = (row.cp, row.nsplit, row.rel_error, row.xerror, row.xstd)
        assert found == pytest.approx(tuple(map(wanted.get, ("cp", "splits", "rel_error", "xerror", "xstd"))))


@pytest.mark.parametrize("name", [name for name in CASES if "sklearn" in name])
def test_importances(name):
    case = load(name)
    found = fit(case).importances
    assert {name: found.get(name, 0) for name in case["features"]} == pytest.approx(case["extras"]["importances"])


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith(("ctree", "chaid"))])
def test_p_values(name):
    case = load(name)
    found = sorted(node.stats.p_value for node in ir.bottom_up(fit(case).root) if isinstance(node, ir.Node))
    expected = sorted(node["p_value"] for node in stats_in(case["tree"]) if "p_value" in node)
    assert found == pytest.approx(expected, rel=1e-6, abs=1e-13 if "ctree" in name else 0)


@pytest.mark.parametrize("name", [name for name in CASES if "rpart" in name and "surrogates" in name])
def test_surrogates_route_as_rpart_does(name):
    """Hide one, two and more features of each row, and follow the stored tree's surrogates by hand."""
    case = load(name)
    frame = read(case["train"])
    hidden = frame[case["features"]].mask(np.random.default_rng(0).random((len(frame), len(case["features"]))) < 0.5)

    def branch_of(node, row):
        own = {"threshold": node.get("threshold"), "categories": [b.get("categories") for b in node["branches"]]}
        for test in [{"feature": node["feature"], "below_branch": 0, **own}, *node["surrogates"]]:
            if pd.notna(value := row[test["feature"]]):
                if test.get("threshold") is not None:
                    return test["below_branch"] ^ (value >= test["threshold"])
                return int(value in test["categories"][1])
        return node["missing_branch"]

    expected = []
    for _, row in hidden.iterrows():
        node = case["tree"]
        while "branches" in node:
            node = node["branches"][branch_of(node, row)]["node"]
        expected.append(node["prediction"])
    model = fit(case)
    assert list(model.predict(hidden)) == (expected if model.classes else pytest.approx(expected))
