"""Which of a long list of guards may hold somewhere in a box. A set of guards is the bits of one integer."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from math import inf, nextafter
from operator import or_

from treec.ir import Categories, Guard, Numbers, ValueSet
from treec.ir.boxes import Box, narrow

SIZES = range(16, 20_001)
"""The lengths of list that are worth indexing. Memory grows with the square."""


class Overlaps:
    def __init__(self, guards: Sequence[Guard]) -> None:
        self._all = (1 << len(guards)) - 1
        sets: dict[str, dict[int, ValueSet]] = {}
        for at, guard in enumerate(guards):
            box: Box = {}
            narrow(box, guard)
            for name, values in box.items():
                sets.setdefault(name, {})[1 << at] = values
        self._features = {name: _FeatureOverlaps(entries, self._all) for name, entries in sets.items()}

    def of(self, box: Box) -> int:
        """Every guard that holds on some row of the box, and perhaps others."""
        found = self._all
        for name, values in box.items():
            if name in self._features:
                found &= self._features[name].of(values)
        return found


class _FeatureOverlaps:
    def __init__(self, sets: dict[int, ValueSet], everything: int) -> None:
        self._untested = everything - sum(sets)
        self._missing = sum(bit for bit, values in sets.items() if values.missing)
        self._present = sum(bit for bit, values in sets.items() if values.has_present)
        self._unlisted, self._listing = self._present, dict[object, int]()
        ends = []
        for bit, values in sets.items():
            if isinstance(values, Numbers) and values.has_present:
                ends.append((*_ends(values), bit))
            elif isinstance(values, Categories) and not values.inverted:
                self._unlisted &= ~bit
                for value in values.listed:
                    self._listing[value] = self._listing.get(value, 0) | bit
        by_low, by_high = sorted(ends), sorted(ends, key=lambda end: end[1])
        self._lows, self._highs = [low for low, _, _ in by_low], [high for _, high, _ in by_high]
        self._starting = list(accumulate((bit for *_, bit in by_low), or_, initial=0))
        self._ending = list(accumulate((bit for *_, bit in by_high), or_, initial=0))

    def of(self, values: ValueSet) -> int:
        found = self._untested | (self._missing if values.missing else 0)
        if not values.has_present:
            return found
        if isinstance(values, Numbers):
            low, high = _ends(values)
            return found | self._starting[bisect_right(self._lows, high)] & ~self._ending[bisect_left(self._highs, low)]
        if isinstance(values, Categories) and not values.inverted:
            return reduce(or_, (self._listing.get(value, 0) for value in values.listed), found | self._unlisted)
        return found | self._present


def _ends(values: Numbers) -> tuple[float, float]:
    """The least and the greatest member."""
    low = -inf if values.lowest else nextafter(values.cuts[0], inf)
    return low, inf if inf in values else values.cuts[-1]
