"""Every command on a small input, a large one and one ten times larger, to show what grows faster than its job.

Each is a whole process, start-up included, timed once by the wall clock with the kernels cached. The tables are the
first rows of the flights, and the trees are regression trees learned from them and pruned to the number of leaves.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import treec
from benchmarks.data import flights
from benchmarks.harness import print_table

SIZES = ((300, 10), (30_000, 1_000), (300_000, 10_000))
"""Rows and leaves."""
COMMANDS = (
    "learn rows.csv --target delay",
    "splits rows.csv --target delay",
    "prune model.json --leaves 5",
    "predict model.json rows.csv",
    "predict model.json rows.csv --explain",
    "evaluate model.json rows.csv",
    *(f"compile model.json --to {target}" for target in ("python", "sql", "bash", "awk", "tree")),
    "compile model.tree --to python",
    "compile model.json --to python --merge",
    "compile model.json --to python --style rules",
    "verify model.json",
    "rules model.json",
    "show model.json --format svg",
    "check model.json",
    "diff model.json model.tree",
    "report model.json --data rows.csv",
)


def _prepare(folder: Path, rows: int, leaves: int) -> Path:
    folder.mkdir()
    frame = flights().features.assign(delay=flights().number).head(rows)
    frame.to_csv(folder / "rows.csv", index=False)
    model = treec.prune(treec.learn(frame, "delay", prune="none", min_leaf=5), leaves=leaves)
    model.save(folder / "model.json")
    (folder / "model.tree").write_text(treec.compile(model, "tree"))
    return folder


def _run(command: str, folder: Path) -> float:
    start = time.perf_counter()
    words = [sys.executable, "-m", "treec", *command.split()]
    subprocess.run(words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def _measure(folders: list[Path]) -> Iterator[list[object]]:
    _run(COMMANDS[0], folders[0])
    _run(COMMANDS[3], folders[-1])
    for command in COMMANDS:
        yield [f"`{command}`", *(_run(command, folder) for folder in folders)]


def main() -> None:
    with tempfile.TemporaryDirectory() as top:
        folders = [_prepare(Path(top, str(rows)), rows, leaves) for rows, leaves in SIZES]
        header = ["Command", *(f"{rows:,} rows, {leaves:,} leaves" for rows, leaves in SIZES)]
        print_table("Each command, in seconds", header, _measure(folders))


if __name__ == "__main__":
    main()
