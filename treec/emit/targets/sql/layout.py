"""Breaking expressions into lines without touching the line breaks inside the user's names and texts."""

from collections.abc import Callable, Sequence

BREAK = "\0"
"""A line break of ours until `finish`. No database takes this character in a query, so no quoted text holds it."""
GROUP = 50


def indent(expression: str, levels: int = 1) -> str:
    """Indent every line but the first."""
    return expression.replace(BREAK, BREAK + "  " * levels)


def finish(sql: str) -> str:
    return sql.replace(BREAK, "\n")


def enclose(expression: str) -> str:
    return f"({indent(BREAK + expression)}{BREAK})" if BREAK in expression else f"({expression})"


def call(function: str, arguments: Sequence[str]) -> str:
    is_long = any(BREAK in argument for argument in arguments)
    return function + enclose(("," + (BREAK if is_long else " ")).join(arguments))


def case(arms: Sequence[tuple[str, str]], otherwise: str | None = None, subject: str = "") -> str:
    lines = [f"WHEN {test} THEN {result}" for test, result in arms] + [f"ELSE {otherwise}"] * (otherwise is not None)
    return f"CASE {subject}".rstrip() + indent("".join(BREAK + line for line in lines)) + BREAK + "END"


def grouped(terms: Sequence[str], most: int, join: Callable[[Sequence[str]], str]) -> Sequence[str]:
    """At most `most` terms: a chain of operators is as deep as it is long, and every parser limits depth."""
    while len(terms) > most:
        terms = [join(terms[start : start + GROUP]) for start in range(0, len(terms), GROUP)]
    return terms
