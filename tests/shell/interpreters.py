"""The real interpreters that the scripts are run in."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import treec
from tests.support import need_program, unavailable
from treec.engines.scripts import ScriptEngine

BASHES = ("bash", "old bash")
AWKS = ("mawk", "gawk", "original-awk", "busybox awk")
ALL = BASHES + AWKS


def engine(name):
    """`old bash` is the program that TREEC_OLD_BASH names, set to behave as 3.2 did."""
    if name == "old bash":
        old = os.environ.get("TREEC_OLD_BASH") or unavailable("TREEC_OLD_BASH does not name an older Bash")
        return ScriptEngine(name, "bash", command=["env", "BASH_COMPAT=32", need_program(old)])
    program, *words = name.split()
    path = shutil.which(program) or unavailable(f"{program} is not installed")
    if program == "bash":
        return ScriptEngine(name, "bash", command=[path, *words])
    return ScriptEngine(name, "awk", command=[path, *words, "-f"])


def run(name, model, *arguments, stdin=b"", env=None, **options):
    """The exit status, output and errors of a model's script."""
    chosen = engine(name)
    with TemporaryDirectory() as folder:
        script = Path(folder, "model")
        script.write_bytes(treec.compile(model, chosen.target, **options).encode())
        done = subprocess.run(
            [*chosen.command, script, *arguments],
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            env={**os.environ, **(env or {})},
            cwd=folder,
            capture_output=True,
            check=False,
        )
        assert list(Path(folder).iterdir()) == [script], "the script made a file"
    return done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace")


def answers(name, model, stdin, **options):
    """The lines after the header, from a run that must be clean."""
    status, printed, errors = run(name, model, stdin=stdin, **options)
    assert (status, errors) == (0, "")
    return printed.splitlines()[1:]


def assert_exact(name, model, **options):
    verification = treec.verify(model, engines=[engine(name)], **options)
    assert verification.ok, verification
