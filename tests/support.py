"""Helpers for tests in every folder."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
IN_CI = os.environ.get("CI", "").lower() == "true"


def unavailable(reason):
    """Skip the test, except in CI, where everything must be there."""
    if IN_CI:
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def need_module(name):
    if importlib.util.find_spec(name) is None:
        unavailable(f"{name} is not installed")
    return importlib.import_module(name)


def need_program(name):
    path = shutil.which(name)
    # A version manager's shim is on the path even where its program is not.
    if path is None or ("shims" in Path(path).parts and subprocess.run([path, "--version"], check=False).returncode):
        unavailable(f"{name} is not installed")
    return path


def need_reference(relative):
    """A path among the reference files, which are other people's and so live outside the project."""
    path = Path(os.environ.get("TREEC_REFERENCE", ROOT.parent / "shared")) / relative
    return path if path.exists() else unavailable(f"the reference files ({relative}) are absent")


def run_treec(*arguments, stdin=None, cwd=None):
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", "treec", *map(str, arguments)]
    return subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, encoding="utf-8", check=False)
