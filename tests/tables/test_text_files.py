"""Files as people save them give the clean file's table, or a message with the line and the cause."""

import bz2
import csv
import gzip
import io
import lzma
import math
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treec
from treec import DataError, OptionError, TreecError
from treec.ir import Feature
from treec.tables.api import ReadOptions, read_batches, read_rows, read_table

CLEAN = "zip,income,city,paid\n007,1234.5,Zürich,true\n012,?,NA,false\n110,22.25,Besançon,true\n"
COLUMNS = {
    "zip": ["007", "012", "110"],
    "income": [1234.5, None, 22.25],
    "city": ["Zürich", "NA", "Besançon"],
    "paid": [True, False, True],
}
FEATURES = [
    Feature("zip", "category"),
    Feature("income", "number"),
    Feature("city", "category"),
    Feature("paid", "boolean"),
]
SEMICOLONS = CLEAN.replace(",", ";")
X = [Feature("x", "number")]


@pytest.fixture
def save(tmp_path):
    def saved(content):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return saved


def columns_of(table):
    return {name: [None if v != v else v for v in column.tolist()] for name, column in table.frame.items()}


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("data.csv", content)
    return buffer.getvalue()


SAME = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1234", "1\u00a0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-le"),
    "Windows code page": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "title": "Customers, by city\n\n" + CLEAN,
    "padded title": "Customers,,,\n,,,\n" + CLEAN,
    "export details": "Source,CRM\nExported,2024-01-31\n" + CLEAN,
    "Excel's hint": "sep=;\n" + SEMICOLONS,
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": '"' + CLEAN.strip().replace(",", '", "').replace("\n", '"\n"') + '"',
    "delimiter after each line": CLEAN.replace("\n", ",\n"),
    "delimiter after the header": CLEAN.replace("\n", ",\n", 1),
    "delimiter after each row": CLEAN.replace("e\n", "e,\n"),
    "row numbers": "".join(f"{n or ''},{line}" for n, line in enumerate(CLEAN.splitlines(True))),
    "header case": CLEAN.replace("income", "INCOME"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(CLEAN),
}


@pytest.mark.parametrize("variant", SAME)
def test_the_same_table_as_the_clean_file(save, variant):
    path = save(SAME[variant])
    assert columns_of(read_table(path, needed=["income"])) == COLUMNS
    assert read_rows(path, FEATURES) == [
        dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)
    ]


