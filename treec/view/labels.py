"""The short words on a picture's questions and arms."""

from collections.abc import Sequence
from typing import Any

from treec.ir import And, Categories, Condition, Feature, Guard, Or, ValueSet, format_value
from treec.ir.phrases import phrase, printable
from treec.ir.spelling import Speller, Term
from treec.view.wording import plain_value

MAX_LISTED = 8
MAX_NUMBER_LETTERS = 12


def short_number(number: float) -> str:
    """Exact, or marked as rounded: an imported 32-bit threshold takes 17 digits."""
    exact = format_value(number)
    return exact if len(exact) <= MAX_NUMBER_LETTERS else f"about {number:.6g}"


class _ReplySpeller(Speller):
    """Leaves out the feature, which the fork names."""

    TRUE, FALSE = "always", "never"

    def compare(self, feature: str, operator: str, number: float) -> Term:
        return f"{operator.replace('<=', '≤').replace('>=', '≥')} {short_number(number)}"

    def member(self, feature: str, listed: Sequence[Any], negated: bool) -> Term:
        shown = ", ".join(map(plain_value, listed[:MAX_LISTED]))
        shown += f" and {len(listed) - MAX_LISTED:,} more" * (len(listed) > MAX_LISTED)
        return ("not " if len(listed) == 1 else "none of ") * negated + shown

    def boolean(self, feature: str, value: bool) -> Term:
        return format_value(value)

    def missing(self, feature: str, negated: bool) -> Term:
        return "not missing" if negated else "missing"

    def join(self, word: str, texts: Sequence[str]) -> str:
        return (f"\n{word} " if word == self.OR else f" {word} ").join(texts)


def question_text(question: Feature | Guard) -> str:
    return printable(question.name) if isinstance(question, Feature) else _guard_text(question, nested=False)


def _guard_text(guard: Guard, nested: bool) -> str:
    """With a line for each condition."""
    if isinstance(guard, And | Or) and guard.parts:
        text = ("\nand " if isinstance(guard, And) else "\nor ").join(_guard_text(part, True) for part in guard.parts)
    elif isinstance(guard, Condition) and guard.values.missing and guard.values.has_present and ~guard.values:
        text = f"{phrase(Condition(guard.feature, guard.values.with_missing(False)))} or missing"
    else:
        text = phrase(guard)
    return f"({text})" if nested and (" or " in text or "\n" in text) else text


def reply_text(question: Feature | Guard, reply: ValueSet | bool) -> str:
    if isinstance(reply, bool):
        return "yes" if reply else "no"
    assert isinstance(question, Feature)
    speller = _ReplySpeller()
    if isinstance(reply, Categories) and reply.inverted:
        known = [level for level in question.levels if level in reply]
        if 0 < len(known) <= len(reply.listed):
            return f"{speller.member('', known, False)}\nor unseen" + " or missing" * reply.missing
    return speller.text(speller.condition("", reply))
