"""Picking values out of a set: one that a person would pick, and all those at its edges."""

from collections.abc import Iterator
from itertools import count
from math import ceil, floor, inf, isfinite, nextafter

from treec.ir.features import Feature
from treec.ir.values import Categories, Interval, Numbers, Value, ValueSet


def sample(feature: Feature, values: ValueSet) -> Value:
    """A natural member of a set that is not empty: a short number or a known category, and missing only if need be."""
    return next(value for value in (*_candidates(feature, values), None) if value in values)


def edge_values(feature: Feature, values: ValueSet) -> list[Value]:
    """Where a test for the set is most easily wrong: each boundary and its neighbours, missing, and the unseen."""
    if isinstance(values, Numbers):
        sides = [(cut, nextafter(cut, inf)) for cut in values.cuts]
        near = [value for low, high in sides for value in (nextafter(low, -inf), low, high, nextafter(high, inf))]
        return [*(near or [0.0]), None]
    if isinstance(values, Categories):
        other = [level for level in feature.levels if level not in values.listed][:1]
        return [*sorted(values.listed), *other, unseen(feature, values), None]
    return [False, True, None]


def unseen(feature: Feature, values: Categories) -> str | int:
    """A category that neither the feature nor the set lists."""
    names = count() if feature.kind == "code" else (f"other {number}".removesuffix(" 0") for number in count())
    known = {*feature.levels, *values.listed}
    return next(name for name in names if name not in known)


def _candidates(feature: Feature, values: ValueSet) -> Iterator[Value]:
    if isinstance(values, Numbers):
        for interval in values.intervals():
            yield from sorted(_near_numbers(interval), key=_digits)
        yield from (*values.cuts[:1], inf)
    elif isinstance(values, Categories) and values.inverted:
        yield from (*feature.levels, unseen(feature, values))
    elif isinstance(values, Categories):
        yield from sorted(values.listed)[:1]
    else:
        yield from (False, True)


def _digits(number: float) -> int:
    """Up to six digits are all short enough, so that among such numbers the one nearest an end is taken."""
    return max(len(repr(abs(number))) - 1, 6)


def _near_numbers(interval: Interval) -> Iterator[float]:
    """Numbers at and near the interval's ends. Not all are inside it."""
    low, high = interval
    if low:
        yield from (low.value, float(floor(low.value) + 1))
    if high:
        yield from (high.value, float(ceil(high.value) - 1))
    if low and high:
        middle = low.value / 2 + high.value / 2
        yield from (float(f"{middle:.{digits}g}") for digits in (1, 2, 3, 4, 6, 8, 11, 14, 17))
    yield from (farther for bound in interval if bound if isfinite(farther := 2 * bound.value))
    yield from (0.0, *(bound.value / 2 for bound in interval if bound))
