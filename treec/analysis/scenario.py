"""A problem in numbers: its parameters evaluated, and its probabilities worked out by Bayes' rule."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from lark import Token

from treec.analysis.expressions import Expression
from treec.analysis.names import in_order
from treec.analysis.numbers import ONE, ZERO, Number, bounded, format_number, is_same, short_fraction, total
from treec.analysis.problem import Distribution, Problem, Step
from treec.dsl.syntax import error_at

MAX_POINTS = 200_000

Shares = dict[str, Number]
Beliefs = tuple[tuple[str, tuple[Number, ...]], ...]
"""For each prior that evidence has changed, its outcomes' probabilities now."""


class Move(NamedTuple):
    label: str
    probability: Number
    """1 for an option of a decision."""
    amount: Number
    """What taking it adds to the payoff."""
    target: "Point"


@dataclass(eq=False)
class Point:
    """A step, given what has been learned on the way to it."""

    step: Step
    moves: list[Move]
    payoff: Number = ZERO


class Scenario:
    """A shared subtree becomes one point for each state of belief that matters to it, which is usually one."""

    def __init__(self, problem: Problem, overrides: Mapping[str, Number]) -> None:
        self.problem = problem
        self.sign = -1 if problem.minimise else 1
        """Times this, higher is better."""
        self.parameters: dict[str, Number] = {}
        needs = {name: expression.names for name, expression in problem.parameters.items()}
        for name in in_order(needs, "parameter"):
            written = problem.parameters[name]
            self.parameters[name] = overrides[name] if name in overrides else written.evaluate(self.parameters)
        self.tolerance = problem.tolerance.evaluate(self.parameters) if problem.tolerance else None
        if problem.tolerance and not float(self.tolerance or 0):
            raise error_at(problem.tolerance.token, "the risk tolerance cannot be 0; for no aversion to risk, omit it")
        self.priors = {name: self._shares(prior.shares, prior.token) for name, prior in problem.priors.items()}
        self.likelihoods = {
            name: {given: self._shares(row, next(iter(row.values())).token) for given, row in test.likelihoods.items()}
            for name, test in problem.tests.items()
        }
        self.points = self._unfold()
        """Each after all that it leads to."""
        self.root = self.points[-1]

    def evidence(self, step: Step, label: str, outcome: str) -> Number:
        """The probability of a branch of a prior's or a test's chance node, given the prior's outcome."""
        if step.name in self.likelihoods:
            return self.likelihoods[step.name][outcome][label]
        return ONE if label == outcome else ZERO

    def _shares(self, written: Distribution, token: Token) -> Shares:
        rests = [share for share in written.values() if share.is_rest]
        if len(rests) > 1:
            raise error_at(rests[1].token, "only one probability can be the rest")
        shares = {label: share.evaluate(self.parameters) for label, share in written.items() if not share.is_rest}
        for label, share in shares.items():
            if share < 0:
                raise error_at(written[label].token, f"the probability of {label!r} is negative: {_spell(share)}")
        with within_limits(token):
            given = total(shares.values())
        if not is_same(given, ONE) and (given > 1 or not rests):
            cause = "which leaves a negative rest" if rests else "not 1"
            raise error_at(token, f"the probabilities sum to {_spell(given)}, {cause}")
        return {label: shares.get(label, ZERO if is_same(given, ONE) else 1 - given) for label in written}

    def _amount(self, terms: Mapping[str, Expression]) -> Number:
        signs = {"payoff": 1, "gain": self.sign, "cost": -self.sign}
        return sum((signs[word] * terms[word].evaluate(self.parameters) for word in terms if word in signs), ZERO)

    def _unfold(self) -> list[Point]:
        steps, relevant = self.problem.steps, self._relevant_priors()
        states: dict[Step, dict[Beliefs, Point]] = {steps[-1]: {(): Point(steps[-1], [])}}
        points: list[Point] = []
        for step in reversed(steps):
            amounts = [self._amount(arm.terms) for arm in step.arms]
            for beliefs, point in states.pop(step).items():
                points.append(point)
                if len(points) > MAX_POINTS:
                    raise error_at(
                        step.token, f"the problem unfolds to more than {MAX_POINTS:,} nodes, which is the limit"
                    )
                point.payoff = self._amount(step.terms)
                for arm, amount, (probability, after) in zip(
                    step.arms, amounts, self._odds(step, beliefs), strict=True
                ):
                    kept = tuple(belief for belief in after if belief[0] in relevant[arm.target])
                    target = states.setdefault(arm.target, {}).setdefault(kept, Point(arm.target, []))
                    point.moves.append(Move(arm.label, probability, amount, target))
        return points[::-1]

    def _relevant_priors(self) -> dict[Step, frozenset[str]]:
        relevant: dict[Step, frozenset[str]] = {}
        for step in self.problem.steps:
            prior = self.problem.prior_of(step)
            relevant[step] = frozenset([prior] if prior else ()).union(*(relevant[arm.target] for arm in step.arms))
        return relevant

    def _odds(self, step: Step, beliefs: Beliefs) -> list[tuple[Number, Beliefs]]:
        """Each arm's probability, and what is believed after it."""
        if step.kind != "chance":
            return [(ONE, beliefs)] * len(step.arms)
        if (prior := self.problem.prior_of(step)) is None:
            shares = self._shares({arm.label: arm.terms["probability"] for arm in step.arms}, step.token)
            return [(share, beliefs) for share in shares.values()]
        outcomes = self.priors[prior]
        before = dict(beliefs).get(prior, tuple(outcomes.values()))
        odds = []
        for arm in step.arms:
            joint = [p * self.evidence(step, arm.label, outcome) for outcome, p in zip(outcomes, before, strict=True)]
            with within_limits(step.token):
                chance = total(joint)
                # What cannot happen teaches nothing.
                after = tuple(bounded(share / chance) for share in joint) if chance else before
            odds.append((chance, tuple(sorted((dict(beliefs) | {prior: after}).items()))))
        return odds


@contextmanager
def within_limits(token: Token) -> Iterator[None]:
    """Give a line to a number that has grown too large."""
    try:
        yield
    except OverflowError as error:
        raise error_at(token, str(error)) from None


def _spell(number: Number) -> str:
    """With enough digits not to look like 1."""
    text = format_number(number, 15)
    return text if text != "1" else short_fraction(number) or "nearly 1"