FAULTS = [
    ("x,y\n1,a\n\n2,b\nabc,c\n", "line 5: 'x' .*'abc'; if it means missing, add --na 'abc'"),
    ('x,y\n1,"two\nlines"\n2,b\n#DIV/0!,c\n', "line 5: 'x' .*'#DIV/0!'"),
    ("x,y\n1,a\n(4),b\n2.5-,c\n", r"line 3: .*'\(4\)'; write it as a plain number"),
    ("x,y\n" + "".join(f"${n}.50,a\n" for n in range(20)), "line 2: .*write it as a plain number"),
    ("x,y\nkg,\n1,a\n2,b\n", "line 2: .*units"),
    ("x,y\n1,a\n2\n3,c\n", "line 3: the row has 1 cell, but the table has 2 columns"),
    ("x,y\n1,a\n2,b,c\n3,c\n", "line 3: the row has 3 cells.*needs quotes"),
    ("y,x,z\na,1,2\nb,c,1,\nd,1,2\n", "line 3: the row has 4 cells"),
    ("x,y\n1,a,b\n2,c,d\n", "line 2: the row has 3 cells"),
    ("x,y,x\n1,2,3\n", "line 1: the column name 'x' is repeated, in columns 1 and 3"),
    ("y,x\na,1\nb,2\nc,4\nTotal,7\n,\n", "line 5: this is a row of totals"),
    ("y,x\na,1\nb,2\nc,4\nTotal,7\nSource: us,\n", "line 5: this is a row of totals"),
    ("y,x,z\n" + "a,1,2.5\n" * 6 + ",6,15\n", "line 8: this is a row of totals"),
    ("y,x\nTotal,7\na,1\nb,2\nc,4\n", "line 2: this is a row of totals"),
    ("y,x\n,\nAverage,2\nTotal,10\n" + "a,2\n" * 5, "line 4: this is a row of totals"),
    ("y,x\nTotal,20\nAverage,2\n" + "a,2\n" * 10, "line 2: this is a row of totals"),
    ("y,x\nTotal,20\n" + "a,2\n" * 10 + "Total,20\n", "line 13: this is a row of totals"),
    ("y,x,z\n,6,15\n" + "a,1,2.5\n" * 6, "line 2: this is a row of totals"),
    ("x,y\n1,a\nx,y\n2,b\n", "line 3: this repeats the header"),
    ('x,y\n1,a\n\ufeff"x","y"\n2,b\n', "line 3: this repeats the header"),
    ("x,y\n1,y\nY,X\nb,2\n", "line 3: this repeats the header"),
    ("x\n1\n2\nx\n3\n", "line 4: this repeats the header"),
    ("x;y\n1,234;2.1\n2,500;3.0\n", "line 2: .*two ways.*--decimal"),
    ("x;y;z\n1,234;2.1;9,99\n2,500;3.0;ask\n", "line 2: .*two ways.*--decimal"),
    ("x;y\n1.234;1 234,5\n", "line 2: .*two ways.*--decimal"),
    ('x,y\n1,a\n2,"b\n3,c\n', "line 3: .*quote .* not closed"),
    ('x,y\n1,"a\n2,b\n3,"c"\n', "line 2: .*quote .* not closed"),
    ('x,y\n"1,234",a\n5,b\n', "line 2: .*two ways.*--decimal"),
    ('x,y\n1.234,"1,5"\n', "line 2: .*two ways.*--decimal"),
    ("1,2.5\n3,4\n", "line 1: this looks like data.*--columns"),
    ("xx,y\n1,2\n", "there is no column 'x'; did you mean 'xx'"),
    ("", "the file is empty"),
    ('[{"x": 1}]', "not a table"),
    (gzip.compress(b"x\n" + b"1\n" * 1000)[:-9], "damaged or cut short"),
    (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as xlsx"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS)
def test_a_fault_is_named_with_its_place(save, content, message):
    for read in (lambda path: read_table(path, needed=["x"]), lambda path: read_rows(path, X)):
        with pytest.raises(DataError, match=f"data.csv.*{message}"):
            read(save(content))


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("x;y\n1,234;a\n", {}, [1.234]),
        ("x;y\n1.234;a\n", {}, [1.234]),
        ("x;y\n1.234;2,5\n", {}, [1234]),
        ("x;y\n1.234;a\n2,5;b\n", {}, [1234, 2.5]),
        ("x;y\n1,234;a\n2.5;b\n", {}, [1234, 2.5]),
        ('x,y\n"1,234",2.5\n', {}, [1234]),
        ('x,y\n"1,234",a\n', {"decimal": "."}, [1234]),
        ('x,y\n"1,234",a\n', {"decimal": ","}, [1.234]),
        ("x;y\n1.234;a\n", {"decimal": ","}, [1234]),
        ("x,y\n-999,a\n-,b\n\u22122,c\n", {"na": ("-999", "-")}, [None, None, -2]),
    ],
)
def test_numbers_that_can_be_read_two_ways(save, content, options, expected):
    assert columns_of(read_table(save(content), ReadOptions(**options)))["x"] == expected
    assert [row["x"] for row in read_rows(save(content), X, ReadOptions(**options))] == expected


NUMBER_TEXTS = st.one_of(
    st.floats().map(repr),
    st.from_regex(r"[+-]?[0-9]{0,25}\.?[0-9]{0,25}([eE][+-]?[0-9]{1,3})?", fullmatch=True),
    st.sampled_from(["NA", " n/a ", "?", "-nan", "nan(1)", "INF", "-Infinity", "1_0", "0x1", " 2.5 ", "1e", "٣"]),
)


