"""A tree as lines of if/elif/else statements, for any language that has them."""

from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

from treec.emit.outline import outline
from treec.ir import Guard, Leaf, Node, Subtree


class Syntax(NamedTuple):
    """The lines for each step, with `{}` where the test goes."""

    if_: str
    elif_: str
    else_: str
    end: str = ""
    indent: str = "    "


def statements(
    root: Subtree,
    syntax: Syntax,
    spell: Callable[[Guard], str],
    write: Callable[[Leaf | Node], Iterable[str]],
    parts: Container[Node] = (),
    depth: int = 0,
) -> list[str]:
    """`write` gives the lines for a leaf, or for the call of one of the shared `parts`."""
    patterns = {"if": syntax.if_, "elif": syntax.elif_, "else": syntax.else_, "end": syntax.end}
    lines = []
    for step, nesting, subject in outline(root, parts):
        margin = syntax.indent * (depth + nesting)
        if isinstance(subject, Leaf | Node):
            lines += [margin + line for line in write(subject)]
        elif pattern := patterns[step].replace("\n", "\n" + margin):
            lines.append(margin + (pattern if subject is None else pattern.replace("{}", spell(subject))))
    return lines
