"""Names, values and guards in the words of the tree language, which is how treec shows them to people.

A phrase is one line of printable characters, whatever the user's text holds.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from treec.ir.features import format_value
from treec.ir.guards import Guard
from treec.ir.spelling import Speller, Term
from treec.ir.values import Bound

KEYWORDS = frozenset(
    {"and", "or", "not", "in", "is", "missing", "true", "false", "nothing"}
    | {"tree", "input", "classes", "optional", "if", "elif", "else", "return", "with"}
)


def printable(text: str) -> str:
    """The text with line breaks, controls and invisible characters escaped as in JSON."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in text).replace(
        "\x7f", r"\u007f"
    )


def is_bare_name(name: str) -> bool:
    return not name.startswith(".") and name.replace(".", "_").isidentifier() and name.isprintable()


def phrase_name(name: str) -> str:
    if is_bare_name(name) and name not in KEYWORDS:
        return name
    return "`" + printable(name.replace("\\", "\\\\").replace("`", "\\`")) + "`"


def phrase_value(value: object) -> str:
    """A category, number or label; `None` is the answer `nothing`."""
    if isinstance(value, str):
        return printable(json.dumps(value, ensure_ascii=False))
    return "nothing" if value is None else format_value(value)


def phrase_set(values: Iterable[object]) -> str:
    return "{" + ", ".join(map(phrase_value, values)) + "}"


def counted(number: float, noun: str, plural: str = "") -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,.10g} {noun if number == 1 else plural or noun + 's'}"


class _Phraser(Speller):
    def compare(self, feature: str, operator: str, number: float) -> Term:
        return f"{phrase_name(feature)} {operator} {format_value(number)}"

    def between(self, feature: str, low: Bound, high: Bound) -> Term:
        first, second = ("<=" if bound.closed else "<" for bound in (low, high))
        return f"{format_value(low.value)} {first} {phrase_name(feature)} {second} {format_value(high.value)}"

    def member(self, feature: str, listed: Sequence[Any], negated: bool) -> Term:
        if len(listed) == 1:
            return f"{phrase_name(feature)} {'!=' if negated else '=='} {phrase_value(listed[0])}"
        return f"{phrase_name(feature)} {'not in' if negated else 'in'} {phrase_set(listed)}"

    def boolean(self, feature: str, value: bool) -> Term:
        # `not x` would also be true for a missing x.
        return phrase_name(feature) if value else f"{phrase_name(feature)} == false"

    def missing(self, feature: str, negated: bool) -> Term:
        return f"{phrase_name(feature)} is {'not missing' if negated else 'missing'}"

    def negation(self, guard: Guard) -> Term:
        inner = self.spell(guard)
        return f"not {inner}" if is_bare_name(inner) else f"not ({inner})"


phrase = _Phraser().spell
"""A guard as text, such as `18 <= age < 65 and (income > 100 or income is missing)`."""
