"""What a tree's `return`s give: its classes, and its leaves."""

import re
from collections.abc import Sequence

from lark import Token

from treec.dsl.inputs import number_of
from treec.dsl.syntax import error_at, text_of
from treec.ir import Label, Leaf, did_you_mean
from treec.ir.phrases import phrase_value

SUM_TOLERANCE = 0.02
"""Probabilities are kept as written, and people round them: 0.33 three times is fine."""
PYTHON_WORDS = {"True": "true", "False": "false", "None": "nothing"}


class Answers:
    def __init__(self, declared: Sequence[Token] | None, returned: Sequence[Token]) -> None:
        """Without `classes`, a tree that returns texts or booleans has those as its classes."""
        self._words = {str(token) for token in declared or () if token.type == "NAME"}
        labels = [(token, label) for token in declared or returned if (label := self._label(token)) is not None]
        for token, label in labels:
            if _describe_type(label) != _describe_type(labels[0][1]):
                first = f"line {labels[0][0].line} has {_describe_type(labels[0][1])}"
                raise error_at(
                    token, f"a tree's answers are of one type, but this is {_describe_type(label)} and {first}"
                )
        are_classes = declared or (labels and isinstance(labels[0][1], str | bool))
        self.classes: tuple[Label, ...] = tuple(sorted({label for _, label in labels})) if are_classes else ()
        self._known = {(_describe_type(label), label): label for label in self.classes}

    def leaf(self, keyword: Token, value: Token, scores: Sequence[tuple[Token, Token]] | None) -> Leaf:
        label = self._label(value)
        if label is not None and self.classes:
            return Leaf(self._class(value), self._scores(scores) if scores else None, line=keyword.line)
        if scores:
            cause = "'nothing' has no probabilities" if label is None else "declare them, as in: classes {2, 4}"
            raise error_at(value, f"probabilities are for classes; {cause}")
        return Leaf(None if label is None else number_of(value), line=keyword.line)

    def _label(self, token: Token) -> Label | None:
        if token.type == "NUMBER":
            number = number_of(token)
            return int(token) if re.fullmatch(r"[+-]?[0-9]{1,20}", token) else number
        if token.type == "NAME" and token in ("true", "false", "nothing"):
            return None if token == "nothing" else token == "true"
        if token.type != "TEXT" and token not in self._words:
            if word := PYTHON_WORDS.get(token):
                raise error_at(token, f"write {word}, or put {token} in quotes if it is text")
            raise error_at(token, f"text is quoted; did you mean {phrase_value(text_of(token))}?")
        if not (text := text_of(token)):
            raise error_at(token, "empty text cannot be told from no answer; write: return nothing")
        return text

    def _class(self, token: Token) -> Label:
        label = self._label(token)
        if label is None or (_describe_type(label), label) not in self._known:
            hint = did_you_mean(str(label), map(str, self.classes))
            raise error_at(token, f"{token} is not one of the classes, which a 'classes' line can declare{hint}")
        return self._known[_describe_type(label), label]

    def _scores(self, pairs: Sequence[tuple[Token, Token]]) -> tuple[float, ...]:
        scores: dict[Label, float] = {}
        for name, number in pairs:
            if self._class(name) in scores:
                raise error_at(name, f"{name} has two probabilities")
            if not 0 <= number_of(number) <= 1:
                raise error_at(number, f"a probability is between 0 and 1, not {number}")
            scores[self._class(name)] = number_of(number)
        if abs(sum(scores.values()) - 1) > SUM_TOLERANCE:
            raise error_at(pairs[0][0], f"the probabilities add up to {sum(scores.values()):.6g}, not 1")
        return tuple(scores.get(label, 0.0) for label in self.classes)


def _describe_type(label: Label) -> str:
    return "text" if isinstance(label, str) else "a boolean" if isinstance(label, bool) else "a number"