@given(st.lists(NUMBER_TEXTS, min_size=1, max_size=4))
def test_numbers_are_read_as_the_feature_defines(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text("x,y\n" + "".join(f"{text},a\n" for text in texts), "utf-8")
    try:
        expected = [{"x": X[0].read(text)} for text in texts]
    except DataError:
        with pytest.raises(DataError, match="must be a number"):
            read_rows(path, X, ReadOptions("utf-8"))
    else:
        assert read_rows(path, X) == expected


@given(st.lists(st.lists(st.text('ab,;"\n\r é', max_size=5), min_size=2, max_size=2), max_size=8), st.integers(8, 40))
def test_quoted_cells_survive_any_block_boundary(tmp_path_factory, rows, size):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["p", "q"], *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("treec.tables.decoding.BLOCK_BYTES", size)
        batches = list(read_batches(path, [], ReadOptions("utf-8"), keep=["p", "q"]))
    read = [[cell.as_py().strip() for batch in batches for cell in batch.kept[name]] for name in "pq"]
    assert read == [[row[at].strip() for row in rows] for at in (0, 1)]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*(bytes([b]) for b in b'x,,;"\n\n\r1.2 \0\xff\xfe'), b"Total", b"NA"]), max_size=25))
def test_any_bytes_give_a_table_or_an_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_bytes(b"".join(pieces))
    for count_rows in (lambda: len(read_table(path).frame), lambda: len(read_rows(path, X))):
        try:
            assert count_rows() <= len(pieces)
        except TreecError as error:
            assert "fuzz.csv" in str(error)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_large_file_keeps_its_lines_and_late_accents(save, encoding):
    path = save(("x,y\n" + "1.5,plain text\n" * 200_000 + "\n2,Besançon et Orléans\n").encode(encoding))
    table = read_table(path)
    assert (table.frame["y"].iloc[-1], table.place(200_000)) == ("Besançon et Orléans", f"{path}, line 200003")
    assert len(list(read_batches(path, X))) > 1


def test_a_wrong_encoding_is_named_with_its_line(save):
    with pytest.raises(DataError, match="line 3: this is not utf-8 text"):
        read_table(save("x\na\né\n".encode("cp1252")), ReadOptions("utf-8"))
    with pytest.raises(OptionError, match="no encoding 'klingon'"):
        ReadOptions("klingon")


def test_columns_name_a_file_with_no_header(save):
    table = read_table(save(CLEAN.split("\n", 1)[1]), ReadOptions(columns=tuple(COLUMNS)))
    assert (columns_of(table), table.lines[0]) == (COLUMNS, 1)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["yes", "no"], ["yes", "no"]),
        (["None", "NA", "?", "a", ""], ["None", "NA", "?", "a", None]),
        (["2", "3", "4", "5more"] * 2, ["2", "3", "4", "5more"] * 2),
        (["12", "12.0", "a", "b"], ["12", "12", "a", "b"]),
        (["1", "1.0", "1.1", "a", "b", "c"], ["1", "1", "1.1", "a", "b", "c"]),
        (["1.0", "1.1", "a", "b"], ["1.0", "1.1", "a", "b"]),
        (["31.01.2024", "10.0.0.1"], ["31.01.2024", "10.0.0.1"]),
        (["5%", "10%"], ["5%", "10%"]),
        (["NA", ""], [None, None]),
        (["0", "0.5", "inf"], [0, 0.5, math.inf]),
    ],
)
def test_nothing_is_silently_retyped(save, cells, expected):
    assert columns_of(read_table(save("x,y\n" + "".join(f"{cell},a\n" for cell in cells))))["x"] == expected


def test_a_word_that_fills_much_of_a_measurement_is_still_stray(save):
    path = save("x,y\n" + "".join(f"{n},a\nunknown,b\n" for n in range(1, 30)))
    with pytest.raises(DataError, match="line 3: 'x' holds numbers"):
        read_table(path)
    assert read_table(path, as_text=["x"]).frame["x"].nunique() == 30
    assert list(read_table(path, ignore=["X"]).frame) == ["y"]


