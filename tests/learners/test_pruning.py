"""Pruning, with and without the data, and scoring on rows that a tree has not seen."""

import json

import numpy as np
import pandas as pd
import pytest

import treec
from tests.learners.samples import mixed_table, outline, with_target
from tests.support import EXAMPLES, run_treec
from treec import ir
from treec.cli.learn import command as learn_command

CLASSES, AMOUNTS = (with_target(mixed_table(), target) for target in ("three", "amount"))


def leaves(model):
    return ir.count_paths(model.root)


@pytest.mark.parametrize(("table", "target"), [(CLASSES, "three"), (AMOUNTS, "amount")])
def test_pruning_a_stored_tree_is_learning_with_that_complexity(table, target):
    full = treec.learn(table, target, prune="none", min_leaf=7, min_split=20)
    for size in ({"cp": 0.02}, {"ccp_alpha": 0.01}):
        learned = treec.learn(table, target, min_leaf=7, min_split=20, **size)
        assert 2 < leaves(learned) < leaves(full)
        assert outline(treec.prune(full, **size))[1] == pytest.approx(outline(learned)[1])


@pytest.mark.parametrize("options", [{}, {"cp": 0.002}, {"prune": "1se"}])
def test_each_row_of_the_cp_table_is_a_tree(options):
    model = treec.learn(CLASSES, "three", **options)
    rows = [row for row in model.training.cp_table if row.nsplit < leaves(model)]
    assert len(rows) > 2
    for row in rows:
        assert (
            leaves(treec.prune(model, cp=row.cp)) == leaves(treec.prune(model, leaves=row.nsplit + 1)) == row.nsplit + 1
        )


def test_one_standard_error_rule():
    model = treec.learn(AMOUNTS, "amount", prune="1se", cp=0.001)
    table = model.training.cp_table
    best = min(table, key=lambda row: row.xerror)
    chosen = next(row for row in table if row.xerror <= best.xerror + best.xstd)
    assert leaves(model) - 1 == chosen.nsplit < best.nsplit


def test_a_multiway_tree_is_pruned_by_its_leaves():
    model = treec.learn(EXAMPLES / "golf.csv", "play", algorithm="id3")
    assert [leaves(treec.prune(model, leaves=most)) for most in (1, 5, 9)] == [1, 5, 5]
    assert treec.prune(model, leaves=1).root.scores == (5 / 14, 9 / 14)


def test_the_default_finds_nothing_in_noise_and_says_so():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1000, 5))).assign(y=rng.integers(2, size=1000))
    model = treec.learn(table, "y")
    assert leaves(model) == 1
    assert model.training.scores["cv_accuracy"] < 0.55


def test_the_default_is_not_taken_in_by_many_categories():
    rng = np.random.default_rng(0)
    x = rng.random(800)
    table = pd.DataFrame(
        {"noise": rng.integers(150, size=800).astype(str), "x": x, "y": rng.random(800) < 0.3 + 0.4 * x}
    )
    assert treec.learn(table, "y", prune="none", max_depth=1).inputs[0].name == "noise"
    assert [feature.name for feature in treec.learn(table, "y").inputs] == ["x"]


def test_the_default_sees_a_rare_class_that_no_leaf_predicts():
    rng = np.random.default_rng(0)
    x = rng.random(5000)
    table = pd.DataFrame({"x": x, "y": rng.random(5000) < np.where(x > 0.7, 0.2, 0.02)})
    assert leaves(treec.learn(table, "y", cp=0.01)) == 1
    assert treec.learn(table, "y").training.scores["cv_auc"] > 0.7


@pytest.mark.parametrize("algorithm", ["cart", "c45"])
def test_pruning_on_a_validation_table(algorithm):
    other = with_target(mixed_table(300, seed=1), "three")
    full = treec.learn(CLASSES, "three", algorithm=algorithm, prune="none")
    reduced = treec.learn(CLASSES, "three", algorithm=algorithm, validation=other)
    early = treec.learn(CLASSES, "three", algorithm=algorithm, validation=other, prune="pre")
    assert 1 < leaves(early) <= leaves(reduced) < leaves(full)
    accuracy = [treec.evaluate(model, other).accuracy for model in (full, reduced, early)]
    assert accuracy[0] < accuracy[1] >= accuracy[2]
    assert treec.learn(CLASSES, "three", prune="reduced_error").root.stats.weight == 450


def test_cross_validation_scores_each_fold_with_a_model_that_did_not_see_it():
    folds, errors = np.arange(600) % 3, []
    for fold in range(3):
        model = treec.learn(AMOUNTS[folds != fold], "amount", algorithm="ctree")
        errors += list(model.predict(AMOUNTS[folds == fold]) - AMOUNTS["amount"][folds == fold])
    scores = treec.learn(AMOUNTS, "amount", algorithm="ctree", folds=folds).training.scores
    assert scores["cv_rmse"] == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def test_holdout():
    model = treec.learn(CLASSES, "three", holdout=0.25, prune="none")
    assert model.training.rows == 450
    assert 0.45 < model.training.scores["holdout_accuracy"] < 0.8 < treec.evaluate(model, CLASSES).accuracy


