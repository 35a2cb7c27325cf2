"""`check`, `diff` and `solve` on large inputs, each as a whole command: start-up, reading and printing included.

The goals are 5 seconds for `check` and `diff`, and 1 second for `solve`.
"""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path

from sklearn.tree import DecisionTreeRegressor

import treec
from benchmarks import data
from benchmarks.harness import print_table, race

RULES, LEAVES = 2_000, 5_000
RESULTS = {0: "proved", 1: "findings", 3: "undecided"}


def rule_list(features: int, tests: list[str]) -> str:
    inputs = "".join(f"input x{at}: number\n" for at in range(features))
    rng = random.Random(0)
    arms = "".join(f'elif {test}:\n    return "{rng.choice("abcde")}"\n' for test in tests)
    return f'{inputs}{arms[2:]}else:\n    return "none"\n'


def decision_table() -> str:
    """Rules that do not overlap: one for each combination of bands of four inputs."""
    cells = islice(product(range(7), repeat=4), RULES)
    tests = [" and ".join(f"{10 * band} <= x{at} < {10 * band + 10}" for at, band in enumerate(cell)) for cell in cells]
    return rule_list(4, tests)


def overlapping(features: int, conditions: int, narrow: bool) -> str:
    """Conjunctions on inputs drawn at random. Wide ones soon cover everything, and leave the rest unreachable."""
    rng = random.Random(0)

    def condition(at: int) -> str:
        low = rng.randrange(100)
        return f"{low} <= x{at} < {low + rng.randint(1, 30)}" if narrow else f"x{at} {rng.choice('<>')} {low}"

    tests = [" and ".join(map(condition, rng.sample(range(features), conditions))) for _ in range(RULES)]
    return rule_list(features, tests)


def learned(seed: int, leaves: int = LEAVES) -> treec.Model:
    table = data.random_floats(30_000)
    rows = table.features.sample(frac=0.9, random_state=seed)
    model: treec.Model = treec.convert(DecisionTreeRegressor(max_leaf_nodes=leaves).fit(rows, table.number[rows.index]))
    return model


def stages(count: int) -> str:
    """Each stage uses the next one twice, so there are 2 to the power of `count` paths."""
    stage = """subtree stage{0}:
    decision "Go on {0}?":
        "stop": payoff {0}
        "go on" cost 0.1:
            chance "Luck {0}":
                "good" probability 0.6 gain 2: stage{1}
                "bad" probability rest: stage{1}
"""
    middle = "".join(stage.format(at, at + 1) for at in range(count))
    return f"problem stages\n{middle}subtree stage{count}: payoff 40\nstage0\n"


def commands(folder: Path) -> Iterator[tuple[str, list[str]]]:
    def file(name: str, text: str) -> str:
        (folder / name).write_text(text)
        return name

    bands = rule_list(1, [f"x0 < {at}" for at in range(RULES)])
    yield "check: 2,000 bands of one input", ["check", file("bands.tree", bands)]
    yield "check: a decision table of 2,000 rules", ["check", file("table.tree", decision_table())]
    narrow = overlapping(20, 4, narrow=True)
    yield "check: 2,000 rules, 4 ranges of 20 inputs", ["check", file("narrow.tree", narrow)]
    yield "check: 2,000 rules, 3 limits of 10 inputs", ["check", file("wide.tree", overlapping(10, 3, narrow=False))]
    yield "check: 2,000 rules, 6 limits of 50 inputs", ["check", file("many.tree", overlapping(50, 6, narrow=False))]
    # Random rules that only just cover everything are the hardest kind for any solver.
    yield "check: 2,000 rules, 5 limits of 30 inputs", ["check", file("hard.tree", overlapping(30, 5, narrow=False))]
    flat = treec.compile(learned(0, RULES), "tree", style="rules")
    yield "check: 2,000 rules from a learned tree", ["check", file("flat.tree", flat)]
    lines = narrow.splitlines(keepends=True)
    edited = "".join([*lines[: RULES + 1], '    return "edited"\n', *lines[RULES + 2 :]])
    yield "diff: 2,000 rules, one edited", ["diff", "narrow.tree", file("edited.tree", edited)]
    yield (
        "diff: 2,000 rules, one removed",
        ["diff", "narrow.tree", file("fewer.tree", "".join(lines[:100] + lines[102:]))],
    )
    first = learned(0)
    first.save(folder / "first.json")
    learned(1).save(folder / "second.json")
    yield "check: 5,000 leaves", ["check", "first.json"]
    yield "diff: 5,000 leaves, two samples", ["diff", "first.json", "second.json"]
    yield "diff: 5,000 leaves, and as a .tree", ["diff", "first.json", file("same.tree", treec.compile(first, "tree"))]
    yield "solve: 30 shared stages", ["solve", file("stages.tree", stages(30))]


def measure(folder: Path) -> Iterator[tuple[str, float, str]]:
    for title, arguments in commands(folder):
        statuses: list[int] = []

        def run(arguments: list[str] = arguments, statuses: list[int] = statuses) -> None:
            command = [sys.executable, "-m", "treec", *arguments]
            statuses.append(subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=False).returncode)

        seconds = race({title: run}, rounds=2, clock=time.perf_counter)[title]
        yield title, seconds, "solved" if arguments[0] == "solve" and not statuses[-1] else RESULTS[statuses[-1]]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table("Audit and decision analysis", ["Case", "Seconds", "Result"], measure(Path(folder)))


if __name__ == "__main__":
    main()
