"""A solved problem, and what can be asked of it."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property

from treec.analysis.decisions import Decision, decisions, first_choice
from treec.analysis.information import Information, information
from treec.analysis.numbers import Number
from treec.analysis.policy import policy_model
from treec.analysis.problem import Problem
from treec.analysis.reader import read_expression
from treec.analysis.risk import risk_profile
from treec.analysis.rollback import Rollback
from treec.analysis.scenario import Scenario
from treec.analysis.sensitivity import Sensitivity, Sweep, usual_range
from treec.analysis.wording import describe
from treec.ir import ModelError, OptionError, did_you_mean
from treec.model import Model


class Solution:
    """`value` is a float. Every other number is a `Fraction` wherever it is rational."""

    def __init__(self, problem: Problem, overrides: Mapping[str, Number]) -> None:
        self.problem, self._overrides = problem, overrides
        self.rollback = Rollback(Scenario(problem, overrides))
        self.parameters = self.rollback.scenario.parameters
        value = self.rollback.values[self.rollback.scenario.root]
        self.value = float(value)
        """The best policy's expected value or, given a risk tolerance, its certainty equivalent."""
        self.exact = value if isinstance(value, Fraction) else None

    @property
    def measure(self) -> str:
        if self.problem.tolerance:
            return "certainty equivalent"
        return "expected cost" if self.problem.minimise else "expected value"

    @property
    def choice(self) -> str | None:
        """The best option of the first decision; of several that tie, the first."""
        return first_choice(self.rollback)

    @cached_property
    def decisions(self) -> list[Decision]:
        return decisions(self.rollback)

    @property
    def options(self) -> dict[str, Number]:
        """Each option's value, if the problem begins with a decision."""
        return self.decisions[0].options if self.decisions and not self.decisions[0].after else {}

    @property
    def ties(self) -> list[Decision]:
        return [decision for decision in self.decisions if len(decision.best) > 1]

    @cached_property
    def policy(self) -> Model:
        """From what has been observed to what to do next."""
        return Model.wrap(policy_model(self.rollback))

    @cached_property
    def information(self) -> Information:
        return information(self.rollback)

    def risk_profile(self) -> dict[Number, Number]:
        """Each total payoff that the policy can end in, ascending, and its probability."""
        return risk_profile(self.rollback)

    def sensitivity(self, parameter: str, low: object = None, high: object = None) -> Sensitivity:
        """Vary one parameter: by default from 0 to 1 if it lies there, and otherwise from 0 to twice its value."""
        require_parameter(self.problem, parameter)
        base = self.parameters[parameter]
        ends = zip((low, high), usual_range(base), strict=True)
        start, stop = (usual if given is None else Fraction(read_number(parameter, given)) for given, usual in ends)
        return Sweep(self.problem, self._overrides, parameter).run(base, start, stop)

    def __str__(self) -> str:
        return describe(self)

    def __repr__(self) -> str:
        return f"<treec.Solution {self.problem.name!r}: {self.choice!r}, {self.measure} {self.value:g}>"


def require_parameter(problem: Problem, name: str) -> None:
    if name not in problem.parameters:
        hint = did_you_mean(name, problem.parameters) or f"; 'let' defines {', '.join(problem.parameters) or 'none'}"
        raise OptionError(f"there is no parameter {name!r}{hint}")


def read_number(name: str, given: object) -> Number:
    """A number or some arithmetic, read as it prints, so that 0.1 is exactly a tenth."""
    try:
        expression = read_expression(str(given))
        if not expression.names:
            return expression.evaluate({})
        cause = "expected a number"
    except ModelError as error:
        cause = str(error).partition(": ")[2]
    raise OptionError(f"{name} cannot be {given!r}: {cause}")
