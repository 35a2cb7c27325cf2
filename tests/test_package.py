"""The shape of the package: what it ships, and which way its imports point."""

import ast
import subprocess
import sys
import tomllib

import pytest

import treec
from tests.support import EXAMPLES, ROOT

SOURCE = ROOT / "treec"


def imports_of(folder):
    trees = [ast.parse(path.read_text()) for path in (SOURCE / folder).rglob("*.py")]
    modules = {node.module for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    return {module.split(".")[1] for module in modules if module.startswith("treec.")} - {folder}


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in SOURCE.rglob("__init__.py")}
    assert set(listed) == found | {"treec.templates", "treec.grammar"}


def test_the_ir_stands_alone_and_the_passes_on_it():
    assert imports_of("ir") == set()
    assert imports_of("passes") == {"ir"}


@pytest.mark.parametrize("front_end", ["dsl", "importers", "learners", "modelfile", "tables"])
def test_no_front_end_knows_a_target(front_end):
    assert not imports_of(front_end) & {"emit", "engines", "cli", "view"}


@pytest.mark.parametrize("target", ["python", "sql", "bash", "awk", "tree"])
def test_compiling_imports_no_heavy_library(target):
    code = f"""
import sys, treec
from treec.cli.main import treec as command
command(["--help"], standalone_mode=False)
command(["compile", {str(EXAMPLES / "quarantine.tree")!r}, "--to", {target!r}], standalone_mode=False)
sys.exit(" ".join({{"numpy", "pandas", "numba", "pyarrow"}} & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", dir(treec))
def test_every_public_name_is_there_and_documented(name):
    assert getattr(treec, name).__doc__
    assert name in (ROOT / "docs" / "api.md").read_text()
