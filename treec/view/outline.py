"""A tree as indented text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from treec.ir import Condition, Leaf, Model, Node, Row, Subtree, all_of, bottom_up, route, when_false
from treec.ir.nodes import count_uses
from treec.ir.phrases import counted, phrase, phrase_value
from treec.view.forks import arm_taken, count_rules
from treec.view.support import class_shares, describe_confidence, describe_rows
from treec.view.wording import answer_phrase, headline, how_trees_combine, p_value, percent, tree_heading

MAX_BRANCHES_NEGATED = 8
MAX_CLASSES_SHOWN = 6
MAX_INDENT = 400
"""Past this depth a line gives its depth as a number, so that the text does not grow with its square."""
TAKEN = "  ◀"


class _Line(NamedTuple):
    subtree: Subtree
    test: str
    rails: tuple[bool, ...]
    """For each level above, whether more branches follow."""
    depth: int
    first_rule: int
    taken: bool


def outline(model: Model, indices: Sequence[int], depth: int | None, row: Row | None, numbered: bool) -> str:
    """A row's path is marked, and shown below `depth` too. Shared subtrees are written once."""
    lines = [f"# {line}" for line in (headline(model), *how_trees_combine(model))]
    if any(_order_matters(node) for index in indices for node in bottom_up(model.trees[index].root)):
        lines.append("# Of a node's branches, the first that is true takes the row.")
    for index in indices:
        lines += ["", f"# {tree_heading(model, index)}"] if model.ensemble else [""]
        lines += _lines_of(model, model.trees[index].root, depth, row, numbered)
    return "\n".join(lines) + "\n"


def _order_matters(subtree: Subtree) -> bool:
    return isinstance(subtree, Node) and len(subtree.branches) > 1


def _lines_of(model: Model, root: Subtree, depth: int | None, row: Row | None, numbered: bool) -> Iterator[str]:
    rules, uses = count_rules(root), count_uses(bottom_up(root))
    parts: dict[Subtree, int] = {}
    stack = [_Line(root, "all rows", (), 0, 1, row is not None)]
    while stack:
        subtree, test, rails, level, first_rule, taken = line = stack.pop()
        # What is shared has the rows of all the branches that lead to it.
        facts = [rows + " in all" * (uses[subtree] > 1) for rows in describe_rows(model, subtree, root)]
        if isinstance(subtree, Leaf):
            test += f" → {answer_phrase(model, subtree)}"
            facts = [*[f"rule {first_rule}"] * numbered, *facts, *describe_confidence(model, subtree)]
        elif subtree in parts and not taken:
            test += f" → as in part {parts[subtree]}"
        elif depth is not None and level >= depth and not taken:
            test += f" → … {counted(rules[subtree], 'leaf', 'leaves')}"
        else:
            if uses[subtree] > 1:
                facts.insert(0, f"part {parts.setdefault(subtree, len(parts) + 1)}")
            facts += _describe_shares(model, subtree) + p_value(subtree.stats)
            stack += reversed(list(_lines_below(line, subtree, rules, row)))
        yield _indent(rails, level) + test + (f"  [{'; '.join(facts)}]" if facts else "") + TAKEN * taken
    if row is not None and route(root, row)[-1] not in rules:
        yield f"No branch takes the row there, so it gets no answer.{TAKEN}"


def _lines_below(line: _Line, node: Node, rules: dict[Subtree, int], row: Row | None) -> Iterator[_Line]:
    tests = [*(phrase(branch.guard) for branch in node.branches), _otherwise(node)]
    arm = arm_taken(node, row) if line.taken and row is not None else None
    first_rule, children = line.first_rule, node.children
    for at, (test, child) in enumerate(zip(tests, children, strict=False)):
        rails = (*line.rails[: MAX_INDENT - 1], at < len(children) - 1)
        yield _Line(child, test, rails, line.depth + 1, first_rule, at == arm)
        first_rule += rules[child]


def _otherwise(node: Node) -> str:
    if len(node.branches) <= MAX_BRANCHES_NEGATED:
        rest = all_of(when_false(branch.guard) for branch in node.branches)
        if isinstance(rest, Condition):
            return phrase(rest)
    return "otherwise"


def _indent(rails: Sequence[bool], depth: int) -> str:
    if not rails:
        return ""
    drawn = "".join("│  " if more else "   " for more in rails[:-1]) + ("├─ " if rails[-1] else "└─ ")
    return drawn + f"(depth {depth}) " * (depth > MAX_INDENT)


def _describe_shares(model: Model, node: Node) -> list[str]:
    shares = class_shares(model, node)
    if not 0 < len(shares) <= MAX_CLASSES_SHOWN:
        return []
    named = zip(model.classes, shares, strict=True)
    return [", ".join(f"{phrase_value(label)}: {percent(share)}" for label, share in named if share)]
