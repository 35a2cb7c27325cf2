"""One-way sensitivity: how the value and the best policy change as one parameter does.

The range is tried in even steps, and each step over which the policy changes is halved until the change is pinned
down. Where values are linear in the parameter, a policy is best on one stretch, so that finds every change. Where they
curve, an option may lead only inside one step, so a step is also searched if some option gains on it from both sides.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from heapq import nlargest
from itertools import chain, islice, pairwise
from math import inf
from typing import NamedTuple

from treec.analysis.decisions import extend
from treec.analysis.numbers import Number, format_number
from treec.analysis.problem import Problem
from treec.analysis.rollback import Rollback
from treec.analysis.scenario import Point, Scenario
from treec.ir import ModelError, OptionError
from treec.notices import progress

STEPS = 200
HALVINGS = 46
"""With the steps, this takes a change to a double's precision."""
NARROWINGS = 40
"""Each keeps two thirds of a step, in the search for where an option does best."""

Option = tuple[int, str]
"""A decision's place among the points, and a label."""


class Threshold(NamedTuple):
    value: Number
    """A fraction if the two policies tie exactly there."""
    after: tuple[str, ...]
    decision: str
    """The first decision that changes."""
    below: str
    above: str


class Sample(NamedTuple):
    at: Number
    value: Number
    options: dict[str, Number]
    """If the problem begins with a decision, each option's value."""


class Sensitivity(NamedTuple):
    parameter: str
    base: Number
    thresholds: list[Threshold]
    samples: list[Sample]
    """Ascending, over the part of the range in which the problem is valid."""


class _Trial(NamedTuple):
    at: Fraction
    rollback: Rollback | None
    """`None` where the problem is not valid, as when a probability is negative."""
    plans: dict[Point, int]
    """Points have the same number, in any trial, if the policy from there on is the same."""
    lags: dict[Option, float]
    """How far each option is behind the best of the others; negative if it is ahead."""

    @property
    def policy(self) -> int | None:
        return self.plans[self.rollback.scenario.root] if self.rollback else None

    @property
    def ties(self) -> int:
        return sum(len(best) - 1 for best in self.rollback.best.values()) if self.rollback else 0


def usual_range(value: Number) -> tuple[Fraction, Fraction]:
    """0 to 1 for what may be a probability, and otherwise 0 to twice the value."""
    if 0 <= value <= 1:
        return Fraction(0), Fraction(1)
    low, high = sorted([Fraction(0), 2 * Fraction(value)])
    return low, high


