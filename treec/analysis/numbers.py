"""Numbers that stay exact fractions until something irrational, such as a logarithm, makes them doubles."""

from collections.abc import Iterable
from fractions import Fraction
from math import isclose

Number = Fraction | float

ZERO, ONE = Fraction(0), Fraction(1)
MAX_BITS = 50_000
"""The size of a fraction's numerator or denominator: about 15,000 digits."""
MAX_MAGNITUDE = 10**300
TOLERANCE = 1e-12
"""Doubles this close, relative to their size, differ only by rounding."""
TOO_LONG = "the exact result has more than 15,000 digits, which is the limit"


def bits(number: Number) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length()) if isinstance(number, Fraction) else 0


def bounded(number: Number) -> Number:
    """The number, or an `OverflowError` that says which limit it is past."""
    if bits(number) > MAX_BITS:
        raise OverflowError(TOO_LONG)
    if not -MAX_MAGNITUDE <= number <= MAX_MAGNITUDE:
        raise OverflowError("the result is beyond 1e300, which is the limit")
    return number


def total(numbers: Iterable[Number]) -> Number:
    result: Number = ZERO
    for number in numbers:
        result = result + number
        if bits(result) > MAX_BITS:
            raise OverflowError(TOO_LONG)
    return result


def is_same(first: Number, second: Number) -> bool:
    if isinstance(first, Fraction) and isinstance(second, Fraction):
        return first == second
    return isclose(first, second, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def short_fraction(number: Number) -> str | None:
    """Such as `45/2`; `None` if the number is irrational or too long to be of use."""
    return str(number) if isinstance(number, Fraction) and bits(number) <= 1000 else None


def format_number(number: Number, digits: int = 6) -> str:
    """In full if it is exact and short, and otherwise to some significant digits, but never short of the point."""
    value = float(number) + 0.0
    if isinstance(number, Fraction) and len(text := repr(value)) <= 2 * digits and Fraction(text) == number:
        return text.removesuffix(".0")
    if abs(value) < 1e15 and (value == round(value, 2) or abs(value) >= 10 ** (digits - 2)):
        return f"{value:.2f}".rstrip("0").removesuffix(".")
    return f"{value:.{digits}g}"
