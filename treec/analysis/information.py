"""The value of perfect information about an event, and of a test's sample information.

Chance nodes of one name are one event.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from treec.analysis.numbers import ONE, ZERO, Number, is_same, total
from treec.analysis.rollback import Rollback, certainty_equivalent
from treec.analysis.scenario import Move, Point, Scenario, Shares, within_limits

MAX_WORK = 200_000
"""Outcomes times nodes. Each outcome takes a rollback of its own."""


class PerfectInformation(NamedTuple):
    about: str
    value: Number
    """The problem's value if the outcome were known before the first decision."""
    over_policy: Number
    over_untested: Number | None
    """The gain over the best policy that takes no test of the event, if it has tests that can be avoided."""


class SampleInformation(NamedTuple):
    test: str
    value: Number
    """The problem's value if the option that leads to the test had no cost."""
    untested: Number
    """The value of the best policy that does not take it."""
    gain: Number
    waived: bool
    """Whether that option has a cost. If not, the gain is net of any price that the payoffs include."""


class Information(NamedTuple):
    perfect: list[PerfectInformation]
    sample: list[SampleInformation]
    omitted: dict[str, str]
    """Why each of these events has no value of information."""


class Event(NamedTuple):
    prior: Shares
    given: Callable[[Point, Move, str], Number]
    """A chance move's probability, given the event's outcome."""
    tests: set[str]
    """The chance nodes that come before it and say something about it."""


class NotOneEvent(Exception):
    """The chance nodes of some name cannot be one event that is settled before the first decision."""


def information(rollback: Rollback) -> Information:
    scenario, result = rollback.scenario, Information([], [], {})
    sizes = {point.step.name: len(point.moves) for point in reversed(scenario.points) if point.step.kind == "chance"}
    if not rollback.best:
        return result
    if sum(sizes.values()) * len(scenario.points) > MAX_WORK:
        return Information([], [], {"the events": "there are too many for a problem of this size"})
    with within_limits(scenario.root.step.token):
        events = dict(_events(scenario, sizes, result.omitted))
        baselines = {
            test: _without(scenario, [test]) for test in sizes if any(test in e.tests for e in events.values())
        }
        result.sample.extend(_sample(test, value, scenario) for test, value in baselines.items() if value is not None)
        for name, event in events.items():
            if baselines.get(name) is None:
                result.perfect.append(_perfect(name, event, rollback))
    return result


def _events(scenario: Scenario, names: Collection[str], omitted: dict[str, str]) -> Iterator[tuple[str, Event]]:
    tests = scenario.problem.tests
    for name in dict.fromkeys(tests[name].about if name in tests else name for name in names):
        try:
            yield name, _declared(scenario, name) if name in scenario.priors else _inferred(scenario, name)
        except NotOneEvent as cause:
            omitted[name] = str(cause)


def _declared(scenario: Scenario, name: str) -> Event:
    def given(point: Point, move: Move, outcome: str) -> Number:
        tells = scenario.problem.prior_of(point.step) == name
        return scenario.evidence(point.step, move.label, outcome) if tells else move.probability

    return Event(scenario.priors[name], given, {key for key, t in scenario.problem.tests.items() if t.about == name})


def _inferred(scenario: Scenario, name: str) -> Event:
    """An event whose conditional probabilities are written out. Bayes' rule turns them round."""
    beliefs: dict[Point, Shares] = {}
    tests = set()
    for point in scenario.points:
        below = [beliefs[move.target] for move in point.moves if move.target in beliefs]
        if point.step.kind == "chance" and point.step.name == name:
            if below:
                raise NotOneEvent("it happens more than once on a path")
            beliefs[point] = {move.label: move.probability for move in point.moves}
        elif below and all(_agree(below[0], other) for other in below):
            beliefs[point] = below[0]
        elif below and (point.step.kind == "decision" or len(below) < len(point.moves)):
            raise NotOneEvent("its probabilities depend on the option taken, or are not given on every branch")
        elif below:
            outcomes = dict.fromkeys(outcome for belief in below for outcome in belief)
            weighted = [(move.probability, beliefs[move.target]) for move in point.moves]
            beliefs[point] = {each: total(p * belief.get(each, ZERO) for p, belief in weighted) for each in outcomes}
            tests.add(point.step.name)

    def given(point: Point, move: Move, outcome: str) -> Number:
        if point.step.name == name:
            return ONE if move.label == outcome else ZERO
        if move.target not in beliefs or not beliefs[point].get(outcome):
            return move.probability
        return move.probability * beliefs[move.target].get(outcome, ZERO) / beliefs[point][outcome]

    return Event(beliefs[scenario.root], given, tests)


def _agree(first: Shares, second: Shares) -> bool:
    return first is second or all(is_same(first.get(each, ZERO), second.get(each, ZERO)) for each in first | second)


def _perfect(name: str, event: Event, rollback: Rollback) -> PerfectInformation:
    scenario = rollback.scenario

    def knowing(outcome: str) -> Number:
        def moves(point: Point) -> Sequence[Move]:
            if point.step.kind == "decision":
                return point.moves
            return [move._replace(probability=event.given(point, move, outcome)) for move in point.moves]

        return _value(scenario, moves)

    value = certainty_equivalent([(p, knowing(outcome)) for outcome, p in event.prior.items() if p], scenario)
    tests = event.tests & {point.step.name for point in scenario.points if point.step.kind == "chance"}
    untested = _without(scenario, tests) if tests else None
    over_untested = None if untested is None else _gain(value, untested, scenario)
    return PerfectInformation(name, value, _gain(value, rollback.values[scenario.root], scenario), over_untested)


def _sample(test: str, untested: Number, scenario: Scenario) -> SampleInformation:
    def waiving(point: Point) -> list[Move]:
        def buys(move: Move) -> bool:
            return point.step.kind == "decision" and scenario.sign * move.amount < 0 and _is_one_of(move.target, [test])

        return [move._replace(amount=ZERO) if buys(move) else move for move in point.moves]

    value, waived = _value(scenario, waiving), any(waiving(point) != point.moves for point in scenario.points)
    return SampleInformation(test, value, untested, _gain(value, untested, scenario), waived)


def _gain(value: Number, baseline: Number, scenario: Scenario) -> Number:
    return ZERO if is_same(value, baseline) else scenario.sign * (value - baseline)


def _value(scenario: Scenario, moves: Callable[[Point], Sequence[Move]]) -> Number:
    return Rollback(scenario, moves).values[scenario.root]


def _is_one_of(point: Point, tests: Collection[str]) -> bool:
    return point.step.kind == "chance" and point.step.name in tests


def _without(scenario: Scenario, tests: Collection[str]) -> Number | None:
    return Rollback(scenario, lambda point: [] if _is_one_of(point, tests) else point.moves).values.get(scenario.root)
