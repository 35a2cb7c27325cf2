"""The Bash target: one script for Bash 3.2 and later, which runs no other program."""

import re
import struct
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from treec.emit import filters, shell
from treec.emit.program import Program
from treec.emit.statements import Syntax
from treec.emit.templates import fill
from treec.ir import Ensemble, Leaf, Tree, UnsupportedError, bottom_up, format_value
from treec.ir.features import EXPECTED
from treec.ir.spelling import Joined, Term

SUFFIX = ".sh"
COMMAND = ("bash",)

LANGUAGE = shell.Language(
    Syntax("if {}; then", "elif {}; then", "else", "fi", indent="  "),
    call="part_{}",
    resume=("else", "  _undecided=1", "fi", "if ((!_undecided || (_undecided = 0))); then", "  : # Decided above."),
)
OPERATORS = {"<": "-lt", "<=": "-le", ">": "-gt", ">=": "-ge", "==": "-eq", "!=": "-ne"}
MAX_TREES = 90_000
MAX_SCORE = 10**18


class Reserved:
    """Bash's keywords, and the variables that it or the C library reads or sets."""

    PATTERN = re.compile(
        r"(BASH|COMP|HIST|LC|LD|MAIL|OPT|PROMPT|READLINE|TERM|TEXTDOMAIN)([A-Z_]*[A-Z])?|PS[0-4]|CDPATH|CHILD_MAX|COLUMNS"
        r"|COPROC|DIRSTACK|EMACS|ENV|EPOCHREALTIME|EPOCHSECONDS|E?UID|FCEDIT|F?IGNORE|(EXEC|GLOB)IGNORE|GLOBSORT|FUNCNAME"
        r"|FUNCNEST|GROUPS|HOME|HOST(FILE|NAME|TYPE)|IFS|IGNOREEOF|INPUTRC|LANG|LANGUAGE|LINENO|LINES|LOCPATH|MACHTYPE"
        r"|MAPFILE|OLDPWD|OSTYPE|PATH|PIPESTATUS|POSIXLY_CORRECT|POSIX_PEDANTIC|PPID|PWD|S?RANDOM|REPLY|SECONDS|SHELL"
        r"|SHELLOPTS|SHLVL|TIMEFORMAT|TMOUT|TMPDIR|TZ|auto_resume|histchars|ignoreeof|answer"
        r"|case|coproc|do|done|elif|else|esac|fi|for|function|if|in|select|then|time|until|while"
    )

    def __contains__(self, name: object) -> bool:
        return bool(self.PATTERN.fullmatch(str(name)))


def render(program: Program) -> str:
    model = program.model
    inputs = shell.inputs_of(model, Reserved())
    by_bits = model.ensemble is not None and program.style is None
    speller = (_BitsSpeller if by_bits else _Speller)(inputs)
    trees = program.trees()
    sums = model.ensemble and _Sums(program, model.ensemble, trees)

    def write(tree: Tree, leaf: Leaf) -> list[str]:
        return [sums.add(tree, leaf) if sums else f"answer={quote(shell.answer_text(program.cells(leaf)))}"]

    body, parts = shell.tree_lines(trees, LANGUAGE, speller, write)
    return fill(
        "bash.jinja",
        program=program,
        model=model,
        inputs=inputs,
        kinds={input.kind for input in inputs},
        body=body,
        parts=parts,
        sums=sums,
        by_bits=by_bits,
        compares=speller.compares,
        expected=EXPECTED,
        filters=filters,
        shell=shell,
        quote=quote,
    )


def quote(text: str) -> str:
    """One word that stands for the text, in the plainest form that shellcheck has no doubts about."""
    if not text.isprintable() or re.search(r"[‘’“”]|^~", text):
        escapes = {"\n": r"\n", "\t": r"\t", "\\": r"\\", "'": r"\'"}
        return "$'" + "".join(escapes.get(c, c if " " <= c < "~" else shell.escape_bytes(c)) for c in text) + "'"
    if re.search(r"['$`\\]", text):
        return '"' + re.sub(r'["$`\\]', r"\\\g<0>", text) + '"'
    return f"'{text}'"


