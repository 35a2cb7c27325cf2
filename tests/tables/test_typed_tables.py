"""Parquet, xlsx and the tables that programs hold."""

import re
from datetime import datetime
from decimal import Decimal
from io import StringIO
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import treec
from tests.support import run_treec
from treec import DataError
from treec.ir import Feature
from treec.tables.api import ReadOptions, read_rows, read_table

DATA = {"x": [0.1, None, 3.0], "city": ["NA", "b ", None]}
FEATURES = [Feature("x", "number"), Feature("city", "category")]
BLANK = {"x": None, "city": None}
ROWS = [{"x": 0.1, "city": "NA"}, {"x": None, "city": "b "}, {"x": 3.0, "city": None}]


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table, lambda _: ROWS, lambda _: iter(ROWS)])
def test_tables_in_memory(make):
    assert read_rows(make(DATA), FEATURES) == ROWS
    assert read_rows(read_table(make(DATA)).frame, FEATURES) == ROWS


def test_pandas_passes_through_without_a_copy():
    frame = pd.DataFrame({0: [1.0, 2.0], "id": [1, 2]})
    table = read_table(frame, ignore=["id"])
    assert list(table.frame) == ["0"]
    assert np.shares_memory(table.frame["0"].to_numpy(), frame[0].to_numpy())
    assert list(frame) == [0, "id"]


def test_a_parquet_file_and_folder(tmp_path):
    pd.DataFrame(DATA, index=[7, 3, 5]).to_parquet(tmp_path / "part.parquet")
    for path in (tmp_path / "part.parquet", tmp_path):
        assert read_rows(path, FEATURES) == ROWS
        assert list(read_table(path).frame) == ["x", "city"]


def test_na_applies_to_typed_columns(tmp_path):
    pq.write_table(pa.table(DATA), path := tmp_path / "data.parquet")
    options = ReadOptions(na=("NA", "3"))
    assert read_rows(path, FEATURES, options) == read_rows(read_table(path, options).frame, FEATURES)
    assert [list(row.values()) for row in read_rows(path, FEATURES, options)] == [
        [0.1, None],
        [None, "b "],
        [None, None],
    ]


def test_decimals_are_correctly_rounded():
    decimals = [Decimal(n) / 1000 for n in range(37_000, 37_400)]
    assert [row["x"] for row in read_rows(pa.table({"x": decimals}), FEATURES[:1])] == list(map(float, decimals))


def test_equal_values_of_different_types_are_different_categories():
    rows = read_rows({"city": [1, True, 1.0, "1", np.True_, pd.NA, np.float32(2)] * 10}, FEATURES[1:])
    assert [row["city"] for row in rows] == ["1", "true", "1", "1", "true", None, "2"] * 10


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"x": [1, "abc"], "city": ["a", "b"]}, "row 2: 'x' must be a number, not 'abc'"),
        (pd.DataFrame({"x": pd.to_datetime(["2024-01-31"] * 99), "city": "a"}), "row 1: 'x' must be a number"),
        ({"x": [1], "city": []}, "differ in length"),
        ({"x": 1, "cty": "a"}, "no column 'city'; did you mean 'cty'"),
        (np.zeros((2, 3)), "3 columns, but needs 2: x, city"),
        (np.zeros(2), "a row for each record"),
        (None, "not NoneType"),
        (StringIO("x,city"), "not an open file"),
        ("absent.csv", "absent.csv: there is no such file"),
    ],
)
def test_bad_tables(data, message):
    with pytest.raises(DataError, match=message):
        read_rows(data, FEATURES)


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [
        ["Report"],
        [],
        ["x", "city", "on"],
        [0.1, "007", datetime(2024, 1, 31)],
        [],
        ["n/a", 12],
        [1e-7, "NA"],
    ]:
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    expected = [{"x": 0.1, "city": "007"}, BLANK, {"x": None, "city": "12"}, {"x": 1e-7, "city": "NA"}]
    assert read_rows(path, FEATURES) == read_rows(path, FEATURES, ReadOptions(sheet="2")) == expected
    table = read_table(path)
    assert (table.frame["on"][0], table.place(2)) == ("2024-01-31", f"{path}, row 7")
    with pytest.raises(DataError, match="no sheet 'dta'; did you mean 'Data'"):
        read_table(path, ReadOptions(sheet="dta"))
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(DataError, match="damaged"):
        read_table(path)


