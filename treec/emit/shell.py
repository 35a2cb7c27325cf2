"""What the Bash and awk targets have in common: their inputs, their CSV rows and the shape of their trees."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

from treec.emit.names import identifiers
from treec.emit.outline import shared_parts
from treec.emit.statements import Syntax, statements
from treec.ir import (
    Kind,
    Leaf,
    Model,
    Node,
    Tree,
    UnsupportedError,
    format_value,
)
from treec.ir.spelling import Joined, Speller, Term

LONGEST_RUN = 50
"""Shells and awks parse and run chains by recursion, so longer runs of `elif`s or of terms are broken up."""
MOST_TREES_IN_A_LIST = 500
MARKS = "|/~" + "".join(map(chr, range(2, 32)))


class Input(NamedTuple):
    number: int
    name: str
    variable: str
    kind: Kind
    known: str
    """The texts that need no cleaning, each between two `mark`s. The empty text is one of them."""
    mark: str
    counted: bool
    """Whether a value that is not known is reported as unseen."""
    optional: bool
    """Whether it may be left out of the arguments."""


def inputs_of(model: Model, reserved: Container[str]) -> list[Input]:
    variables = identifiers([feature.name for feature in model.inputs], reserved, ascii_only=True)
    return [_input(model, number, variables[feature.name]) for number, feature in enumerate(model.inputs)]


def _input(model: Model, number: int, variable: str) -> Input:
    feature = model.inputs[number]
    values = (False, True) if feature.kind == "boolean" else sorted(model.known_categories.get(feature.name, ()))
    texts = [format_value(value) for value in values]
    used = set("".join(texts))
    mark = next((mark for mark in MARKS if mark not in used), None)
    if mark is None:
        raise UnsupportedError(f"the categories of {feature.name!r} hold every control character; a shell needs one")
    known = mark.join(["", "", *texts, ""])
    optional = not feature.required and _is_hand_written(model)
    return Input(number, feature.name, variable, feature.kind, known, mark, bool(feature.levels), optional)


def _is_hand_written(model: Model) -> bool:
    """A learned model takes missing values too, but there a forgotten argument is far more likely a slip."""
    root = model.trees[0].root
    return isinstance(root, Node) and root.branches[0].line is not None


def untested_names(model: Model) -> list[str]:
    tested = {feature.name for feature in model.inputs}
    return [feature.name for feature in model.features if feature.name not in tested]


def csv_row(values: Iterable[object]) -> str:
    cells = map(format_value, values)
    return ",".join('"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in cells)


def answer_text(cells: Sequence[object]) -> str:
    """A lone cell stays as it is, since the script quotes it only when it writes CSV."""
    return format_value(cells[0]) if len(cells) == 1 else csv_row(cells)


def needs_quotes(text: str) -> bool:
    return any(letter in text for letter in ',"\r\n')


def escape_bytes(letter: str) -> str:
    """In octal, which both languages read in any locale."""
    if letter == "\0":
        raise UnsupportedError("a name, category or label holds a NUL character, which a shell cannot store")
    return "".join(f"\\{byte:03o}" for byte in letter.encode(errors="surrogatepass"))


def amounts_of(tree: Tree, leaf: Leaf) -> list[tuple[int, float]]:
    """What an ensemble's leaf adds to each raw score."""
    amounts = enumerate(leaf.scores or ()) if tree.output is None else [(tree.output, float(leaf.value or 0))]
    return [(output, amount) for output, amount in amounts if amount]


def in_runs(items: Sequence[str]) -> list[Sequence[str]]:
    return [items[start : start + LONGEST_RUN] for start in range(0, len(items), LONGEST_RUN)]


class ShellSpeller(Speller):
    AND, OR = "&&", "||"
    GROUP = "({})"

    def __init__(self, inputs: Sequence[Input]) -> None:
        self.numbers = {input.name for input in inputs if input.kind == "number"}
        self.variables = {input.name: input.variable for input in inputs}

    def text(self, term: Term) -> str:
        if isinstance(term, str):
            return term
        texts = [self._text_within(term.word, part) for part in term.terms]
        while len(texts) > LONGEST_RUN:
            texts = [self.GROUP.format(self.join(term.word, run)) for run in in_runs(texts)]
        return self.join(term.word, texts)

    def _text_within(self, word: str, term: Term) -> str:
        while isinstance(term, Joined) and len(term.terms) == 1:
            term = term.terms[0]
        text = self.text(term)
        return text if isinstance(term, str) or term.word == word else self.GROUP.format(text)


class Language(NamedTuple):
    syntax: Syntax
    call: str
    """The call of a shared part, with `{}` for its number."""
    resume: Sequence[str]
    """Lines that end a chain and begin another, whose `elif`s are tried only if no branch was taken."""


def tree_lines(
    trees: Sequence[Tree], language: Language, speller: Speller, write: Callable[[Tree, Leaf], Iterable[str]]
) -> tuple[list[str], list[list[str]]]:
    """The lines of all the trees, and those of each shared part, which is numbered by its place from 1."""
    bodies: list[list[str]] = []
    parts: list[list[str]] = []
    for tree in trees:
        numbers = {part: number for number, part in enumerate(shared_parts(tree.root), len(parts) + 1)}

        def line(end: Leaf | Node, tree: Tree = tree, numbers: dict[Node, int] = numbers) -> Iterable[str]:
            return write(tree, end) if isinstance(end, Leaf) else [language.call.format(numbers[end])]

        *shared, body = (
            _with_short_chains(statements(root, language.syntax, speller.spell, line, numbers), language)
            for root in (*numbers, tree.root)
        )
        parts += shared
        bodies.append(body)
    return bodies[0] if len(bodies) == 1 else _in_turn(bodies), parts


def _in_turn(bodies: Sequence[list[str]]) -> list[str]:
    """Both languages take braces around statements, which keeps any one list of them short."""
    lines = []
    for start in range(0, len(bodies), MOST_TREES_IN_A_LIST):
        run = enumerate(bodies[start : start + MOST_TREES_IN_A_LIST], start + 1)
        listed = [line for number, body in run for line in (f"# Tree {number}", *body)]
        lines += ["{", *listed, "}"] if len(bodies) > MOST_TREES_IN_A_LIST else listed
    return lines


def _with_short_chains(lines: Sequence[str], language: Language) -> list[str]:
    opening, continuing = (pattern.partition("{}")[0] for pattern in (language.syntax.if_, language.syntax.elif_))
    arms: dict[str, int] = {}
    shortened: list[str] = []
    for line in lines:
        statement = line.lstrip()
        margin = line[: len(line) - len(statement)]
        if statement.startswith(opening):
            arms[margin] = 0
        elif statement.startswith(continuing):
            arms[margin] += 1
            if arms[margin] % LONGEST_RUN == 0:
                shortened += [margin + added for added in language.resume]
        shortened.append(line)
    return shortened