class _Speller(shell.ShellSpeller):
    """Inputs hold text, which is empty if missing. The script's `is` compares numbers."""

    GROUP = "{{ {}; }}"
    compares = False

    def compare(self, feature: str, operator: str, number: float) -> Term:
        self.compares = True
        written = format_value(number).replace("inf", "1e999")
        return f'is "${self.variables[feature]}" {OPERATORS[operator]} {written}'

    def member(self, feature: str, listed: Sequence[Any], negated: bool) -> Term:
        word, operator = (self.AND, "!=") if negated else (self.OR, "==")
        if feature in self.numbers:
            return Joined(word, [self.compare(feature, operator, number) for number in listed])
        variable = self.variables[feature]
        patterns = [quote(str(value)) for value in listed]
        if len(listed) > 1 and all(re.fullmatch(r"'[\w .,:/-]+'", pattern) for pattern in patterns):
            patterns = [f"@({'|'.join(run)})" for run in shell.in_runs(patterns)]
        present = f"-n ${variable} && " if negated else ""
        return Joined(word, [f"[[ {present}${variable} {operator} {pattern} ]]" for pattern in patterns])

    def boolean(self, feature: str, value: bool) -> Term:
        return f"[[ ${self.variables[feature]} == {format_value(value)} ]]"

    def missing(self, feature: str, negated: bool) -> Term:
        return f"[[ {'-n' if negated else '-z'} ${self.variables[feature]} ]]"


class _BitsSpeller(_Speller):
    """An ensemble tests each number many times, so the script first turns it into an integer of the same order."""

    def compare(self, feature: str, operator: str, number: float) -> Term:
        variable = self.variables[feature]
        (bits,) = struct.unpack("q", struct.pack("d", abs(number)))
        present = f" && {variable} != _MISSING" if operator in (">", ">=", "!=") else ""
        return f"(({variable} {operator} {-bits if number < 0 else bits}{present}))"

    def missing(self, feature: str, negated: bool) -> Term:
        if feature not in self.numbers:
            return super().missing(feature, negated)
        return f"(({self.variables[feature]} {'!=' if negated else '=='} _MISSING))"


class _Sums:
    """An ensemble's scores in fixed point, with the divisor and the scale multiplied into every amount."""

    UNIT = 10**14
    """A score is a whole number and a count of 1 / UNIT, each a 64-bit integer."""

    def __init__(self, program: Program, ensemble: Ensemble, trees: Sequence[Tree]) -> None:
        self.factor = Fraction(1 if program.raw else ensemble.scale) / Fraction(ensemble.divisor)
        self.link = "identity" if program.raw else ensemble.link
        # The sigmoid of one score for two classes is the softmax of zero and that score.
        self.offset = int(not program.raw and len(ensemble.base) < len(program.model.classes))
        if self.offset:
            self.link = "softmax"
        self.base = [self._split(score) for score in (0.0,) * self.offset + ensemble.base]
        self._check_size(ensemble, trees)

    def add(self, tree: Tree, leaf: Leaf) -> str:
        if leaf.value is None:
            return "_unanswered=1"
        additions = [
            f"{total}[{output + self.offset}] += {count}"
            for output, amount in shell.amounts_of(tree, leaf)
            for total, count in zip(("_whole", "_fraction"), self._split(amount), strict=True)
            if count
        ]
        return f"(({', '.join(additions)}))" if additions else ":"

    def _split(self, amount: float) -> tuple[int, int]:
        top, bottom = amount.as_integer_ratio()
        top, bottom = abs(top) * self.factor.numerator, bottom * self.factor.denominator
        whole, fraction = divmod((2 * top * self.UNIT + bottom) // (2 * bottom), self.UNIT)
        return (-whole, -fraction) if amount < 0 else (whole, fraction)

    def _check_size(self, ensemble: Ensemble, trees: Sequence[Tree]) -> None:
        if len(trees) > MAX_TREES:
            raise UnsupportedError(f"Bash adds up at most {MAX_TREES:,} trees; compile to awk instead")
        largest = max(map(abs, ensemble.base))
        for tree in trees:
            leaves = [leaf for leaf in bottom_up(tree.root) if isinstance(leaf, Leaf)]
            largest += max((abs(amount) for leaf in leaves for _, amount in shell.amounts_of(tree, leaf)), default=0)
        if largest > MAX_SCORE / self.factor:
            raise UnsupportedError(f"the scores may pass {MAX_SCORE:.0e}, too large for Bash; compile to awk instead")
