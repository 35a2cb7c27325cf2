"""A folder of Parquet files is the table that one file of its rows is, to `learn` and to `predict` alike."""

import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import treec
from tests.learners.samples import outline
from tests.support import need_module
from treec.ir import Feature
from treec.tables.api import read_rows, read_table

duckdb = need_module("duckdb")

TABLE = pd.DataFrame({"x": [0, 1] * 20, "y": ["p", "q"] * 20})


def assert_like_one_file(folder, whole, **options):
    found, expected = (treec.learn(data, "y", prune="none", **options) for data in (folder, whole))
    assert (found.features, found.training.rows) == (expected.features, expected.training.rows)
    assert outline(found) == outline(expected)
    rows = [sorted(map(repr, read_rows(data, expected.features))) for data in (folder, whole)]
    assert rows[0] == rows[1]


@pytest.mark.parametrize(
    "values",
    [
        ["007", "012"],
        ["7", "12"],
        ["3.1", "3.10"],
        ["a/b=c %41", "it's 绿*"],
        ["NULL", None],
        [7, -12],
        [2**63 + 1, 1],
        [1.0, 2.5],
        [1.5, None],
        [True, False],
    ],
)
def test_a_partition_column_is_a_column(tmp_path, values):
    table = pd.DataFrame({"_the key": values * 20, "same": 1, "x": TABLE["x"], "y": TABLE["y"]})
    table.to_parquet(tmp_path / "one.parquet")
    table.to_parquet(tmp_path / "folder", partition_cols=["_the key", "same"])
    assert_like_one_file(tmp_path / "folder", tmp_path / "one.parquet")


def test_a_pandas_category_stays_one_as_a_partition(tmp_path):
    table = TABLE.assign(x=pd.Categorical(["1", "2"] * 20))
    table.to_parquet(tmp_path, partition_cols=["x"])
    assert_like_one_file(tmp_path, table)


@pytest.mark.parametrize("values", [["007", "7"], ["3.1", "3.10"], ["0x10", "16"], [7, None], [False, True]])
@pytest.mark.parametrize("writer", ["arrow", "polars"])
def test_partitions_with_no_record_of_their_type(tmp_path, values, writer):
    table = pa.table({"same": [1] * 40, "y": TABLE["y"].tolist(), "key": values * 20})
    if writer == "arrow":
        pq.write_to_dataset(table, tmp_path, ["key"])
    else:
        need_module("polars").from_arrow(table).write_parquet(tmp_path, partition_by="key")
    assert_like_one_file(tmp_path, table)


def test_the_target_can_be_the_partition_but_the_folder_s_own_path_is_none(tmp_path):
    TABLE.to_parquet(folder := tmp_path / "year=2024", partition_cols=["y"])
    assert_like_one_file(folder, TABLE)
    assert treec.evaluate(treec.learn(folder, "y"), folder).accuracy == 1


def test_the_index_that_pandas_stores_is_no_feature(tmp_path):
    TABLE.set_axis(np.arange(40) ** 2).to_parquet(file := tmp_path / "a.parquet")
    for data in (tmp_path, file, duckdb.read_parquet(str(file)), pq.read_table(file)):
        assert [feature.name for feature in treec.learn(data, "y").features] == ["x"]


def test_every_file_is_read_unless_it_is_hidden(tmp_path):
    read, hidden = (
        ["a.parquet", "b.parq", "000000_0", "more/c.PARQUET", "[a].parquet"],
        ["_tmp/d.parquet", ".e.parquet"],
    )
    for name in read + hidden:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        TABLE.to_parquet(tmp_path / name)
    (tmp_path / "_SUCCESS").touch()
    assert_like_one_file(tmp_path, pd.concat([TABLE] * len(read)))
    (tmp_path / "late.csv").write_text("x,y\n1,p\n")
    for use in (read_table, lambda folder: treec.learn(folder, "y")):
        with pytest.raises(treec.DataError, match=r"late\.csv: this is not a whole Parquet file"):
            use(tmp_path)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([1]), pa.array([1.5])),
        (pa.array([2**24 + 1]), pa.array([2**24], pa.float32())),
        (pa.array([2**60 + 1]), pa.array([0.5])),
        (pa.array([-1]), pa.array([2**63], pa.uint64())),
        (pa.array([Decimal("37.3")]), pa.array([0.5], pa.float32())),
        (pa.array(["a"]).dictionary_encode(), pa.array(["b"], pa.large_string())),
        (pa.array(["a"], pa.string_view()), pa.array(["b"])),
        (pa.array([None]), pa.array(["b"])),
        (None, pa.array([True])),
    ],
)
def test_a_column_s_type_can_change_from_file_to_file(tmp_path, first, second):
    for name, cells in (("p", first), ("q", second)):
        pq.write_table(pa.table({"y": [name]} | ({"file_index": cells} if cells else {})), tmp_path / name)
    values = [cells[0].as_py() if cells else None for cells in (first, second)]
    assert_like_one_file(tmp_path, pd.DataFrame({"file_index": pd.Series(values, dtype=object), "y": ["p", "q"]}))


def test_types_that_do_not_go_together_stop_where_they_are_read(tmp_path):
    TABLE.assign(note=1).to_parquet(tmp_path / "1.parquet")
    TABLE.assign(note="a").to_parquet(tmp_path / "2.parquet")
    for use in (lambda: treec.learn(tmp_path, "y"), lambda: read_rows(tmp_path, [Feature("note", "category")])):
        with pytest.raises(treec.DataError, match=r"'note' is int64 in .*1\.parquet and string in .*2\.parquet"):
            use()
    assert_like_one_file(tmp_path, pd.concat([TABLE.assign(note=1)] * 2), ignore=["note"])


def test_columns_of_other_types_and_odd_names(tmp_path):
    others = {"on": pd.date_range("2024-01-01", periods=40).date, "tags": [[1]] * 40, "a.b": [{"c": 1}] * 40}
    ids = pa.array([uuid.UUID(int=row).bytes for row in range(40)], pa.uuid())
    pq.write_table(pa.table({"it's.x": TABLE["x"], "y": TABLE["y"], "key": ids, **others}), tmp_path / "a")
    assert_like_one_file(tmp_path, tmp_path / "a", ignore=["tags", "a.b"])


def test_duckdb_is_not_left_to_confuse_two_names(tmp_path):
    TABLE.assign(X=5).to_parquet(tmp_path / "1.parquet")
    with pytest.raises(treec.DataError, match="'x' differs from another column only by letter case"):
        treec.learn(tmp_path, "y")
