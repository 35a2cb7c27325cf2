"""The awk target: one POSIX awk program, for scoring many rows in a shell."""

import sys
from collections.abc import Sequence
from typing import Any

from treec.emit import filters, shell
from treec.emit.program import Program
from treec.emit.statements import Syntax
from treec.emit.templates import fill
from treec.ir import Leaf, Tree, format_value
from treec.ir.features import EXPECTED
from treec.ir.spelling import Joined, Term

SUFFIX = ".awk"
COMMAND = ("awk", "-f")

LANGUAGE = shell.Language(
    Syntax("if ({}) {", "} else if ({}) {", "} else {", "}", indent="  "),
    call="_part_{}()",
    resume=("} else {", "  _undecided = 1", "}", "if (!_undecided || (_undecided = 0)) {", "  # Decided above."),
)
RESERVED = """
    answer BEGIN BEGINFILE END ENDFILE break case continue default delete do else eval exit for func function getline if
    in include load namespace next nextfile print printf return switch while and asort asorti atan2 bindtextdomain close
    compl cos dcgettext dcngettext exp fflush gensub gsub index int isarray length log lshift match mkbool mktime or
    patsplit rand rshift sin split sprintf sqrt srand strftime strtonum sub substr system systime tolower toupper typeof
    xor ARGC ARGIND ARGV BINMODE CONVFMT ENVIRON ERRNO FIELDWIDTHS FILENAME FNR FPAT FS FUNCTAB IGNORECASE LINT NF NR
    OFMT OFS ORS PREC PROCINFO RLENGTH ROUNDMODE RS RSTART RT SUBSEP SYMTAB TEXTDOMAIN
"""
LONGEST_STRING = 500
"""mawk cannot read a literal of more than some thousands of bytes."""


def render(program: Program) -> str:
    inputs = shell.inputs_of(program.model, RESERVED.split())

    def write(tree: Tree, leaf: Leaf) -> list[str]:
        if program.model.ensemble is None:
            return [f"answer = {quote(shell.answer_text(program.cells(leaf)))}"]
        additions = [f"_score_{output} += {literal(amount)}" for output, amount in shell.amounts_of(tree, leaf)]
        return ["_unanswered = 1"] if leaf.value is None else additions

    body, parts = shell.tree_lines(program.trees(), LANGUAGE, _Speller(inputs), write)
    values = {"inputs": inputs, "body": body, "parts": parts, "expected": EXPECTED}
    return fill(
        "awk.jinja",
        program=program,
        model=program.model,
        filters=filters,
        shell=shell,
        quote=quote,
        literal=literal,
        **values,
    )


def quote(text: str) -> str:
    escapes = {"\n": r"\n", "\t": r"\t", "\\": r"\\", '"': r"\""}
    letters = [escapes.get(letter, letter if letter.isprintable() else shell.escape_bytes(letter)) for letter in text]
    starts = range(0, len(letters) or 1, LONGEST_STRING)
    return " ".join('"' + "".join(letters[start : start + LONGEST_STRING]) + '"' for start in starts)


def literal(number: float) -> str:
    """Not every awk can read an infinite or subnormal literal."""
    written = format_value(number).replace("inf", "1e999")
    return written if not number or sys.float_info.min < abs(number) <= sys.float_info.max else f'_double("{written}")'


class _Speller(shell.ShellSpeller):
    """A missing number is held as infinity, so `<` and `<=` fail unaided. Other inputs are text, empty if missing."""

    def compare(self, feature: str, operator: str, number: float) -> Term:
        test = f"{self.variables[feature]} {operator} {literal(number)}"
        return test if operator in ("<", "<=") else Joined(self.AND, [test, self.missing(feature, True)])

    def member(self, feature: str, listed: Sequence[Any], negated: bool) -> Term:
        word, operator = (self.AND, "!=") if negated else (self.OR, "==")
        variable, texts = self.variables[feature], [str(value) for value in listed]
        if feature in self.numbers:
            tests = [f"{variable} {operator} {literal(number)}" for number in listed]
        elif len(texts) > 3 and "|" not in "".join(texts):
            tests = [f"{'!' * negated}_among({variable}, {quote('|'.join(['', *texts, '']))})"]
        else:
            tests = [f"{variable} {operator} {quote(text)}" for text in texts]
        if negated or float("inf") in listed:
            return Joined(self.AND, [Joined(word, tests), self.missing(feature, True)])
        return Joined(word, tests)

    def boolean(self, feature: str, value: bool) -> Term:
        return f'{self.variables[feature]} == "{format_value(value)}"'

    def missing(self, feature: str, negated: bool) -> Term:
        if feature in self.numbers:
            return f"{'' if negated else '!'}_has_{self.variables[feature]}"
        return f'{self.variables[feature]} {"!=" if negated else "=="} ""'
