"""Floating-point rounding, undone: the exact double at which a rounded computation crosses a threshold."""

from collections.abc import Callable
from math import copysign, floor, inf, nextafter, ulp
from struct import Struct

LARGEST_SINGLE = 3.4028234663852886e38
_SINGLE, _DOUBLE, _BITS = Struct("f"), Struct("d"), Struct("q")
_RANK_OF_INFINITY = 0x7FF << 52


def single(number: float) -> float:
    """The nearest 32-bit float."""
    try:
        return float(_SINGLE.unpack(_SINGLE.pack(number))[0])
    except OverflowError:
        return copysign(inf, number)


def last_single_within(limit: float) -> float:
    """The largest double `x` for which `single(x) <= limit`."""
    if not -LARGEST_SINGLE <= limit <= LARGEST_SINGLE:
        if limit == inf:
            return inf
        limit = LARGEST_SINGLE if limit > 0 else nextafter(-LARGEST_SINGLE, -inf)
    spacing = max(ulp(limit if limit >= 0 else nextafter(limit, 0)) * 2.0**29, 2.0**-149)
    steps = floor(limit / spacing)
    halfway = (steps + 0.5) * spacing
    return nextafter(halfway, -inf) if steps % 2 else halfway  # A tie rounds to the even neighbour.


def last_within(rising: Callable[[float], float], limit: float, guess: float) -> float:
    """The largest double `x` for which `rising(x) <= limit`, where `rising` maps each infinity to itself.

    The search widens from `guess` and then bisects, so a good guess costs two or three calls and a bad one 130.
    """
    low = high = _rank(guess)
    stride = 1
    while high < _RANK_OF_INFINITY and rising(_double(high)) <= limit:
        low, high, stride = high, min(high + stride, _RANK_OF_INFINITY), stride * 2
    if low == high:
        while low > -_RANK_OF_INFINITY and rising(_double(low)) > limit:
            high, low, stride = low, max(low - stride, -_RANK_OF_INFINITY), stride * 2
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if rising(_double(middle)) <= limit else (low, middle)
    return _double(low)


def _rank(number: float) -> int:
    """The double's position among all doubles, counted from zero."""
    bits: int = _BITS.unpack(_DOUBLE.pack(abs(number)))[0]
    return bits if number >= 0 else -bits


def _double(rank: int) -> float:
    number: float = _DOUBLE.unpack(_BITS.pack(abs(rank)))[0]
    return number if rank >= 0 else -number