class Sweep:
    def __init__(self, problem: Problem, overrides: Mapping[str, Number], parameter: str) -> None:
        self._problem, self._overrides, self._parameter = problem, overrides, parameter
        self._numbers: dict[object, int] = {}
        self._error: ModelError | None = None

    def run(self, base: Number, low: Fraction, high: Fraction) -> Sensitivity:
        if not low < high:
            raise OptionError(f"the range of {self._parameter} must go up, and {format_number(low)} is its low end")
        samples: dict[Number, Sample] = {}
        changes: list[tuple[_Trial, _Trial]] = []
        for start, end in pairwise(self._with_peaks(self._steps(low, high))):
            found = list(self._changes(start, end))
            changes += [pair for pair in found if pair[0].rollback and pair[1].rollback]
            tried = (start, end, *(trial for pair in found for trial in pair))
            samples |= {trial.at: _sample(trial.at, trial.rollback) for trial in tried if trial.rollback}
        if not samples:
            raise OptionError(f"no value of {self._parameter} in that range is valid: {self._error}")
        ascending = [samples[at] for at in sorted(samples)]
        hair = (high - low) / STEPS / 2 ** (HALVINGS - 12)
        inside = [pair for pair in changes if ascending[0].at + hair < pair[0].at < ascending[-1].at - hair]
        thresholds = [self._threshold(*pair, hair) for pair in _joined(inside, hair)]
        return Sensitivity(self._parameter, base, thresholds, ascending)

    def _steps(self, low: Fraction, high: Fraction) -> Iterator[_Trial]:
        with progress(f"varying {self._parameter}", STEPS + 1) as advance:
            for step in range(STEPS + 1):
                yield self._try(low + (high - low) * step / STEPS)
                advance(1)

    def _with_peaks(self, steps: Iterator[_Trial]) -> Iterator[_Trial]:
        """The steps and, between two with one policy, a trial with another if there is one."""
        edge = _Trial(Fraction(0), None, {}, {})
        before, start, end = edge, next(steps), next(steps)
        for after in chain(steps, [edge]):
            yield start
            if start.policy == end.policy:
                peaks = (self._peak(option, start, end) for option in _closing_in(before, start, end, after))
                yield from islice(filter(None, peaks), 1)
            before, start, end = start, end, after
        yield start

    def _peak(self, option: Option, start: _Trial, end: _Trial) -> _Trial | None:
        low, high = start.at, end.at
        for _ in range(NARROWINGS):
            left, right = self._try((2 * low + high) / 3), self._try((low + 2 * high) / 3)
            for trial in (left, right):
                if trial.policy != start.policy:
                    return trial
            is_left = left.lags.get(option, inf) < right.lags.get(option, inf)
            low, high = (low, right.at) if is_left else (left.at, high)
        return None

    def _try(self, at: Fraction) -> _Trial:
        try:
            rollback = Rollback(Scenario(self._problem, {**self._overrides, self._parameter: at}))
        except ModelError as error:
            self._error = error
            return _Trial(at, None, {}, {})
        plans: dict[Point, int] = {}
        for point in rollback.scenario.points:
            plan = (point.step, *((move.label, plans[move.target]) for move in rollback.followed(point)))
            plans[point] = self._numbers.setdefault(plan, len(self._numbers))
        return _Trial(at, rollback, plans, dict(_lags(rollback)))

    def _changes(self, start: _Trial, end: _Trial, halvings: int = HALVINGS) -> Iterator[tuple[_Trial, _Trial]]:
        if start.policy == end.policy:
            return
        if not halvings:
            yield start, end
            return
        middle = self._try((start.at + end.at) / 2)
        yield from self._changes(start, middle, halvings - 1)
        yield from self._changes(middle, end, halvings - 1)

    def _threshold(self, below: _Trial, above: _Trial, hair: Fraction) -> Threshold:
        assert below.rollback and above.rollback
        value: Number = float(f"{float(below.at):.11g}")
        simple = below.at.limit_denominator(10**7)
        if abs(simple - below.at) < hair and (trial := self._try(simple)).ties > min(below.ties, above.ties):
            assert trial.rollback
            value = simple if isinstance(trial.rollback.values[trial.rollback.scenario.root], Fraction) else value
        trail: tuple[str, ...] = ()
        first, second = below.rollback.scenario.root, above.rollback.scenario.root
        while True:
            pairs = zip(below.rollback.followed(first), above.rollback.followed(second), strict=True)
            old, new = next(
                (a, b) for a, b in pairs if a.label != b.label or below.plans[a.target] != above.plans[b.target]
            )
            if old.label != new.label:
                return Threshold(value, trail, first.step.name, old.label, new.label)
            trail, first, second = extend(trail, old.label), old.target, new.target


def _lags(rollback: Rollback) -> Iterator[tuple[Option, float]]:
    for place, point in enumerate(rollback.scenario.points):
        if point.step.kind == "decision" and len(point.moves) > 1:
            worths = {move.label: rollback.scenario.sign * float(rollback.worth(move)) for move in point.moves}
            best, second = nlargest(2, worths.values())
            yield from (((place, label), (second if w == best else best) - w) for label, w in worths.items())


def _closing_in(before: _Trial, start: _Trial, end: _Trial, after: _Trial) -> Iterator[Option]:
    """The options that trail at both ends of a step, but would lead in it at the pace that they keep on either side."""
    for option, lag in start.lags.items():
        sides = ((lag, before.lags.get(option, inf)), (end.lags.get(option, 0), after.lags.get(option, inf)))
        if all(0 < inner <= outer / 2 for inner, outer in sides):
            yield option


def _joined(changes: list[tuple[_Trial, _Trial]], hair: Fraction) -> list[tuple[_Trial, _Trial]]:
    """Changes within a hair of each other are one, or none if they undo each other: a tie at a point is no policy."""
    joined: list[tuple[_Trial, _Trial]] = []
    for below, above in changes:
        joined.append((joined.pop()[0] if joined and below.at - joined[-1][1].at < hair else below, above))
    return [(below, above) for below, above in joined if below.policy != above.policy]


def _sample(at: Number, rollback: Rollback) -> Sample:
    root = rollback.scenario.root
    options = {move.label: rollback.worth(move) for move in root.moves} if root.step.kind == "decision" else {}
    return Sample(at, rollback.values[root], options)
