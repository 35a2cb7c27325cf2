"""Categories and classes that look like numbers stay apart, from every kind of table."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import treec
from tests.support import need_module

BIG = 900000000000207008
CODES = [BIG, BIG + 1, 95, None] * 10
TEXTS = (str(BIG), str(BIG + 1), "95")
Y = ["a", "b", "c", "d"] * 10


def saved(folder, cells):
    (path := folder / "data.csv").write_text("k,y\n" + "".join(f"{k},{y}\n" for k, y in zip(cells, Y, strict=True)))
    return path


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["3.1", "3.10", "3.2", "3.1"], ("3.1", "3.10", "3.2")),
        (["3.10", "3.11", "3.12", "3.12"], ("3.10", "3.11", "3.12")),
        (["3.1", "3.10", "12", "12.0"], ("12", "3.1", "3.10")),
        (["0.1", "0.10000000000000000001", "1", "1"], ("0.1", "0.10000000000000000001", "1")),
        (["1e3", "1000", "1", "1"], ("1", "1000", "1e3")),
        (["12", "12.0", "3.00", "NA"], (3, 12)),
    ],
)
def test_spellings_in_a_file(tmp_path, cells, names):
    path = saved(tmp_path, cells * 10)
    assert treec.learn(path, "y", categorical="k").features[0].levels == names
    for options in ({"categorical": "k"}, {"task": "classification"}, {"algorithm": "c45"}):
        model = treec.learn(path, "k", **options)
        assert model.classes == names
        assert treec.evaluate(model, path).accuracy == 1


def test_amounts_and_plain_labels_stay_numbers(tmp_path):
    assert treec.learn(saved(tmp_path, ["3.10", "3.25", "3.1", "?"] * 10), "k").classes == ()
    assert treec.learn(saved(tmp_path, ["+1", "-1", "0.5", "?"] * 10), "k", algorithm="c45").classes == (-1, 0.5, 1)
    assert treec.learn(saved(tmp_path, ["3.10", "3.1", "3", "?"] * 10), "k", algorithm="c45").classes == (
        "3",
        "3.1",
        "3.10",
    )


@pytest.fixture(
    params=["csv", "parquet", "folder", "duckdb", "pandas", "objects", "decimal", "arrow", "polars", "dict"]
)
def table_of(request, tmp_path):
    def made(codes):
        columns = {"k": codes, "y": Y}
        pq.write_table(arrow := pa.table(columns), tmp_path / "data.parquet")
        if request.param in ("folder", "duckdb"):
            need_module("duckdb")
        return {
            "csv": lambda: saved(tmp_path, ["" if code is None else code for code in codes]),
            "parquet": lambda: tmp_path / "data.parquet",
            "folder": lambda: tmp_path,
            "duckdb": lambda: need_module("duckdb").from_arrow(arrow),
            "pandas": lambda: pd.DataFrame({"k": pd.array(codes, "Int64"), "y": Y}),
            "objects": lambda: pd.DataFrame(columns, dtype=object),
            "decimal": lambda: pa.table({"k": [code and Decimal(code) for code in codes], "y": Y}),
            "arrow": lambda: arrow,
            "polars": lambda: need_module("polars").from_arrow(arrow),
            "dict": lambda: columns,
        }[request.param]()

    return made


def test_large_codes_are_text(table_of):
    table = table_of(CODES)
    model = treec.learn(table, "y", categorical="k", prune="none")
    assert (model.features[0].kind, model.features[0].levels) == ("category", TEXTS)
    assert model.predict(table).tolist() == Y
    assert treec.learn(table, "y", ordered={"k": [95, BIG, BIG + 1]}).features[0].levels == ("95", *TEXTS[:2])
    assert treec.learn(table, "y").features[0].kind == "number"


@pytest.mark.parametrize("options", [{}, {"task": "classification"}, {"categorical": "k"}])
def test_large_labels_are_text(table_of, options):
    table = table_of(CODES)
    model = treec.learn(table, "k", **options)
    assert model.classes == TEXTS
    assert treec.evaluate(model, table).accuracy == 1


def test_large_amounts_are_numbers(table_of):
    assert treec.learn(table_of([BIG + row * 10**6 for row in range(40)]), "k").classes == ()
    assert treec.learn(table_of(CODES), "k", task="regression").classes == ()


def test_the_largest_code_is_a_code(table_of):
    model = treec.learn(table_of([2**53 - 1, 1 - 2**53, 1, None] * 10), "y", categorical="k")
    assert model.features[0].levels == (1 - 2**53, 1, 2**53 - 1)


def test_large_numbers_given_in_other_ways():
    frame = pd.DataFrame({"k": [-1 if code is None else code for code in CODES], "y": Y})
    assert treec.learn(frame.astype({"k": "category"}), "y").features[0].levels == ("-1", *TEXTS)
    assert treec.learn(frame, "y", categorical="k", na="-1").features[0].levels == TEXTS
    assert treec.learn(frame[["y"]], CODES).classes == TEXTS
    assert treec.learn(frame, "k", validation=frame).classes == ("-1", *TEXTS)


def test_an_estimator_keeps_large_labels_in_their_order():
    need_module("sklearn")
    x, y = np.arange(30).reshape(-1, 1) % 3, np.array(CODES[:3] * 10)
    fitted = treec.TreeClassifier().fit(x, y)
    assert fitted.predict(x).tolist() == fitted.classes_[fitted.predict_proba(x).argmax(axis=1)].tolist() == y.tolist()
