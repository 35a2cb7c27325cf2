"""Sets of one feature's values, closed under `&`, `|`, `~` and `-`.

Each set has one representation, so `==` compares meanings. `None` is the missing value.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import zip_longest
from math import inf, isinf, nextafter
from typing import Any, NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

Value = float | int | str | bool | None


class ValueSet(Struct, frozen=True, gc=False):
    missing: bool

    def __contains__(self, value: Any) -> bool:
        raise NotImplementedError

    def __and__(self, other: Any) -> Self:
        raise NotImplementedError

    def __invert__(self) -> Self:
        raise NotImplementedError

    @property
    def has_present(self) -> bool:
        """Whether the set holds anything but the missing value."""
        raise NotImplementedError

    def __or__(self, other: "ValueSet") -> Self:
        return ~(~self & ~other)

    def __sub__(self, other: "ValueSet") -> Self:
        return self & ~other

    def __bool__(self) -> bool:
        return self.missing or self.has_present

    def __le__(self, other: "ValueSet") -> bool:
        return not self - other

    def with_missing(self, missing: bool = True) -> Self:
        return replace(self, missing=missing)


class Bound(NamedTuple):
    """One end of an interval. Its value is always finite."""

    value: float
    closed: bool


class Interval(NamedTuple):
    """A run of numbers. An end that is `None` goes on to infinity and includes it."""

    low: Bound | None
    high: Bound | None

    @property
    def is_point(self) -> bool:
        return self.low is not None and self.low == self.high


class Numbers(ValueSet, frozen=True, gc=False):
    """Intervals of doubles. Doubles are discrete, so every boundary is some `x <= cut`."""

    lowest: bool
    """Whether the set starts at minus infinity."""
    cuts: tuple[float, ...] = ()
    """Ascending and below plus infinity. Membership flips just above each."""

    @classmethod
    def at_most(cls, limit: float, missing: bool = False) -> Self:
        return cls(missing, True, (limit + 0.0,) if limit < inf else ())

    @classmethod
    def below(cls, limit: float, missing: bool = False) -> Self:
        return cls.at_most(nextafter(limit, -inf), missing) if limit > -inf else cls(missing, False)

    @classmethod
    def above(cls, limit: float, missing: bool = False) -> Self:
        return ~cls.at_most(limit, not missing)

    @classmethod
    def at_least(cls, limit: float, missing: bool = False) -> Self:
        return ~cls.below(limit, not missing)

    @classmethod
    def of(cls, points: Iterable[float], missing: bool = False) -> Self:
        flips: set[float] = set()
        for point in set(points):
            flips ^= {*cls.below(point).cuts} ^ {*cls.at_most(point).cuts}
            if point == -inf:
                flips.add(inf)  # Marks that the set starts at the bottom; never a cut.
        return cls(missing, inf in flips, tuple(sorted(flips - {inf})))

    def __contains__(self, value: float | None) -> bool:
        return self.missing if value is None else self.lowest != bisect_left(self.cuts, value) % 2

    def __invert__(self) -> Self:
        return type(self)(not self.missing, not self.lowest, self.cuts)

    def __and__(self, other: Self) -> Self:
        few, many = (self, other) if len(self.cuts) <= len(other.cuts) else (other, self)
        cuts: list[float] = []
        for low, high in few.spans():
            start = 0 if low is None else bisect_right(many.cuts, low)
            stop = len(many.cuts) if high is None else bisect_left(many.cuts, high)
            if low is not None and many.lowest != start % 2:
                cuts.append(low)
            cuts += many.cuts[start:stop]
            if high is not None and many.lowest != stop % 2:
                cuts.append(high)
        return type(self)(self.missing and other.missing, self.lowest and other.lowest, tuple(cuts))

    @property
    def has_present(self) -> bool:
        return self.lowest or bool(self.cuts)

    def spans(self) -> Iterable[tuple[float | None, float | None]]:
        """Each run as `low < x <= high`, with `None` for an open end."""
        edges = (None, *self.cuts) if self.lowest else self.cuts
        return zip_longest(edges[::2], edges[1::2])

    def intervals(self) -> list[Interval]:
        """Each run as a person would write it: `x < 65`, not `x <= 64.99999999999999`."""
        return [_shortest_interval(low, high) for low, high in self.spans()]


def shortest_bound(cut: float) -> Bound:
    """The shorter of the two equal spellings `x <= cut` and `x < the next double`."""
    written = len(repr(cut))
    if written < 16 and cut != -5e-324 and not isinf(cut):
        return Bound(cut, True)
    following = nextafter(cut, inf) + 0.0
    if isinf(cut) or (not isinf(following) and len(repr(following)) < written):
        return Bound(following, False)
    return Bound(cut, True)


def _shortest_interval(low: float | None, high: float | None) -> Interval:
    if low is not None and high == nextafter(low, inf):
        return Interval(Bound(high, True), Bound(high, True))
    under = None if low is None else shortest_bound(low)
    return Interval(under and Bound(under.value, not under.closed), None if high is None else shortest_bound(high))


class Categories(ValueSet, frozen=True, gc=False):
    """The listed texts or integer codes or, if `inverted`, all but those. Empty text is missing, so never listed."""

    listed: frozenset[Any]
    inverted: bool = False

    @classmethod
    def of(cls, listed: Iterable[str | int], missing: bool = False) -> Self:
        return cls(missing, frozenset(listed))

    def __contains__(self, value: Value) -> bool:
        return self.missing if value is None else (value in self.listed) != self.inverted

    def __invert__(self) -> Self:
        return type(self)(not self.missing, self.listed, not self.inverted)

    def __and__(self, other: Self) -> Self:
        if self.inverted:
            listed = self.listed | other.listed if other.inverted else other.listed - self.listed
        else:
            listed = self.listed - other.listed if other.inverted else self.listed & other.listed
        return type(self)(self.missing and other.missing, listed, self.inverted and other.inverted)

    @property
    def has_present(self) -> bool:
        return self.inverted or bool(self.listed)


class Booleans(ValueSet, frozen=True, gc=False):
    false: bool
    true: bool

    @classmethod
    def of(cls, listed: Iterable[bool], missing: bool = False) -> Self:
        members = set(listed)
        return cls(missing, False in members, True in members)

    def __contains__(self, value: Value) -> bool:
        return self.missing if value is None else self.true if value else self.false

    def __invert__(self) -> Self:
        return type(self)(not self.missing, not self.false, not self.true)

    def __and__(self, other: Self) -> Self:
        return type(self)(self.missing and other.missing, self.false and other.false, self.true and other.true)

    @property
    def has_present(self) -> bool:
        return self.false or self.true
