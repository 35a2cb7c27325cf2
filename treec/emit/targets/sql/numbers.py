"""Numbers as SQLite reads them, and as a 32-bit column stores them."""

import struct
from decimal import Decimal
from math import copysign, floor, inf, isinf, nextafter

from treec.ir import format_value
from treec.ir.features import EXACT_WHOLE

TINY = 1e-250
"""Below this, SQLite scales in steps and can miss by a bit however many digits it is given."""
SCALE = 2.0**400
SINGLE_OVERFLOW = 2.0**128 - 2.0**103


def sqlite_digits(number: float) -> str:
    """The shortest text, unless it lies so near halfway to the next double that SQLite, rounding twice, may miss."""
    text = format_value(number)
    if number.is_integer() and abs(number) < EXACT_WHOLE:
        return text
    error = float(Decimal(text) - Decimal(number))
    gap = abs(nextafter(number, copysign(inf, error)) - number)
    # Powers of ten up to 10^27 are exact in SQLite's 64-bit arithmetic; larger ones add errors of their own.
    margin = 0.499 if 1e-10 < abs(number) < 1e27 else 0.47
    return text if abs(error) <= margin * gap else f"{number:.17e}"


def sqlite_double(number: float) -> str:
    if 0 < abs(number) < TINY:
        return f"({sqlite_digits(number * SCALE)} / {sqlite_digits(SCALE)})"
    text = sqlite_digits(number)
    return text if "." in text or "e" in text else f"{text}.0"


def to_single(number: float) -> float:
    """The nearest 32-bit float."""
    if abs(number) >= SINGLE_OVERFLOW:
        return copysign(inf, number)
    single: float = struct.unpack("f", struct.pack("f", number))[0]
    return single


def as_typed(single: float) -> float:
    """The short number that a 32-bit float stands for: 37.3 for 37.29999923706055."""
    shortened = (float(f"{single:.{digits}g}") for digits in range(1, 10))
    return next((number for number in shortened if to_single(number) == single), single)


def next_single(single: float, direction: float) -> float:
    bits: int = struct.unpack("I", struct.pack("f", abs(single)))[0]
    outwards = not single or (single > 0) == (direction > 0)
    following: float = struct.unpack("f", struct.pack("I", bits + (1 if outwards else -1)))[0]
    return copysign(following, single or direction)


def single_cut(cut: float) -> float:
    """A short cut that parts 32-bit floats as `cut` parts the numbers that they stand for."""
    below = to_single(cut)
    if isinf(below):
        return cut
    if as_typed(below) > cut:
        below = next_single(below, -1)
    above = next_single(below, 1)
    if isinf(below) or isinf(above):
        return below if below > 0 else -SINGLE_OVERFLOW
    shortened = (float(f"{(below + above) / 2:.{digits}g}") for digits in range(1, 18))
    return next(number for number in (cut, *shortened) if below <= number < above)


def integer_cut(cut: float) -> float:
    return float(floor(cut)) if abs(cut) < EXACT_WHOLE else cut
