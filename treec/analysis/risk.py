"""The risk profile: every total payoff that the best policy can end in, with its probability."""

from treec.analysis.numbers import ONE, ZERO, Number, is_same
from treec.analysis.rollback import Rollback
from treec.analysis.scenario import Point
from treec.ir import UnsupportedError

MAX_TOTALS = 300_000
"""Running totals, counted over all the nodes."""


def risk_profile(rollback: Rollback) -> dict[Number, Number]:
    """Ascending."""
    arrivals: dict[Point, dict[Number, Number]] = {rollback.scenario.root: {ZERO: ONE}}
    ends: dict[Number, Number] = {}
    count = 0
    for point in rollback.reached():
        totals = arrivals.pop(point)
        if point.step.kind == "end":
            _add(ends, totals, point.payoff, ONE)
        for move in rollback.followed(point):
            if (count := count + len(totals)) > MAX_TOTALS:
                raise UnsupportedError(
                    f"the risk profile takes more than {MAX_TOTALS:,} running totals, which is the limit"
                )
            if move.probability:
                _add(arrivals.setdefault(move.target, {}), totals, move.amount, move.probability)
    profile: dict[Number, Number] = {}
    for payoff in sorted(ends):
        last = next(reversed(profile), payoff)
        _add(profile, {last if is_same(last, payoff) else payoff: ends[payoff]}, ZERO, ONE)
    return profile


def _add(into: dict[Number, Number], totals: dict[Number, Number], amount: Number, probability: Number) -> None:
    for before, chance in totals.items():
        after = before + amount
        into[after] = into.get(after, ZERO) + chance * probability
