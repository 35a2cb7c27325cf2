"""A decision problem as it is written, with its arithmetic still to be done."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from lark import Token

from treec.analysis.expressions import Expression

Kind = Literal["decision", "chance", "end"]
Distribution = dict[str, Expression]
"""Each outcome's probability. One may be `rest`."""


@dataclass(eq=False)
class Arm:
    token: Token
    label: str
    terms: dict[str, Expression]
    """Its `probability`, `cost` and `gain`, where given."""
    target: "Step"


@dataclass(eq=False)
class Step:
    """A node. The same one stands wherever a subtree is used."""

    token: Token
    kind: Kind
    name: str = ""
    arms: list[Arm] = field(default_factory=list)
    terms: dict[str, Expression] = field(default_factory=dict)
    """An end's `payoff`, `cost` or `gain`."""


class Prior(NamedTuple):
    token: Token
    shares: Distribution


class Test(NamedTuple):
    token: Token
    about: str
    """The name of a prior."""
    likelihoods: dict[str, Distribution]
    """The results' probabilities, given each outcome of the prior."""


@dataclass
class Problem:
    name: str = "problem"
    description: str = ""
    minimise: bool = False
    tolerance: Expression | None = None
    parameters: dict[str, Expression] = field(default_factory=dict)
    priors: dict[str, Prior] = field(default_factory=dict)
    tests: dict[str, Test] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    """Each after all that it leads to, and so the root last."""

    def prior_of(self, step: Step) -> str | None:
        """The prior that a chance node reveals or tests."""
        if step.kind != "chance":
            return None
        return (
            self.tests[step.name].about if step.name in self.tests else step.name if step.name in self.priors else None
        )
