"""Emitted Bash and awk against a script that calls `bc` for each test.

Each script filters a CSV file of real rows in a process of its own. The time is the CPU time of that process and its
children, start-up included, and the best of three alternating rounds. Slower scripts get fewer rows. A row is wrong if
its answer differs from the model's (by more than 1e-8, for an ensemble's number). The `bc` script is the same tree as
plainly as it can be written: `read` splits the line, and nothing is checked.
"""

import math
import resource
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import treec
from benchmarks import models
from benchmarks.harness import print_table, race
from treec.emit.program import Program
from treec.emit.statements import statements
from treec.emit.targets.bash import LANGUAGE
from treec.ir import Guard, Leaf, Node, format_value
from treec.ir.spelling import Speller, Term

AWKS = [name for name in ("mawk", "gawk") if shutil.which(name)]


class BcSpeller(Speller):
    """The rows have no missing values, so the script is spared those tests."""

    AND, OR = "&&", "||"

    def __init__(self, names: Sequence[str]) -> None:
        self.variables = {name: f"x{at}" for at, name in enumerate(names)}

    def compare(self, feature: str, operator: str, number: float) -> Term:
        return f'(($(bc <<<"${self.variables[feature]} {operator} {np.format_float_positional(number)}")))'

    def spell(self, guard: Guard) -> str:
        return self.text(self.condition(guard.feature, guard.values.with_missing(False)))

    def missing(self, feature: str, negated: bool) -> Term:
        return "true" if negated else "false"


def bc_script(model: treec.Model, names: Sequence[str]) -> str:
    def write(leaf: Leaf | Node) -> list[str]:
        return [f"echo {format_value(leaf.value)}"]

    speller = BcSpeller(names)
    tree = statements(Program(model, "bash").trees()[0].root, LANGUAGE.syntax, speller.spell, write)
    loop = f"while IFS=, read -r {' '.join(speller.variables.values())}; do"
    return "\n".join(["read -r", "echo prediction", loop, *tree, "done", ""])


class Run:
    """One script on the first rows of a table."""

    def __init__(self, path: Path, command: Sequence[str], source: str, table: pd.DataFrame, rows: int) -> None:
        self.command, self.input, self.printed = [*command, str(path)], path.with_suffix(".csv"), ""
        self.rows = table.iloc[np.arange(rows) % len(table)]
        path.write_text(source)
        self.rows.to_csv(self.input, index=False)

    def __call__(self) -> None:
        with self.input.open() as given:
            self.printed = subprocess.run(self.command, stdin=given, capture_output=True, text=True, check=True).stdout

    def count_wrong(self, model: treec.Model) -> int:
        tolerance = 1e-8 if model.ensemble else 0
        pairs = zip(self.printed.split()[1:], model.predict(self.rows), strict=True)
        return sum(not math.isclose(float(a), b, rel_tol=tolerance, abs_tol=tolerance) for a, b in pairs)


def child_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(case: models.Case, folder: Path) -> Iterator[tuple[float, int]]:
    """Rows a second and wrong rows: for `bc` (single trees only), Bash and each awk."""
    model, table = treec.convert(case.fitted), case.features
    scripts = [] if model.ensemble else [(["bash"], bc_script(model, table.columns), 100)]
    scripts.append((["bash"], treec.compile(model, "bash"), 500 if model.ensemble else 5_000))
    scripts += [([awk, "-f"], treec.compile(model, "awk"), 10_000 if model.ensemble else 100_000) for awk in AWKS]
    runs = {str(at): Run(folder / str(at), *script[:2], table, script[2]) for at, script in enumerate(scripts)}
    for name, seconds in race(runs, clock=child_time).items():
        yield len(runs[name].rows) / seconds, runs[name].count_wrong(model)


def tree_row(case: models.Case, folder: Path) -> list[object]:
    rates, wrong = zip(*measure(case, folder), strict=True)
    return [case.table, case.task, *rates, f"{rates[1] / rates[0]:.0f}x", " / ".join(map(str, wrong))]


def ensemble_row(case: models.Case, folder: Path) -> list[object]:
    rates, wrong = zip(*measure(case, folder), strict=True)
    return [case.table, case.kind, *rates, " / ".join(map(str, wrong))]


def main() -> None:
    with TemporaryDirectory() as folder:
        print_table(
            "A depth-8 tree in a shell, rows a second",
            ["Table", "Task", "bc", "Bash", *AWKS, "Bash over bc", "Wrong rows"],
            (tree_row(case, Path(folder)) for case in models.cases(models.KINDS[:1])),
        )
        print_table(
            "Ensembles in a shell, rows a second",
            ["Table", "Model", "Bash", *AWKS, "Wrong rows"],
            (ensemble_row(models.fit("flights", kind, "classes"), Path(folder)) for kind in models.KINDS[2:4]),
        )


if __name__ == "__main__":
    main()