def test_search_avoids_both_extremes():
    model = treec.learn(AMOUNTS, "amount", max_depth=[1, 4, None], min_leaf=[1, 200], prune="none", folds=3)
    assert (model.training.options["max_depth"], model.training.options["min_leaf"]) == (4, 1)


def test_forest_is_the_same_on_any_number_of_threads():
    forests = [treec.learn(CLASSES[:200], "three", algorithm="forest", trees=70, threads=threads) for threads in (1, 3)]
    assert outline(forests[0]) == outline(forests[1])
    assert outline(forests[0]) != outline(treec.learn(CLASSES[:200], "three", algorithm="forest", trees=70, seed=1))


def test_out_of_bag_score_is_near_the_score_on_new_rows():
    forest = ir.validate(treec.learn(AMOUNTS, "amount", algorithm="forest", trees=40))
    new = with_target(mixed_table(2000, seed=1), "amount")
    assert forest.training.scores["oob_rmse"] == pytest.approx(treec.evaluate(forest, new).rmse, rel=0.1)
    assert treec.evaluate(forest, new).rmse < treec.evaluate(treec.learn(AMOUNTS, "amount"), new).rmse


@pytest.fixture
def learn_forest_under_a_megabyte(monkeypatch, tmp_path):
    monkeypatch.setattr("treec.learners.fitting.file_size.MAX_FILE_BYTES", 1_000_000)

    def learn(table, target, *options):
        table.to_csv(tmp_path / "rows.csv", index=False)
        arguments = [tmp_path / "rows.csv", "--target", target, "--algorithm", "forest", "-o", tmp_path / "m.json"]
        learn_command([*map(str, arguments), *options], standalone_mode=False)
        return treec.load(tmp_path / "m.json")

    return learn


@pytest.mark.parametrize(("table", "target"), [(AMOUNTS, "amount"), (CLASSES, "three")], ids=["numbers", "classes"])
def test_a_forest_is_sized_to_fit_its_file(learn_forest_under_a_megabyte, tmp_path, caplog, table, target):
    min_leaf = learn_forest_under_a_megabyte(table, target).training.options["min_leaf"]
    assert f"using min_leaf={min_leaf}, as 100 full trees" in caplog.text
    assert 300_000 < (tmp_path / "m.json").stat().st_size < 1_000_000
    assert learn_forest_under_a_megabyte(table, target, "--trees", "3").training.options["min_leaf"] == 1
    assert treec.learn(table, target, algorithm="forest").training.options["min_leaf"] == 1


def test_a_forest_too_large_for_a_file_at_the_given_size_is_not_written(learn_forest_under_a_megabyte, tmp_path):
    with pytest.raises(treec.UnsupportedError, match="holds at most 6,666 of them; raise min_leaf"):
        learn_forest_under_a_megabyte(AMOUNTS, "amount", "--min-leaf", "1")
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]


def test_what_cannot_be_pruned():
    with pytest.raises(treec.UnsupportedError, match="no training statistics"):
        treec.prune(treec.load(EXAMPLES / "quarantine.tree"), cp=0.1)
    with pytest.raises(treec.UnsupportedError, match="ensemble"):
        treec.prune(treec.learn(CLASSES, "three", algorithm="forest", trees=2), leaves=2)
    with pytest.raises(treec.OptionError, match="give one of"):
        treec.prune(treec.learn(CLASSES, "three"), cp=0.1, leaves=2)


def test_commands(tmp_path):
    arguments = EXAMPLES / "breast_cancer.csv", "--target", "class", "--class-weight", "2=1,4=2", "--cp-table"
    learned = run_treec("learn", *arguments, "-o", "m.json", cwd=tmp_path)
    assert all(part in learned.stderr for part in ("from 699 rows", "'id' is left out", "cross-validated accuracy"))
    assert learned.stdout.split()[:6] == ["CP", "nsplit", "rel", "error", "xerror", "xstd"]
    assert json.loads(run_treec("prune", "m.json", "--json", cwd=tmp_path).stdout)[0]["rel_error"] == 1
    assert run_treec("prune", "m.json", "--leaves", 2, "-o", "small.json", cwd=tmp_path).returncode == 0
    assert leaves(treec.load(tmp_path / "small.json")) == 2
    failed = run_treec("learn", *arguments, "--min-leaf", "0", "-o", "small.json", cwd=tmp_path)
    assert (failed.returncode, leaves(treec.load(tmp_path / "small.json"))) == (2, 2)
    assert "min_leaf must be" in failed.stderr
