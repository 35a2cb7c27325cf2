"""What every command promises: one clear message, and no file harmed."""

import importlib
import os
import subprocess
import sys

import pytest

import treec
from tests.support import EXAMPLES, run_treec
from treec.files import open_output

QUARANTINE = EXAMPLES / "quarantine.tree"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compile", "broken.tree", "--to", "sql"], "broken.tree: line 2, column 4: there is no input 'agee'; did you"),
        (["compile", "brokn.tree", "--to", "sql"], "brokn.tree: there is no such file; did you mean 'broken.tree'"),
        (["compile", ".", "--to", "sql"], "cannot read: Is a directory"),
        (["compile", QUARANTINE, "--to", "python", "--table", "t"], "'table' does not apply to python"),
        (["compile", QUARANTINE, "--to", "bash", "--raw"], "raw needs an ensemble"),
        (["compile", QUARANTINE], "--to"),
        (["compiel", QUARANTINE], "did you mean 'compile'"),
        (["verify", QUARANTINE, "--to", "duck"], "did you mean 'duckdb'"),
    ],
)
def test_bad_input_exits_2_and_leaves_the_output_as_it_was(tmp_path, arguments, message):
    (tmp_path / "broken.tree").write_text("input age: number\nif agee > 1: return 1")
    (tmp_path / "out").write_text("precious")
    done = run_treec(*arguments, "-o", "out", cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr and "Traceback" not in done.stderr
    assert (tmp_path / "out").read_text() == "precious"


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "out").write_text("precious")
    with pytest.raises(KeyboardInterrupt), open_output(tmp_path / "out") as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "precious"}


def test_replacing_a_file_keeps_its_mode_and_the_links_to_it(tmp_path):
    (tmp_path / "real.sh").touch(mode=0o750)
    (tmp_path / "link.sh").symlink_to("real.sh")
    assert run_treec("compile", QUARANTINE, "-o", tmp_path / "link.sh").returncode == 0
    assert (tmp_path / "link.sh").is_symlink() and "37.3" in (tmp_path / "real.sh").read_text()
    assert (tmp_path / "real.sh").stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize("command", [["compile", "--to", "python"], ["rules"], ["check", "--json"]])
@pytest.mark.parametrize(("sink", "status", "message"), [("closed pipe", 141, ""), ("/dev/full", 2, "No space left")])
def test_output_that_cannot_be_written_leaves_no_traceback(command, sink, status, message):
    if sink == "closed pipe":
        reading, stream = os.pipe()
        os.close(reading)
    elif sys.platform == "linux":
        stream = os.open(sink, os.O_WRONLY)
    else:
        pytest.skip("only Linux has a device that is always full")
    words = [sys.executable, "-m", "treec", *command, QUARANTINE]
    done = subprocess.run(words, stdout=stream, stderr=subprocess.PIPE, text=True, check=False)
    os.close(stream)
    assert done.returncode == status
    assert message in done.stderr and len(done.stderr.splitlines()) == bool(message)


@pytest.mark.parametrize("limit", ["treec.ir.validate.MAX_NODES", "treec.modelfile.encode.MAX_FILE_BYTES"])
def test_a_model_too_large_to_open_again_is_not_saved(tmp_path, monkeypatch, limit):
    model, (module, _, name) = treec.load(QUARANTINE), limit.rpartition(".")
    monkeypatch.setattr(importlib.import_module(module), name, 2)
    with pytest.raises(treec.UnsupportedError, match="the limit"):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("seconds", [0, 2])
def test_only_long_work_shows_progress_on_a_terminal(seconds):
    screen, terminal = os.openpty()
    code = f"import time\nfrom treec.notices import progress\nwith progress('Working', 2): time.sleep({seconds})"
    subprocess.run([sys.executable, "-c", code], stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    os.write(terminal, b"end")
    assert (b"Working" in os.read(screen, 4000)) == bool(seconds)
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(
    "arguments",
    [
        "learn iris.csv --target species -o iris.csv",
        "predict quarantine.tree iris.csv -o ./link",
        "compile quarantine.tree --to tree -o quarantine.tree",
        "rules quarantine.tree --data iris.csv -o iris.csv",
        "diff wildcatter.tree quarantine.tree -o quarantine.tree",
        "solve wildcatter.tree --policy wildcatter.tree",
    ],
)
def test_no_command_writes_over_its_own_input(tmp_path, arguments):
    contents = {name: (EXAMPLES / name).read_bytes() for name in ("iris.csv", "quarantine.tree", "wildcatter.tree")}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "link").symlink_to("iris.csv")
    done = run_treec(*arguments.split(), cwd=tmp_path)
    assert (done.returncode, "this is an input too" in done.stderr) == (2, True)
    assert {name: (tmp_path / name).read_bytes() for name in contents} == contents