def test_total_can_be_a_category(save):
    assert len(read_table(save("loss,x\npartial,4\nnone,2\npartial,3\ntotal,5\n")).frame) == 4
    assert len(read_table(save("loss,x,y\ntotal,5,\npartial,4,a\nnone,2,a\ntotal,3,\n")).frame) == 4
    assert len(read_table(save("mark,x,y\naverage,3,\ngood,4,1\n")).frame) == 2


@pytest.mark.parametrize("content", ["0,1\n0,1\n1,0\n", "a,b\na,a\na,b\nb,b\n", "a,b\na,c\na,b\nc,b\n"])
def test_a_record_can_look_like_the_header(save, content):
    assert len(read_table(save(content)).frame) == content.count("\n") - 1


def test_totals_and_headers_are_caught_in_a_file_of_many_blocks(save, monkeypatch):
    monkeypatch.setattr("treec.tables.decoding.BLOCK_BYTES", 400)
    rows = "a,1\n" * 500
    for content, message in (("Total,500\n" + rows, "line 2: .*totals"), (rows + "y,x\n" + rows, "line 502: .*header")):
        with pytest.raises(DataError, match=message):
            read_rows(save("y,x\n" + content), X)


def test_doubtful_categories_are_reported(save, caplog):
    read_table(save("x,y\nnorth,1\nNA,2\nnorth,3\nNorth,4\n"))
    assert "line 3: 'NA' in 'x' is kept as a category" in caplog.text
    assert "line 5: 'North' in 'x' differs from 'north' only by letter case" in caplog.text


def test_a_known_category_keeps_its_spaces_and_others_lose_them(save):
    features = [Feature("x", "category", (" a", "a", "12")), Feature("y", "code")]
    rows = read_rows(save("x,y\n a,12.0\na , 7\n b ,NA\n12.0,\n"), features)
    assert [tuple(row.values()) for row in rows] == [(" a", 12), ("a", 7), ("b", None), ("12", None)]


def test_an_empty_line_is_skipped_but_empty_cells_are_a_row(save):
    assert read_rows(save('x\n1\n\n""\n'), X) == read_rows(save("x,y\n1,\n\n,\n"), X) == [{"x": 1}, {"x": None}]


@pytest.mark.parametrize(
    ("start", "unit", "count", "message"),
    [
        ("", "a", 13_000_000, "limited to 10 MB"),
        ("x", ",", 100_000, "100,000 columns"),
        ('x\n"', "a" * 999 + "\n", 11_000, "quote"),
    ],
    ids=["line", "columns", "cell"],
)
def test_past_a_limit(save, start, unit, count, message):
    with pytest.raises(TreecError, match=message):
        read_table(save(start + unit * count))


def test_a_decimal_comma_far_below_a_grouped_number_stops_a_stream(tmp_path, monkeypatch):
    monkeypatch.setattr("treec.tables.decoding.BLOCK_BYTES", 4000)
    path = tmp_path / "late.csv"
    path.write_text("x;y\n1.234;0\n" + "7;0\n" * 5000 + "2,5;0\n")
    model = treec.parse("input x: number\nif x > 1000: return 1\nelse: return 0")
    with pytest.raises(treec.DataError, match=r"line 5003: .*--decimal"):
        model.predict(path)
    assert model.predict(path, decimal=",")[0] == 1


def test_a_decimal_point_far_below_a_comma_stops_a_stream(save, monkeypatch):
    monkeypatch.setattr("treec.tables.decoding.BLOCK_BYTES", 4000)
    top = "x;y\n1,234;0\n" + "7;0\n" * 5000
    with pytest.raises(DataError, match=r"line 5003: decimal points begin here.*--decimal"):
        read_rows(save(top + "2.5;0\n"), X)
    assert read_rows(save(top + "2,5;0\n"), X)[0] == {"x": 1.234}
