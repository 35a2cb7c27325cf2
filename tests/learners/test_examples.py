"""The three well-known runs in `examples/`."""

import runpy

from tests.support import EXAMPLES
from treec import ir


def run(name, capsys):
    return runpy.run_path(EXAMPLES / name), capsys.readouterr().out


def test_golf(capsys):
    names, printed = run("golf.py", capsys)
    root = names["model"].root
    below = {child.branches[0].guard.feature for child in root.children if isinstance(child, ir.Node)}
    assert (root.branches[0].guard.feature, below, ir.count_paths(root)) == ("outlook", {"humidity", "wind"}, 5)
    assert "entropy 0.9403" in printed


def test_iris(capsys):
    printed = run("iris.py", capsys)[1]
    assert all(part in printed for part in ("accuracy 96.67%", "petal_length 0.595", "petal_width 0.405"))


def test_breast_cancer(capsys):
    printed = run("breast_cancer.py", capsys)[1]
    assert "1 splits, relative error 0.1989" in printed
    assert "pruned at cp 0.0249: 5 leaves, 19 errors in 489, 12 in 210" in printed
    assert "conditional inference tree: 8 leaves, 15 errors in 489, 14 in 210" in printed
