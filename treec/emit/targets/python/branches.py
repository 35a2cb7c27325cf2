"""Trees as Python's if/elif/else."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from treec.emit.outline import shared_parts
from treec.emit.statements import Syntax, statements
from treec.emit.targets.python.conversion import needing_conversion
from treec.emit.targets.python.spelling import PythonSpeller, literal
from treec.ir import Feature, Leaf, Model, Node, Subtree, Tree, conditions_in, fold

CHAINED = Syntax("if {}:", "elif {}:", "else:")
UNCHAINED = Syntax("if {}:", "if {}:", "else:")
"""The same where every branch returns. Python's compiler recurses on each `elif`, and gives up in the hundreds."""
MAX_CHAINED = 150
MAX_LINES = 20_000
"""Python compiles one huge function much more slowly than several smaller ones."""
NOT_YET_READ = {
    "number": "{0}.__class__ is not float",
    "category": "{0}.__class__ is not str or not {0}",
    "code": "{0}.__class__ is not int",
    "boolean": "{0}.__class__ is not bool",
}


class Function(NamedTuple):
    call: str
    """The name and the parameters, which serve as the arguments too."""
    body: list[str]


class Writer:
    def __init__(self, model: Model, speller: PythonSpeller) -> None:
        self._model, self._speller = model, speller
        self.helpers: list[Function] = []

    def conversions(self, features: Iterable[Feature]) -> list[str]:
        lines = []
        for feature in features:
            name = self._speller.names[feature.name]
            lines += [f"if {NOT_YET_READ[feature.kind].format(name)}:", f"    {name} = {self._read(feature)}"]
        return lines

    def function_body(self, function: str, root: Subtree, result: Callable[[Leaf], object]) -> list[str]:
        """The whole of a function that takes every feature as it comes, and returns the `result` of a row's leaf."""
        first, late = needing_conversion(root, self._model.features)
        tree = self._returning(root, result)
        if not late:
            return [*self.conversions(first), *tree]
        return [
            *self.conversions(first),
            "try:",
            *(f"    {line}" for line in tree),
            "except (TypeError, ArithmeticError):  # Some number is missing, or is text.",
            f"    return {function}(*_read({', '.join(self._speller.names.values())}))",
        ]

    def additions(self, trees: Sequence[Tree], totals: Sequence[str]) -> list[str]:
        """Statements that add each tree to the totals in turn, or return None if one gives no answer."""
        groups: list[list[str]] = [[]]
        for number, tree in enumerate(trees, 1):
            if len(groups[-1]) > MAX_LINES:
                groups.append([])
            groups[-1] += [f"# Tree {number}", *self._adding(tree, totals)]
        if len(groups) == 1:
            return groups[0]
        sums = ", ".join(totals) + "," * (len(totals) == 1)
        inputs = [self._speller.names[feature.name] for feature in self._model.inputs]
        calls = [self._helper("_trees", [*totals, *inputs], [*group, f"return {sums}"]) for group in groups]
        return [line for call in calls for line in _unless_none(call, [f"{sums} = _found"])]

    def _adding(self, tree: Tree, totals: Sequence[str]) -> list[str]:
        def add(leaf: Leaf | Node) -> list[str]:
            assert isinstance(leaf, Leaf)
            if leaf.value is None:
                return ["return None"]
            if tree.output is not None:
                return [f"{totals[tree.output]} += {literal(leaf.value)}"]
            shares = zip(totals, leaf.scores or (), strict=True)
            return [f"{total} += {literal(score)}" for total, score in shares if score] or ["pass"]

        if _longest_chain(tree.root) <= MAX_CHAINED and not shared_parts(tree.root):
            return statements(tree.root, CHAINED, self._speller.spell, add)
        body = self._returning(tree.root, lambda leaf: leaf.value if tree.output is not None else leaf.scores)
        if tree.output is None:
            added = [f"{total} += _found[{output}]" for output, total in enumerate(totals)]
        else:
            added = [f"{totals[tree.output]} += _found"]
        return _unless_none(self._helper("_tree", self._tested_in(tree.root)[tree.root], body), added)

    def _returning(self, root: Subtree, result: Callable[[Leaf], object]) -> list[str]:
        """Statements that return a leaf's result. Each shared part becomes a helper function."""
        syntax = CHAINED if _longest_chain(root) <= MAX_CHAINED else UNCHAINED
        calls: dict[Node, str] = {}

        def write(subtree: Leaf | Node) -> list[str]:
            return [f"return {literal(result(subtree)) if isinstance(subtree, Leaf) else calls[subtree]}"]

        if parts := shared_parts(root):
            tested = self._tested_in(root)
            for part in parts:
                body = statements(part, syntax, self._speller.spell, write, calls)
                calls[part] = self._helper("_part", tested[part], body)
        return statements(root, syntax, self._speller.spell, write, calls)

    def _helper(self, stem: str, parameters: Iterable[str], body: list[str]) -> str:
        self.helpers.append(Function(f"{stem}{len(self.helpers) + 1}({', '.join(parameters)})", body))
        return self.helpers[-1].call

    def _tested_in(self, root: Subtree) -> dict[Subtree, list[str]]:
        """The variables that each subtree reads."""
        tested: dict[Subtree, list[str]] = {}

        def on_node(node: Node, below: list[list[str]]) -> list[str]:
            own = (self._speller.names[test.feature] for b in node.branches for test in conditions_in(b.guard))
            tested[node] = sorted({*own, *(name for names in below for name in names)})
            return tested[node]

        fold(root, lambda _: list[str](), on_node)
        return tested

    def _read(self, feature: Feature) -> str:
        return f"_{feature.kind}({literal(feature.name)}, {self._speller.names[feature.name]})"


def _longest_chain(root: Subtree) -> int:
    """The most branches that are tried on the way to one leaf."""
    return fold(root, lambda _: 0, lambda node, below: len(node.branches) + max(below))


def _unless_none(call: str, then: Sequence[str]) -> list[str]:
    return [f"_found = {call}", "if _found is None:", "    return None", *then]
