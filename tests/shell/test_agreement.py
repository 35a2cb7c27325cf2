"""`treec predict` and the three filters read a file alike, or some of them stop. None reads it another way."""

import subprocess
import sys
from contextlib import nullcontext, suppress
from functools import cache
from io import StringIO
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treec
from tests.shell.interpreters import ALL, engine, run
from treec.emit.filters import OTHER_SPACES

MODEL = treec.parse("""
input x: number optional
input c: text optional
input k: code optional
if c == "a": return "a"
elif c == " b": return "spaced"
elif c == "b": return "b"
elif c == "12": return "twelve"
elif c == "7" or c == "7.0" and k == 1: return "seven"
elif c is not missing: return "other"
elif k == 1: return "one"
elif x > 100: return "large"
else: return "small"
""")
READ_ALIKE = {
    "c,x,k\n b,,\nb ,,\n": "spaced b",
    'c,x,k\n "b",,\n"b" ,,\n" b",,\n': "b b spaced",
    'x,c,k\n, "b" ,\n,"b, ""b"" ,b",\n': "b other",
    "x,c,k\n,12.0,\n,12.00,\n,12.5,\n,13.0,\n,7.0,\n,7.00,\n": "twelve twelve other other other seven",
    "x;c;k\n;12,0;\n": "twelve",
    "x,c,k\n" + "".join(f"{space}101{space},,\n,{space} a{space},\n" for space in OTHER_SPACES): "large a "
    * len(OTHER_SPACES),
    "x,c,k\n,à,\n,a…,\n": "other other",
    "x;c;k\n1,5;;\n100,001;;\n,5;;\n1,5e3;;\n": "small large small large",
    "x;c;k;z\n100,001;;;2,5\n": "large",
    "x;c;k;z\n1.234;;1.000;a,b\n1.234;;;1,234\n": "one small",
}
NEVER_MISREAD = {
    "x;c;k\n1.234;;\n1,5;;\n": "large small",
    "x;c;k\n1,5;;\n1.234;;\n": "small large",
    "x;c;k;z\n1.234;;;2,5\n": "large",
    'x;c;k;z\n1.234;;;2\n5;;;"1.234,567"\r\n': "large small",
    "x;c;k\n1,5;;1.000\n": None,
}
IN_DOUBT = {
    "x;c;k;version;note\n1,234;;;2.1;9,99\n2,500;;;3.0;ask\n": "small small",
    "x;c;k;z\n1.234;;;1 234,5\n": "small",
    "x\tc\tk\tz\n" + "1\t\t\t2.5\n1\t\t\t1,234\n" * 50 + "1\t\t2,0\t2.5\n1,234\t\t\t2.5\n": "small " * 102,
}
"""The filters take the mark as decimal. `predict` sees signs of the opposite too, and stops."""


def filtered(name, text, locale, model=MODEL):
    """The exit status, the answers and the errors."""
    if name == "python":
        command = [sys.executable, "-S", "-c", treec.compile(model, "python")]
        done = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
        return done.returncode, done.stdout.decode().split()[1:], done.stderr.decode()
    status, printed, errors = run(name, model, stdin=text, env={"LC_ALL": locale})
    return status, printed.split()[1:], errors


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("name", ["python", *ALL])
def test_the_filters(name, locale):
    for text, expected in (READ_ALIKE | IN_DOUBT).items():
        assert filtered(name, text, locale) == (0, expected.split(), ""), text
    for text in NEVER_MISREAD:
        status, _, errors = filtered(name, text, locale)
        assert status == 2 and "both points and commas" in errors, text
    assert "line 1: the header has no column 'x'; the header must be" in filtered(name, "Sales\nx,c,k\n", locale)[2]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
@pytest.mark.parametrize("redirection", [">/dev/full", "<&-"])
@pytest.mark.parametrize("name", ["python", *ALL])
def test_a_full_disk_or_a_closed_input_is_a_failure(name, redirection, tmp_path):
    if (name, redirection) == ("busybox awk", ">/dev/full"):
        pytest.xfail("BusyBox gives a script no sign of a failed write")
    target, command = (name, [sys.executable]) if name == "python" else (engine(name).target, engine(name).command)
    (script := tmp_path / "model").write_text(treec.compile(MODEL, target), "utf-8")
    redirected = ["sh", "-c", f'"$@" {redirection}', "sh", *command, script]
    done = subprocess.run(redirected, input=b"x,c,k\n1,a,1\n", capture_output=True, check=False)
    assert done.returncode == 2
    assert done.stderr and b"Traceback" not in done.stderr


def test_predict(tmp_path, caplog):
    path = tmp_path / "data.csv"
    for text, expected in (READ_ALIKE | NEVER_MISREAD).items():
        path.write_bytes(text.encode())
        if expected is None:
            with pytest.raises(treec.DataError, match=r"line 2: 'k' is '1\.000', which can be read two ways"):
                MODEL.predict(path)
        else:
            assert MODEL.predict(path).tolist() == expected.split(), text
    assert "unseen" not in caplog.text
    for text in IN_DOUBT:
        path.write_text(text)
        with pytest.raises(treec.DataError, match=r"two ways.*--decimal"):
            MODEL.predict(path)


CELLS = st.sampled_from(["", "7", "1,234", "1.234", "2,5", "2.5", ",5", "1 234,5", "1.234.567", "1,234.5", "1,0", "a"])


@settings(max_examples=1000)
@given(
    st.sampled_from(";\t"), st.lists(st.tuples(CELLS, st.sampled_from(["", "2,0", "2.0"]), CELLS, CELLS), max_size=3)
)
def test_any_marks_are_read_alike_or_stop(tmp_path_factory, mark, rows):
    text = "".join(mark.join(row) + "\n" for row in ["cxkyz", *(["", *row] for row in rows)])
    (path := tmp_path_factory.getbasetemp() / "marks.csv").write_text(text)
    with suppress(ValueError, treec.DataError):
        python_filter()(StringIO(text), printed := StringIO())
        assert MODEL.predict(path).tolist() == printed.getvalue().split()[1:]


@cache
def python_filter():
    exec(treec.compile(MODEL, "python"), module := {"__name__": "emitted"})
    return module["_filter"]


@pytest.mark.parametrize("name", ["predict", "python", *ALL])
def test_a_space_stands_for_an_underscore_as_a_last_resort(name, tmp_path):
    model = treec.parse('input net_income_2: number\nif net_income_2 > 5: return "high"\nelse: return "low"')
    for text, expected in {
        "net income 2\n9\n": ["high"],
        "a,b,c; Net income_2 \n1;9\n": ["high"],
        "net income 2,NET_INCOME_2\n9,1\n": ["low"],
        "net income 2,net_income 2\n9,1\n": [],
        "net-income-2\n9\n": [],
    }.items():
        if name == "predict":
            (path := tmp_path / "data.csv").write_text(text)
            with nullcontext() if expected else pytest.raises(treec.DataError):
                assert model.predict(path).tolist() == expected
        else:
            assert filtered(name, text, "C", model)[:2] == (0 if expected else 2, expected), text


def test_the_other_spaces_are_those_that_python_strips():
    assert {*OTHER_SPACES, *" \t\n\r\f\v"} == {letter for letter in map(chr, range(0x10000)) if letter.isspace()}
