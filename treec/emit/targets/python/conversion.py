"""Which inputs of a single tree must be converted before it runs.

Checking each input's type takes as long as the tree itself. It can be left out for a number that is only compared
with thresholds: None and text then raise a TypeError, which is the cue to convert, and other numbers compare as they
are. That holds unless a threshold would send a 32-bit float or a Decimal the other way than the double it stands for.
"""

import struct
from collections.abc import Sequence
from decimal import Decimal

from treec.ir import Feature, Numbers, Subtree, ValueSet
from treec.ir.features import EXACT_WHOLE
from treec.ir.nodes import conditions_below
from treec.ir.values import shortest_bound

TYPED_DIGITS = 12
"""A longer threshold is no number that people type or store, so no Decimal lies on it."""


def needing_conversion(root: Subtree, features: Sequence[Feature]) -> tuple[list[Feature], list[Feature]]:
    """The features that the tree tests: those to convert first, and those to convert only after a TypeError."""
    safe: dict[str, bool] = {}
    for test in conditions_below(root):
        safe[test.feature] = safe.get(test.feature, True) and _compares_as_given(test.values)
    return [f for f in features if safe.get(f.name) is False], [f for f in features if safe.get(f.name)]


def _compares_as_given(values: ValueSet) -> bool:
    if not isinstance(values, Numbers) or len(values.cuts) != 1:
        return False
    threshold, inclusive = shortest_bound(values.cuts[0])
    if abs(threshold) >= EXACT_WHOLE:
        return False
    # numpy compares a float32 with the threshold rounded to 32 bits: `x <= t` survives rounding down, `x < t` up.
    (narrowed,) = struct.unpack("f", struct.pack("f", threshold))
    if narrowed != threshold and (narrowed < threshold) != inclusive:
        return False
    # Decimal("0.3") stands for the double 0.3, yet compares as greater than it.
    typed = f"{threshold:.{TYPED_DIGITS}g}"
    if float(typed) != threshold:
        return True
    excess = Decimal(typed).compare(Decimal.from_float(threshold))
    return excess <= 0 if inclusive else excess >= 0
