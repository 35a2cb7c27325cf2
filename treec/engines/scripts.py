"""Running a script that filters CSV, in its real interpreter."""

import csv
import io
import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from treec.emit.header import read_stamp
from treec.emit.targets import find_target
from treec.engines.engine import Cells, CodeError, Engine
from treec.ir import Feature, Row, format_value

ROWS_WORTH_A_PROCESS = 1_000


@dataclass
class ScriptEngine(Engine):
    command: Sequence[str] = ()
    """The words that run a file, such as another version of the interpreter. By default the target's `COMMAND`."""

    def __post_init__(self) -> None:
        self.command = self.command or find_target(self.target).COMMAND

    def why_absent(self) -> str | None:
        return None if shutil.which(self.command[0]) else f"{self.command[0]} is not installed"

    def holds(self, row: Row) -> bool:
        return not any(isinstance(value, str) and "\0" in value for value in row.values())

    def run(self, source: str, features: Sequence[Feature], rows: Sequence[Row]) -> list[Sequence[Cells]]:
        cores = os.cpu_count() or 1
        size = max(ROWS_WORTH_A_PROCESS, -(-len(rows) // cores))
        shares = [_as_csv(features, rows[start : start + size]) for start in range(0, len(rows), size)]
        with self._saved(source) as script, ThreadPoolExecutor(cores) as pool:
            outputs = list(pool.map(partial(self._call, [script]), shares))
        csv.field_size_limit(max(csv.field_size_limit(), 0, *map(len, outputs)))
        return [[cells for output in outputs for cells in csv.DictReader(io.StringIO(output, newline=""))]]

    @contextmanager
    def _saved(self, source: str) -> Iterator[str]:
        with TemporaryDirectory(prefix="treec-") as folder:
            script = Path(folder, "model" + find_target(self.target).SUFFIX)
            script.write_bytes(source.encode())
            yield str(script)

    def _call(self, arguments: Sequence[str], given: str) -> str:
        done = subprocess.run([*self.command, *arguments], input=given.encode(), capture_output=True, check=False)
        if done.returncode:
            complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise CodeError(f"exit status {done.returncode}: {complaint}")
        return done.stdout.decode(errors="replace")


class PythonEngine(ScriptEngine):
    """Calls the module's functions as well, since they do not all share their code with the filter."""

    def run(self, source: str, features: Sequence[Feature], rows: Sequence[Row]) -> list[Sequence[Cells]]:
        filtered = super().run(source, features, rows)
        if (stamp := read_stamp(source)) and stamp.raw:  # Then its `prediction` is not that of the functions.
            return filtered
        with self._saved(source) as script:
            caller = Path(__file__).with_name("python_caller.py")
            called = json.loads(self._call([str(caller), script], json.dumps([dict(row) for row in rows])))
        names = [f"p_{format_value(label)}" for label in called.pop("classes")]
        scores = [dict(zip_longest(names, row or ())) for row in called.pop("predict_proba", ())]
        answers: list[Sequence[Cells]] = [[{"prediction": label} for label in labels] for labels in called.values()]
        return [*filtered, *answers, *([scores] if scores else [])]


def _as_csv(features: Sequence[Feature], rows: Sequence[Row]) -> str:
    """With a column that no model reads, so that a row is never an empty line."""
    names = [feature.name for feature in features]
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(["_treec_row", *names])
    writer.writerows([number, *(format_value(row[name]) for name in names)] for number, row in enumerate(rows, 1))
    return text.getvalue()
