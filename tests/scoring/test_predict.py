"""`treec predict`, and the model's methods as a user calls them."""

import csv
import io
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import treec
from tests.random_models import random_model, random_rows
from tests.support import EXAMPLES
from treec.cli.main import treec as command
from treec.ir import answer, format_value

QUARANTINE = EXAMPLES / "quarantine.tree"
PATIENTS = 'id,temperature,contact\n007,38,no\n"a,b",36.5,No\n\n,,\n'
REGIONS = 'tree zones\ninput region: text\nif region in {"north", "süd"}:\n    return 1\nelse:\n    return 2.5\n'


def run(*arguments, data=PATIENTS):
    return CliRunner().invoke(command, ["predict", *map(str, arguments)], input=data)


def test_one_line_for_each_row_and_an_empty_cell_for_no_answer():
    assert run(QUARANTINE, "-").stdout == 'prediction\nquarantine\ngo home\n""\n'
    assert run(QUARANTINE, "-", "--proba", "--keep", "id").stdout == (
        'id,prediction,p_go home,p_quarantine\n007,quarantine,0,1\n"a,b",go home,1,0\n,,,\n'
    )
    assert run(QUARANTINE, "-", "--explain", data="temperature,contact\n").stdout == "prediction,rule,reason\n"


@pytest.mark.parametrize("seed", range(30))
def test_the_printed_answers_are_the_interpreters(tmp_path, seed):
    model = random_model(seed, awkward=True, ensemble=seed % 2)
    model.save(tmp_path / "model.json")
    rows = random_rows(model, seed)
    csv.writer(text := io.StringIO()).writerows(
        [["n", *rows[0]], *([n, *map(format_value, row.values())] for n, row in enumerate(rows))]
    )
    result = run(tmp_path / "model.json", "-", *["--proba"] * bool(model.classes), data=text.getvalue())
    answers = [answer(model, row) for row in rows]
    expected = [[each.prediction, *(each.probabilities or [None] * len(model.classes))] for each in answers]
    assert list(csv.reader(io.StringIO(result.stdout)))[1:] == [list(map(format_value, row)) for row in expected]


def test_near_twins_stop_and_other_unseen_categories_are_counted(tmp_path, caplog):
    (model := tmp_path / "zones.tree").write_text(REGIONS, "utf-8")
    for twin, cause in (("North", "letter case"), ("su\u0308d", "Unicode form")):
        stopped = run(model, "-", data=f"region\nnorth\n{twin}\n")
        assert (stopped.exit_code, stopped.stdout) == (2, "")
        assert "line 3" in stopped.stderr and cause in stopped.stderr
    assert (
        run(model, "-", "--unseen", "allow", data="region\nnorth\nNorth\nwest\n").stdout == "prediction\n1\n2.5\n2.5\n"
    )
    assert not caplog.text, "any text is expected of a `text` input"
    model.write_text(REGIONS.replace("text", '{north, "süd"}'), "utf-8")
    run(model, "-", "--unseen", "allow", data="region\nnorth\nNorth\nwest\n")
    assert "2 rows with an unseen category in 'region': 'North', 'west'" in caplog.text


def test_a_near_twin_in_memory_gets_the_answer_of_emitted_code_and_a_notice(caplog):
    model, data = treec.parse(REGIONS), {"region": ["west", "North", "NORTH"]}
    assert model.predict(data, unseen="allow").tolist() == [2.5] * 3
    assert not caplog.text
    assert model.predict(data).tolist() == [2.5] * 3
    (message,) = caplog.messages
    assert "row 2: 'region' is 'North', which differs from the known 'north' only by letter case" in message


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_small_prediction_loads_neither_pandas_nor_numba(tmp_path, ending):
    (data := tmp_path / "data.csv").write_text("temperature,contact\n38,no\n")
    arguments = ["predict", QUARANTINE, data, "--proba", "--explain", "-o", tmp_path / f"out.{ending}"]
    done = subprocess.run([sys.executable, "-Ximporttime", "-m", "treec", *arguments], capture_output=True, check=True)
    assert b"pyarrow" in done.stderr and b"pandas.core" not in done.stderr and b"numba" not in done.stderr


def test_swapped_arguments_are_named():
    stopped = run(QUARANTINE.with_name("iris.csv"), QUARANTINE)
    assert stopped.exit_code == 2
    assert "iris.csv: this is a table, not a model" in stopped.stderr


def test_the_ending_chooses_the_format(tmp_path):
    for name, read in (("out.parquet", pd.read_parquet), ("out.tsv", lambda path: pd.read_csv(path, sep="\t"))):
        run(QUARANTINE, "-", "--proba", "-o", tmp_path / name)
        np.testing.assert_array_equal(read(tmp_path / name)["p_quarantine"], [1, 0, np.nan])
    assert "not as .xlsx" in run(QUARANTINE, "-", "-o", tmp_path / "out.xlsx").stderr


def test_a_late_fault_leaves_the_old_output(tmp_path):
    (output := tmp_path / "out.csv").write_text("old")
    result = run(QUARANTINE, "-", "-o", output, data="temperature,contact\n" + "36.6,no\n" * 400_000 + "hot,no\n")
    assert result.exit_code == 2 and "line 400002: 'temperature' must be a number" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_closed_pipe_and_ctrl_c_leave_no_traceback_and_no_file(tmp_path):
    arguments = [sys.executable, "-m", "treec", "predict", QUARANTINE, "-"]
    rows = b"temperature,contact\n" + b"36.6,no\n" * 600_000
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, **pipes) as process:
        process.stdout.close()
        assert b"Traceback" not in process.communicate(rows)[1]
        assert process.returncode == 141
    with subprocess.Popen([*arguments, "-o", tmp_path / "out.csv"], **pipes) as process:
        process.stdin.write(rows)
        assert len(list(tmp_path.iterdir())) == 1
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].endswith(b"treec: interrupted\n")
    assert not list(tmp_path.iterdir())


def test_a_small_job_does_not_import_numba():
    script = f"import sys, treec; treec.load({str(QUARANTINE)!r}).predict([(38, False)]); print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_objects_only_where_a_row_has_no_answer():
    model = treec.load(QUARANTINE)
    assert model.predict({"temperature": 38, "contact": False}).dtype.kind == "U"
    assert model.predict([{"temperature": 38, "contact": "no"}, {"contact": "no"}]).tolist() == ["quarantine", None]
    assert model.predict_proba([]).shape == (0, 2)


def test_what_a_model_cannot_give_is_refused():
    with pytest.raises(treec.OptionError, match="no probabilities"):
        treec.parse(REGIONS).predict_proba({"region": "north"})
    with pytest.raises(treec.OptionError, match="did you mean 'encoding'"):
        treec.parse(REGIONS).predict("data.csv", encodng="utf-8")
    assert "only an ensemble" in run(QUARANTINE, "-", "--raw").stderr
