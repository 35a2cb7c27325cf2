"""Rolling back: each point's value, from the ends to the root."""

from collections.abc import Callable, Iterator, Sequence
from math import exp, expm1, fsum, log, log1p

from treec.analysis.numbers import Number, bounded, is_same, total
from treec.analysis.scenario import Move, Point, Scenario, within_limits


class Rollback:
    """A value is the expected payoff from that point on or, given a risk tolerance, its certainty equivalent.

    With exponential utility, what was paid on the way to a point shifts all its values alike, so it is solved once.
    `moves` can change the problem. A point has no value if it has no moves left, or cannot avoid such a point.
    """

    def __init__(
        self, scenario: Scenario, moves: Callable[[Point], Sequence[Move]] = lambda point: point.moves
    ) -> None:
        self.scenario = scenario
        self.values: dict[Point, Number] = {}
        self.best: dict[Point, list[Move]] = {}
        """For each decision, the options that tie for best, in written order. The policy takes the first."""
        for point in scenario.points:
            if point.step.kind == "end":
                self.values[point] = point.payoff
                continue
            with within_limits(point.step.token):
                self._solve(point, [move for move in moves(point) if move.probability])

    def worth(self, move: Move) -> Number:
        return move.amount + self.values[move.target]

    def followed(self, point: Point) -> list[Move]:
        """The moves that the policy may meet or make, possible or not."""
        return self.best[point][:1] if point.step.kind == "decision" else point.moves

    def reached(self) -> Iterator[Point]:
        """The points that the policy gets to with a probability above 0, from the root down."""
        wanted = {self.scenario.root}
        for point in reversed(self.scenario.points):
            if point in wanted:
                wanted.update(move.target for move in self.followed(point) if move.probability)
                yield point

    def _solve(self, point: Point, moves: list[Move]) -> None:
        worths = [(move, bounded(self.worth(move))) for move in moves if move.target in self.values]
        if worths and point.step.kind == "decision":
            top = self.values[point] = (max if self.scenario.sign > 0 else min)(worth for _, worth in worths)
            self.best[point] = [move for move, worth in worths if is_same(worth, top)]
        elif worths and len(worths) == len(moves):
            self.values[point] = certainty_equivalent([(m.probability, worth) for m, worth in worths], self.scenario)


def certainty_equivalent(lottery: Sequence[tuple[Number, Number]], scenario: Scenario) -> Number:
    """What a lottery of (probability above 0, payoff) is worth for sure."""
    if scenario.tolerance is None:
        return total(probability * payoff for probability, payoff in lottery)
    scale = scenario.sign * float(scenario.tolerance)
    # Measured from the payoff that weighs most, so that no exponent is positive.
    anchor = (min if scale > 0 else max)(payoff for _, payoff in lottery)
    exponents = [(float(probability), float(anchor - payoff) / scale) for probability, payoff in lottery]
    shortfall = fsum(probability * expm1(exponent) for probability, exponent in exponents)
    if not shortfall:
        return anchor
    if shortfall > -0.5:
        return anchor - scale * log1p(shortfall)
    # A probability can be too small for a double, and still decide the result.
    logs = [_log(probability) + exponent for (probability, _), (_, exponent) in zip(lottery, exponents, strict=True)]
    top = max(logs)
    return anchor - scale * (top + log(fsum(exp(each - top) for each in logs)))


def _log(number: Number) -> float:
    numerator, denominator = number.as_integer_ratio()
    return log(numerator) - log(denominator)
