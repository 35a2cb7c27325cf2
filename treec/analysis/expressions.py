"""Arithmetic, evaluated from the parse tree."""

import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from lark import ParseTree, Token, Tree

from treec.analysis.numbers import MAX_BITS, TOO_LONG, Number, bits, bounded
from treec.dsl.syntax import error_at, text_of
from treec.ir import did_you_mean

MAX_LITERAL_LENGTH, MAX_LITERAL_EXPONENT = 1000, 1000


def _power(base: Number, exponent: Number) -> Number:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction) and exponent.denominator == 1:
        if (bits(base) - 1) * abs(exponent) > MAX_BITS:
            raise OverflowError(TOO_LONG)
        return base**exponent.numerator
    return math.pow(base, exponent)


OPERATORS: dict[str, Callable[..., Number]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": _power,
    "**": _power,
}
FUNCTIONS: dict[str, Callable[..., Number]] = {
    "abs": abs,
    "exp": math.exp,
    "ln": math.log,
    "log": math.log,
    "sqrt": math.sqrt,
}
FOLDS: dict[str, Callable[..., Number]] = {"min": lambda *numbers: min(numbers), "max": lambda *numbers: max(numbers)}


class Call(NamedTuple):
    token: Token
    function: Callable[..., Number]
    arity: int


class Expression:
    """In postfix order, so that no length of it needs recursion. A token among its steps is a parameter."""

    def __init__(self, parsed: ParseTree) -> None:
        self.steps: list[Fraction | Token | Call] = []
        stack: list[Any] = [*parsed.children]
        while stack:
            part = stack.pop()
            self.steps.append(_step(part))
            stack += [child for child in part.children if isinstance(child, Tree)]
        self.steps.reverse()
        first: Any = parsed
        while isinstance(first, Tree):
            first = first.children[0]
        self.token: Token = first
        self.names = [step for step in self.steps if isinstance(step, Token)]

    @property
    def is_rest(self) -> bool:
        return len(self.steps) == 1 and self.token.type == "NAME" and self.token == "rest"

    def evaluate(self, parameters: Mapping[str, Number]) -> Number:
        stack: list[Number] = []
        for step in self.steps:
            if isinstance(step, Call):
                stack[-step.arity :] = [_apply(step, stack[-step.arity :])]
            else:
                stack.append(parameters[text_of(step)] if isinstance(step, Token) else step)
        return stack[0]


def _step(part: Any) -> Fraction | Token | Call:
    token: Token = part.children[part.data == "binary"]
    match part.data:
        case "number":
            return _literal(token) / (100 if part.children[1] else 1)
        case "name":
            return token
        case "binary":
            return Call(token, OPERATORS[token], 2)
        case "sign":
            return Call(token, operator.neg if token == "-" else operator.pos, 1)
    known, arity = FUNCTIONS | FOLDS, len(part.children) - 1
    if token not in known:
        hint = did_you_mean(token, known) or f"; there are {', '.join(known)}"
        raise error_at(token, f"there is no function {str(token)!r}{hint}")
    if arity > 1 and token in FUNCTIONS:
        raise error_at(token, f"{token} takes one number, not {arity}")
    return Call(token, known[token], arity)


def _literal(token: Token) -> Fraction:
    if len(token) > MAX_LITERAL_LENGTH or abs(int(token.lower().partition("e")[2] or 0)) > MAX_LITERAL_EXPONENT:
        raise error_at(token, "this number is too long, or its exponent too large")
    return Fraction(_apply(Call(token, Fraction, 1), [token]))


def _apply(call: Call, arguments: list[Any]) -> Number:
    try:
        return bounded(call.function(*arguments))
    except ZeroDivisionError:
        raise error_at(call.token, "division by zero") from None
    except OverflowError as error:
        raise error_at(call.token, str(error).replace("math range error", "the result is too large")) from None
    except ValueError:
        given = " and ".join(f"{float(argument):g}" for argument in arguments)
        raise error_at(call.token, f"{call.token} is not defined for {given}") from None
