"""Learning in DuckDB and Spark gives the tree that learning in memory does."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from msgspec import structs

import treec
from tests.learners.samples import mixed_table, outline, with_target
from tests.support import need_module, need_program, run_treec
from treec import ir
from treec.engines.sessions import local_spark
from treec.learners.remote import levels

duckdb = need_module("duckdb")

TABLE = mixed_table()
LEVELS = ["Red", "a\\b {x}", "blue ", "it's", "red", "绿"]
CASES = [
    ("two", {}),
    ("amount", {"folds": 3}),
    ("three", {"prune": "none", "max_depth": 5, "criterion": "entropy", "categorical": ['st"ep']}),
    ("three", {"max_depth": 3, "class_weight": "balanced", "weights": "w", "folds": "fold", "missing": "majority"}),
    ("amount", {"cp": 0.02, "folds": 4, "seed": 3, "ordered": {"colour": LEVELS}, "weights": "w"}),
    ("two", {"prune": "none", "category_splits": "one_vs_rest"}),
    ("amount", {"ccp_alpha": 0.02}),
]


def table_for(target, options):
    table = with_target(TABLE, target)
    table = table.assign(**{target: table[target].mask(np.arange(len(table)) % 50 == 7)})
    extra = {"w": np.arange(len(table)) % 4 / 2, "fold": np.arange(len(table)) % 3}
    return table.assign(
        **{name: extra[name] for name in extra if name in (options.get("weights"), options.get("folds"))}
    )


def assert_same(found, expected):
    assert (found.features, found.classes) == (expected.features, expected.classes)
    assert outline(found)[0] == outline(expected)[0]
    assert outline(found)[1] == pytest.approx(outline(expected)[1])
    assert len(found.training.cp_table) == len(expected.training.cp_table)
    for row, wanted in zip(found.training.cp_table, expected.training.cp_table, strict=True):
        assert structs.astuple(row) == pytest.approx(structs.astuple(wanted))
    if "weights" not in expected.training.options:
        scores = {name: score for name, score in expected.training.scores.items() if name != "cv_mae"}
        assert found.training.scores == pytest.approx(scores)


@pytest.mark.parametrize(("target", "options"), CASES)
def test_duckdb(target, options):
    table, connection = table_for(target, options), duckdb.connect()
    found = treec.learn(connection.from_arrow(pa.table(table)), target, **options)
    assert ir.count_paths(found.root) > 3
    assert_same(found, treec.learn(table, target, **options))
    assert connection.sql("SHOW ALL TABLES").fetchall() == []


def test_a_wide_level_is_counted_in_several_passes(monkeypatch):
    monkeypatch.setattr(levels, "GROUPS_AT_ONCE", 2000)
    table = table_for("two", {})
    assert_same(treec.learn(duckdb.from_df(table), "two", max_depth=3), treec.learn(table, "two", max_depth=3))


def test_a_large_table_with_a_row_counter(monkeypatch):
    monkeypatch.setattr("treec.learners.options.ROWS_FOR_TEN_FOLDS", 200)
    table = table_for("two", {}).assign(n=np.arange(600))
    found = treec.learn(duckdb.from_df(table), "two", max_depth=3)
    assert found.training.options["folds"] == 3
    assert_same(found, treec.learn(table, "two", max_depth=3))


def test_a_column_with_many_values_is_cut_at_quantiles(caplog):
    x = np.random.default_rng(0).normal(size=3000)
    table = pd.DataFrame({"row_id": np.arange(3000), "x": np.append(x[2:], [np.nan, np.inf])})
    table["y"] = table["x"] > 0.5
    model = treec.learn(duckdb.from_df(table), "y", max_distinct=50, max_depth=2, prune="none")
    assert "'x' has more than 50 values, so it is cut at 50 quantiles" in caplog.text
    assert "'row_id' is left out" in caplog.text
    assert (model.predict(table) == table["y"]).mean() > 0.98
    reached = [ir.find_leaf(model.root, {"x": None if x != x else x}) for x in table["x"]]
    assert all(leaf.stats.weight == reached.count(leaf) for leaf in set(reached))


def test_the_command_takes_a_parquet_folder(tmp_path):
    table = table_for("three", {})
    (tmp_path / "parts").mkdir()
    for part, rows in enumerate((table[:253], table[:0], table[253:])):
        rows.to_parquet(tmp_path / "parts" / f"{part}.parquet", index=False)
    done = run_treec("learn", "parts", "--target", "three", "--max-depth", 3, "-o", "m.json", cwd=tmp_path)
    assert "dropped 12 rows with no 'three'" in done.stderr
    assert_same(treec.load(tmp_path / "m.json"), treec.learn(table, "three", max_depth=3))
    (tmp_path / "parts" / "3.parquet").write_bytes(b"not Parquet")
    with pytest.raises(treec.DataError, match=r"3\.parquet"):
        treec.learn(tmp_path / "parts", "three")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "c45"}, "algorithm='c45' needs the rows in memory"),
        ({"missing": "surrogates"}, "surrogates"),
        ({"ignore": "color"}, "no column 'color'; did you mean 'colour'"),
        ({"weights": "x"}, "weights must be numbers from 0 up"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(treec.TreecError, match=message):
        treec.learn(duckdb.from_df(table_for("two", {})), "two", **options)


def test_spark():
    need_program("java")
    need_module("pyspark")
    spark = local_spark().newSession()
    spark.conf.set("spark.sql.shuffle.partitions", "2")
    for target, options in [
        ("three", {"max_depth": 2, "folds": 2}),
        ("amount", {"max_depth": 2, "folds": 3}),
    ]:
        table = table_for(target, options)
        rows = pa.table(table)
        frame = spark.createDataFrame(rows[:247]).union(spark.createDataFrame(rows[247:]))
        assert_same(treec.learn(frame, target, **options), treec.learn(table, target, **options))
    binned = treec.learn(frame, "amount", max_depth=1, prune="none", max_distinct=20, features=["x"])
    assert abs(binned.root.branches[0].guard.values.cuts[0]) < 0.6