@pytest.mark.parametrize("placeholder", [b"<v></v>", b"<v>0</v>"])
def test_a_formula_with_no_saved_value_stops_where_it_is_needed(tmp_path, placeholder):
    book = openpyxl.Workbook()
    for row in [["x", "city", "twice"], [0, "a", "=A2*2"], [], [None, "b", "=A4*2"]]:
        book.active.append(row)
    book.active["A4"].number_format = "0.00"
    book.save(written := tmp_path / "written.xlsx")

    def with_values(saved, settings=b'fullCalcOnLoad="1"'):
        with ZipFile(written) as old, ZipFile(path := tmp_path / "book.xlsx", "w") as new:
            for name in old.namelist():
                content = re.sub(rb"</f><v ?(/>|></v>)", b"</f>" + saved, old.read(name))
                new.writestr(name, content.replace(b'fullCalcOnLoad="1"', settings))
        return path

    path, twice = with_values(placeholder), [Feature("twice", "number")]
    assert read_rows(path, FEATURES) == [{"x": 0, "city": "a"}, BLANK, {"x": None, "city": "b"}]
    assert list(read_table(path, ignore=["Twice"]).frame) == ["x", "city"]
    for read in (lambda: read_table(path), lambda: read_rows(path, twice)):
        with pytest.raises(DataError, match="row 2: the formula in C2 has no saved value"):
            read()
    assert read_rows(with_values(b"<v>0</v>", settings=b""), twice) == [{"twice": 0}, {"twice": None}, {"twice": 0}]


@pytest.mark.parametrize("dtype", [pl.Int128, pl.Object, pl.Decimal(10, 2), pl.UInt8])
def test_polars_types_and_lazy_frames(dtype):
    frame = pl.DataFrame({"x": pl.Series([3, None], dtype=dtype), "city": ["a", None]})
    for data in (frame, frame.lazy()):
        assert read_rows(data, FEATURES) == [{"x": 3, "city": "a"}, {"x": None, "city": None}]


def test_an_underscore_finds_a_space_as_a_last_resort():
    feature = [Feature("my_age", "number")]
    assert read_rows({"my age": 1}, feature) == read_rows({"my age": 2, "MY_AGE": 1}, feature) == [{"my_age": 1}]


def test_a_worksheet_with_decimal_commas_in_text(tmp_path):
    book = openpyxl.Workbook()
    for cell in ["x", "20,97", "1.234,5", "1.234", 1.234, 7]:
        book.active.append([cell])
    book.save(path := tmp_path / "book.xlsx")
    assert [row["x"] for row in read_rows(path, FEATURES[:1])] == [20.97, 1234.5, 1234, 1.234, 7]


def test_the_bins_of_pandas_cut_are_categories():
    frame = pd.DataFrame({"bin": pd.cut(np.arange(80), 2), "y": ["low"] * 40 + ["high"] * 40})
    model = treec.learn(frame, "y", algorithm="id3")
    assert list(model.predict(frame)) == list(frame["y"])
    assert model.predict({"bin": "(39.5, 79.0]"})[0] == "high"


