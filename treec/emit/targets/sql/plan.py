"""The expressions that give a program's columns, and the helper columns that they rest on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count

from treec.emit.names import identifiers
from treec.emit.outline import expect_writable
from treec.emit.program import READABLE_NESTING, Program
from treec.emit.targets.sql.cases import limit_nesting, write_case
from treec.emit.targets.sql.conditions import SqlSpeller
from treec.emit.targets.sql.dialect import Dialect
from treec.emit.targets.sql.layout import enclose
from treec.emit.targets.sql.options import Storage
from treec.emit.targets.sql.readings import Reading, read_column
from treec.ir import Condition, Leaf, Subtree, Tree, UnsupportedError, ValueSet, bottom_up, conditions_in, count_paths
from treec.ir.guards import guard_depth

HELPER = "_treec_"
MAX_HELPERS = 1000
"""In one step, which leaves room for the table's own columns under every engine's limit."""
MANY_LEAVES = 1500
"""From here on, a pass over the rows beforehand saves more than it costs."""
GROUP_DEPTH = 8
MAX_LEAVES_UNWRAPPED = 4
ENSEMBLE_NESTING = 3
"""How many CASEs may go around an ensemble's trees: for a wrong type, the label, and overflow."""


class Plan:
    """With `in_steps`, a value that is used twice gets a helper column. Otherwise it is written out each time.

    `columns` has the quoted column or parameter of each input, and `storage` what is declared about it.
    """

    def __init__(
        self,
        program: Program,
        dialect: Dialect,
        columns: Mapping[str, str],
        storage: Mapping[str, Storage],
        in_steps: bool,
    ) -> None:
        self.program, self.dialect, self.in_steps = program, dialect, in_steps
        self.steps: list[dict[str, str]] = []
        """Each step's helper columns may use the table's, and those of earlier steps."""
        model = program.model
        room = self.dialect.max_nesting - (ENSEMBLE_NESTING if model.ensemble else 0)
        self.trees = self.program.trees(min(room, READABLE_NESTING))
        for tree in self.trees:
            expect_writable(tree.root)
        self.leaves = sum(count_paths(tree.root) for tree in self.trees)
        self._wrapping = next((pattern for least, pattern in dialect.large_trees if self.leaves >= least), None)
        tested, parentheses = _survey(self.trees)
        readings = {
            feature.name: read_column(
                self.dialect, feature, columns[feature.name], storage.get(feature.name), tested[feature.name]
            )
            for feature in model.inputs
        }
        self.refusals = [reading.wrong for reading in readings.values() if reading.wrong]
        reads_often = model.ensemble or self.leaves >= MANY_LEAVES
        if self.in_steps and self.hides_helpers and reads_often and len(readings) <= MAX_HELPERS:
            readings |= self._read_once(readings)
        self._speller = SqlSpeller(self.dialect, {feature.name: feature.kind for feature in model.inputs}, readings)
        self._fit(room - any("CASE" in reading.value for reading in readings.values()), parentheses)

    @property
    def hides_helpers(self) -> bool:
        return bool(self.dialect.hide or self.dialect.lateral)

    def step(self, expressions: Mapping[str, str]) -> list[str]:
        """A way to refer to each expression."""
        if not self.in_steps:
            return [enclose(expression) for expression in expressions.values()]
        if expressions:
            self.steps.append({HELPER + name: expression for name, expression in expressions.items()})
        return [HELPER + name for name in expressions]

    def helper(self, name: str) -> str | None:
        """The helper column that an earlier step made by this name."""
        return HELPER + name if any(HELPER + name in step for step in self.steps) else None

    def case(self, root: Subtree, refusals: Sequence[str] = ()) -> str:
        text = write_case(root, self._speller.spell, self.dialect.literal, refusals)
        return self._wrapping.format(text) if self._wrapping and count_paths(root) > MAX_LEAVES_UNWRAPPED else text

    def group_rows(self) -> None:
        """For a large model, sort the rows by their way through the top of the first tree. The query sorts back."""
        if self.dialect.groups_rows and self.leaves >= MANY_LEAVES and self.program.style != "rules":
            groups = count()

            def top(subtree: Subtree, depth: int) -> Subtree:
                if isinstance(subtree, Leaf) or not depth:
                    return Leaf(next(groups))
                return subtree.with_children([top(child, depth - 1) for child in subtree.children])

            group = self.case(top(self.trees[0].root, GROUP_DEPTH))
            self.step({"order": "row_number() OVER ()", "group": group})

    def _read_once(self, readings: Mapping[str, Reading]) -> dict[str, Reading]:
        """Helper columns for the inputs that take work to read."""
        cleaned: dict[str, Reading] = {}
        for feature in self.program.model.inputs:
            reading = readings[feature.name]
            if reading.strays and self.dialect.without_strays:
                value = self.dialect.without_strays.format(reading.value)
                cleaned[feature.name] = Reading(value, storage=reading.storage or "double")
            elif feature.kind in ("category", "boolean"):
                cleaned[feature.name] = reading
        names = identifiers(cleaned, (), ascii_only=True)
        helpers = self.step(
            {f"{names[name][:40].lower()}_{at}": cleaned[name].value for at, name in enumerate(names, 1)}
        )
        return {name: cleaned[name]._replace(value=helper) for name, helper in zip(cleaned, helpers, strict=True)}

    def _fit(self, room: int, parentheses: int) -> None:
        if self.dialect.typeless:
            # SQLite's parser has one stack for CASEs, which take five places, and parentheses, which take three.
            room -= (3 * parentheses + 4) // 5
        if room < 1:
            raise UnsupportedError(
                f"a test nests and, or and not {parentheses} deep, which is more than {self.dialect.title} can parse; "
                "--style rules writes it flat"
            )
        self.trees = [tree.with_root(limit_nesting(tree.root, room)) for tree in self.trees]


def _survey(trees: Sequence[Tree]) -> tuple[dict[str, set[ValueSet]], int]:
    """The sets that each feature is tested for, and the depth of the deepest guard."""
    tested: dict[str, set[ValueSet]] = defaultdict(set)
    depth = 0
    for tree in trees:
        for node in bottom_up(tree.root):
            for branch in () if isinstance(node, Leaf) else node.branches:
                if not isinstance(branch.guard, Condition):
                    depth = max(depth, guard_depth(branch.guard))
                for condition in conditions_in(branch.guard):
                    tested[condition.feature].add(condition.values)
    return tested, depth


def leaves_of(root: Subtree) -> list[Leaf]:
    return [leaf for leaf in reversed(bottom_up(root)) if isinstance(leaf, Leaf)]
