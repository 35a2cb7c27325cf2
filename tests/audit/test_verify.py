import contextlib
import json
import math
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treec
from tests.random_models import random_model, random_rows
from tests.support import EXAMPLES, need_module, need_program, run_treec
from treec.audit.comparison import Judge, Tally
from treec.audit.probes import probe_rows
from treec.emit.targets.python.spelling import PythonSpeller
from treec.engines.scripts import ScriptEngine
from treec.ir import Ensemble, Leaf, Model, Tree, answer, find_leaf
from treec.ir.spelling import Speller

QUARANTINE = EXAMPLES / "quarantine.tree"
REGIONS = """
input x: number optional
input region: text optional
if x <= 2.45 and region != "north": return "a" with {"a": 0.75, "b": 0.25}
elif x is missing: return "b"
else: return "a"
"""
ENGINES = ["python", "sqlite", "duckdb", "bash", "awk"]


@given(seed=st.integers(0, 10**6))
def test_probes_reach_every_leaf_that_random_rows_reach(seed):
    model = random_model(seed, depth=2)
    probed = {find_leaf(model.root, row) for row in probe_rows(model)}
    assert {leaf for row in random_rows(model, seed, 200) if (leaf := find_leaf(model.root, row)).value} <= probed


def test_probes_hold_each_threshold_its_neighbours_missing_values_and_an_unseen_category():
    rows = probe_rows(treec.parse(REGIONS))
    assert {math.nextafter(2.45, 0), 2.45, math.nextafter(2.45, 9), None} <= {row["x"] for row in rows}
    assert {"north", "NORTH", "other", None} <= {row["region"] for row in rows}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("fault", ["strict comparison", "missing forgotten"])
def test_a_broken_emitter_is_caught(monkeypatch, engine, fault):
    need_module("duckdb"), need_program("bash"), need_program("awk")
    model = treec.parse(REGIONS)
    assert treec.verify(model, targets=[engine])
    spell = Speller.term

    def broken(self, guard):
        values = getattr(guard, "values", None)
        if fault == "strict comparison" and getattr(values, "cuts", ()) == (2.45,):
            guard = type(guard)(guard.feature, type(values).below(2.45))
        elif fault == "missing forgotten" and values is not None and not values.has_present:
            guard = type(guard)(guard.feature, type(values).above(1e6))
        return spell(self, guard)

    monkeypatch.setattr(Speller, "term", broken)
    found = treec.verify(model, targets=[engine])
    assert not found and found.mismatches
    assert "first bad row" in str(found)


def test_code_that_does_not_run_is_a_finding(monkeypatch):
    monkeypatch.setattr(PythonSpeller, "compare", lambda *_: "x <=")
    found = treec.verify(treec.parse(REGIONS), targets=["python"])
    assert not found and "FAILED" in str(found)


def test_an_engine_that_is_not_installed_is_reported_and_proves_nothing():
    model, absent = treec.load(QUARANTINE), ScriptEngine("zsh", "bash", command=["no-such-shell"])
    found = treec.verify(model, engines=[absent, ScriptEngine("python", "python")])
    assert found and "skipped: no-such-shell is not installed" in str(found)
    with pytest.raises(treec.TreecError, match="nothing could be verified"):
        treec.verify(model, engines=[absent])


@pytest.mark.parametrize(("second", "ties", "mismatches"), [(0.5 - 1e-12, 1, 0), (0.4, 0, 1)])
def test_another_label_counts_apart_only_where_an_ensemble_ties(second, ties, mismatches):
    model = Model((), (Tree(Leaf("a", (0.5, second)), output=None),), ("a", "b"), Ensemble((0.0, 0.0)))
    judge, tally, ours = Judge(model), Tally("engine"), answer(model, {})
    judge.record(tally, {}, ours, judge.cells(ours), [{"prediction": "b"}])
    assert (tally.ties, tally.mismatches) == (ties, mismatches)


@pytest.mark.parametrize("name", ["model.py", "model.sql", "model.sh", "model.awk"])
def test_a_deployed_file_passes_until_its_model_changes(tmp_path, name):
    code, changed = tmp_path / name, tmp_path / "changed.tree"
    changed.write_text(QUARANTINE.read_text().replace("37.3", "37.5"))
    assert run_treec("compile", QUARANTINE, "-o", code).returncode == 0
    assert run_treec("verify", QUARANTINE, "--code", code).returncode == 0
    stale = run_treec("verify", changed, "--code", code, "--json")
    assert stale.returncode == 1
    assert "stale" in json.loads(stale.stdout)["stale"] and json.loads(stale.stdout)["mismatches"]


@pytest.mark.parametrize("edit", [">= 37.4 or", "> 37.3 or", ">= 37.3 or temperature == 12.5 or"])
def test_an_edited_file_is_caught(tmp_path, edit):
    model, code = treec.load(QUARANTINE), tmp_path / "model.py"
    code.write_text(treec.compile(model, "python").replace(">= 37.3 or", edit))
    assert treec.verify(model, code=code).mismatches


def test_data_rows_are_tried_too(tmp_path, monkeypatch):
    monkeypatch.setattr("treec.engines.scripts.ROWS_WORTH_A_PROCESS", 10)
    (tmp_path / "rows.csv").write_text("temperature,contact\n38,no\n,yes\n36,no\n")
    model = treec.load(QUARANTINE)
    without, with_data = (treec.verify(model, data, targets=["python"]) for data in (None, tmp_path / "rows.csv"))
    assert with_data and with_data.results[0].rows == without.results[0].rows + 3


def test_the_estimator_is_asked_about_the_users_own_frame():
    np, pd, xgboost = map(need_module, ("numpy", "pandas", "xgboost"))
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 50, (400, 3)), columns=list("abc"), dtype="float32")
    fitted = make_pipeline(StandardScaler(), xgboost.XGBRegressor(n_estimators=5)).fit(frame, frame.sum(axis=1))
    assert treec.verify(treec.convert(fitted, data=frame), frame, against=fitted, targets=["python"])
    assert not treec.verify(treec.convert(fitted), frame, against=fitted, targets=["python"])


def test_data_is_read_with_the_options_that_predict_takes(tmp_path):
    (data := tmp_path / "rows.csv").write_text("38;no\nunknown;yes\n")
    model, options = treec.load(QUARANTINE), {"columns": ["temperature", "contact"], "na": "unknown"}
    assert treec.verify(model, data, to="python", **options)
    assert treec.diff(model, model, data, **options).equal
    done = run_treec(
        "verify", QUARANTINE, "--to", "python", "--data", data, "--columns", "temperature,contact", "--na", "unknown"
    )
    assert done.returncode == 0, done.stderr


def test_the_command_maps_features_to_a_tables_columns(tmp_path):
    need_module("sqlalchemy")
    with contextlib.closing(sqlite3.connect(tmp_path / "ward.db")) as database:
        database.executescript("CREATE TABLE visits (celsius REAL, contact); INSERT INTO visits VALUES (37.3, 0)")
    url = f"sqlite:///{tmp_path / 'ward.db'}"
    done = run_treec("verify", QUARANTINE, "--database", url, "--table", "visits", "--column", "temperature=celsius")
    assert (done.returncode, done.stdout) == (0, "visits  1 row, 0 mismatches\n"), done.stderr