@pytest.mark.parametrize("rows", [1, 99])
@pytest.mark.parametrize("make", [list, np.array, pa.array, pd.Series, pl.Series])
def test_a_32_bit_float_as_text_is_what_it_prints_as(make, rows):
    cells = make(np.full(rows, 0.1, np.float32))
    assert read_rows({"x": cells, "city": cells}, FEATURES) == [{"x": float(np.float32(0.1)), "city": "0.1"}] * rows
    model = treec.parse('input c: text\nif c == "0.1": return "hit"\nelse: return "miss"')
    exec(treec.compile(model, "python"), module := {"__name__": "emitted"})
    assert model.predict({"c": cells})[0] == module["predict"](np.float32(0.1)) == "hit"


def test_a_32_bit_float_among_texts_is_learned_as_it_prints():
    table = pd.DataFrame({"c": pd.Series([np.float32(0.1), "a"] * 10, dtype=object), "y": ["p", "q"] * 10})
    assert treec.learn(table, "y").features[0].levels == ("0.1", "a")


def test_kept_columns_lose_no_digit(tmp_path):
    counts = [1_123_456_789, 5, 10**9, None]
    kinds = {
        "on": pa.timestamp("ns"),
        "utc": pa.timestamp("ns", "UTC"),
        "at": pa.time64("ns"),
        "took": pa.duration("ns"),
    }
    columns = {name: pa.array(counts, kind) for name, kind in kinds.items()}
    columns["before"] = pa.array([-1] * 4, pa.timestamp("ns"))
    pq.write_table(pa.table({"x": pa.array([0.1] * 4, pa.float32()), **columns}), tmp_path / "data.parquet")
    (tmp_path / "m.tree").write_text("input x: number\nif x > 1: return 1\nelse: return 0")
    done = run_treec("predict", "m.tree", "data.parquet", *(f"--keep={name}" for name in [*columns, "x"]), cwd=tmp_path)
    expected = [
        f"1970-01-01 0{t},1970-01-01 0{t}+00:00,0{t},{t}" for t in ("0:00:01.123456789", "0:00:00.000000005", "0:00:01")
    ]
    assert done.stdout.splitlines()[1:] == [f"{row},1969-12-31 23:59:59.999999999,0.1,0" for row in [*expected, ",,,"]]
    (tmp_path / "m.tree").write_text("input took: number\nif took > 1: return 1\nelse: return 0")
    assert "row 1: 'took' must be a number" in run_treec("predict", "m.tree", "data.parquet", cwd=tmp_path).stderr


def test_a_sheet_s_blank_rows_are_answered_and_change_no_model(tmp_path):
    rows = [[row, "ab"[row * 7 % 11 < 5]] for row in range(1, 60)]
    for name, body in (("dense", rows), ("spaced", [[], *rows[:9], [], ["", None], *rows[9:], [], ["", ""]])):
        book = openpyxl.Workbook()
        for row in [["x", "city"], *body]:
            book.active.append(row)
        (tmp_path / name).mkdir()
        book.save(tmp_path / name / "book.xlsx")
    dense, spaced = (tmp_path / name / "book.xlsx" for name in ("dense", "spaced"))
    filled = read_rows(dense, FEATURES)
    assert read_rows(spaced, FEATURES) == [BLANK, *filled[:9], BLANK, BLANK, *filled[9:]]
    models = [treec.learn(path, "city", features="x") for path in (dense, spaced)]
    assert models[0].training == models[1].training


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (7, "000", "007"),
        (1234, "000", "1234"),
        (7, "00000;@", "00007"),
        (12345678, r"00000\-0000", "01234-5678"),
        (7, "0.00", "7"),
        (7.5, "000", "7.5"),
        (-7, "000", "-7"),
        (True, "000", "true"),
    ],
)
def test_a_code_keeps_the_zeros_of_its_number_format(tmp_path, value, number_format, shown):
    book = openpyxl.Workbook()
    for row in [["x", "city"], [7, value]]:
        book.active.append(row)
    book.active["A2"].number_format, book.active["B2"].number_format = "000", number_format
    book.save(path := tmp_path / "book.xlsx")
    assert read_rows(path, FEATURES) == [{"x": 7, "city": shown}]
