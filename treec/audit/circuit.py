"""Guards as a boolean circuit, for the questions that boxes cannot answer. A SAT solver finds a row or proves none.

A literal is a variable's number, or minus that for its negation.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from math import inf
from time import monotonic
from typing import Any

from pysat.solvers import Solver

from treec.ir import And, Booleans, Categories, Condition, Feature, Guard, Not, Numbers, OptionError, ValueSet
from treec.ir.boxes import Box

TRUE, FALSE = 1, -1
CONFLICTS_A_ROUND = 2_000
"""The solver runs for this many conflicts between looks at the clock."""
RATIONED_CONFLICTS = 300
"""On a ration, a question that takes more is dropped, to leave work for easier ones."""
ASSIGNMENTS_A_CONFLICT = 500
"""How many take as long as one conflict does."""


class OutOfTime(Exception):
    """The budget ran out. `check` and `diff` report this as undecided."""


class Budget:
    def __init__(self, seconds: float) -> None:
        if not seconds > 0:
            raise OptionError(f"the budget is a positive number of seconds, not {seconds}")
        self.seconds, self._end = seconds, monotonic() + seconds
        self.excuse = f"not settled in {seconds:g} seconds; --budget allows more"

    def spend(self) -> None:
        if monotonic() > self._end:
            raise OutOfTime


class _Axis:
    """One feature's values in a line, with a variable for "at or below" each cut. Categories queue as they are met."""

    def __init__(self, present: int) -> None:
        self.present = present
        self.cuts: list[float] = []
        self.at_most: list[int] = []
        self.places: dict[Any, int] = {}


class Circuit:
    """Has only the rows whose values are in `domain`."""

    def __init__(self, features: Iterable[Feature], domain: Box, budget: Budget) -> None:
        self.features = {feature.name: feature for feature in features}
        self.domain, self.budget = domain, budget
        self._solver = Solver(name="minisat22", bootstrap_with=[[TRUE]])
        self._variables, self._work_limit = TRUE, inf
        self._axes: dict[str, _Axis] = {}
        self._gates: dict[tuple[int, ...], int] = {}

    def all(self, literals: Iterable[int]) -> int:
        distinct = set(literals) - {TRUE}
        if FALSE in distinct or any(-literal in distinct for literal in distinct):
            return FALSE
        if len(distinct) < 2:
            return distinct.pop() if distinct else TRUE
        inputs = tuple(sorted(distinct))
        if inputs not in self._gates:
            gate = self._gates[inputs] = self._new_variable()
            self.forbid([-gate, *inputs])
            for literal in inputs:
                self._solver.add_clause((-gate, literal))
        return self._gates[inputs]

    def any(self, literals: Iterable[int]) -> int:
        return -self.all(-literal for literal in literals)

    def holds(self, guard: Guard) -> int:
        """The literal of a plain guard."""
        return self.all(self.terms(guard))

    def forbid(self, literals: Iterable[int]) -> None:
        """Rule out, for good, the rows on which all of these hold."""
        self._solver.add_clause([-literal for literal in literals])

    def ration(self, assignments: float) -> None:
        """Give up after this much more work: a measure of time that is the same on every machine."""
        self._work_limit = self._work() + assignments

    def _work(self) -> int:
        done: dict[str, int] = self._solver.accum_stats()
        return done["propagations"] + ASSIGNMENTS_A_CONFLICT * done["conflicts"]

    def solve(self, literals: Sequence[int]) -> bool:
        """Whether all hold on some row."""
        is_rationed = self._work_limit < inf
        while self._work() <= self._work_limit:
            self.budget.spend()
            if (found := self.attempt(literals, RATIONED_CONFLICTS if is_rationed else CONFLICTS_A_ROUND)) is not None:
                return found
            if is_rationed:
                break
        raise OutOfTime

    def attempt(self, literals: Sequence[int], conflicts: int) -> bool | None:
        """Like `solve`, but outside the budget, and `None` if so many conflicts do not settle it."""
        self._solver.conf_budget(conflicts)
        # Expecting an interrupt leaves Ctrl-C to Python.
        found: bool | None = self._solver.solve_limited(literals, expect_interrupt=True)
        return found

    def solve_naturally(self, literals: Sequence[int]) -> bool:
        """Like `solve`, but with a missing value or an unknown category only where one is called for."""
        wishes = [self.holds(Condition(name, _natural(self.features[name]))) for name in self._axes]
        while not self.solve([*literals, *wishes]):
            conflicting = set(self._solver.get_core() or ())
            unmet = [wish for wish in wishes if wish in conflicting]
            if not unmet:
                return False
            wishes = [wish for wish in wishes if wish != unmet[-1]]
        return True

    def solution(self) -> "Solution":
        """What the last successful `solve` found."""
        return Solution(self._solver.get_model())

    def box_of(self, solution: "Solution") -> Box:
        """The rows around a solution that no guard so far can tell apart."""
        return self.domain | {name: self._cell(name, axis, solution) for name, axis in self._axes.items()}

    def _cell(self, name: str, axis: _Axis, solution: "Solution") -> ValueSet:
        feature = self.features[name]
        if not solution[axis.present]:
            return feature.values_of((), missing=True)
        at = bisect_left(axis.at_most, True, key=solution.__getitem__)
        if feature.kind == "number":
            return Numbers(False, at == 0, tuple(axis.cuts[max(at - 1, 0) : at + 1]))
        if feature.kind == "boolean":
            return Booleans(False, at == 0, at == len(axis.cuts))
        listed = list(axis.places)
        return Categories.of([listed[at]]) if at < len(listed) else ~Categories.of(listed, missing=True)

    def _new_variable(self) -> int:
        self._variables += 1
        return self._variables

    def terms(self, guard: Guard, wanted: bool = True) -> list[int]:
        """Literals that all hold exactly where the guard comes out as `wanted`."""
        if isinstance(guard, Condition):
            return self._value_terms(self._axis(guard.feature), guard.values if wanted else ~guard.values)
        assert not isinstance(guard, Not)
        if isinstance(guard, And) == wanted:
            return [term for part in guard.parts for term in self.terms(part, wanted)]
        return [-self.all(self.terms(guard, not wanted))]

    def _value_terms(self, axis: _Axis, values: ValueSet) -> list[int]:
        if values.missing and axis.present != TRUE:
            return [-self.all(self._value_terms(axis, ~values))]
        if isinstance(values, Numbers):
            return [axis.present, *(-self._between(axis, low, high) for low, high in (~values).spans())]
        if isinstance(values, Categories):
            places = [axis.places.setdefault(value, len(axis.places)) for value in sorted(values.listed)]
            listed = [self._between(axis, place - 1 if place else None, place) for place in places]
            return [axis.present, *([-one for one in listed] if values.inverted else [self.any(listed)])]
        is_false = self._at_most(axis, 0)
        return [axis.present, TRUE if False in values else -is_false, TRUE if True in values else is_false]

    def _axis(self, name: str) -> _Axis:
        if name not in self._axes:
            possible = self.domain.get(name)
            self._axes[name] = _Axis(self._new_variable() if possible is None or possible.missing else TRUE)
            if possible is not None:
                self.forbid([-self.holds(Condition(name, possible))])
        return self._axes[name]

    def _between(self, axis: _Axis, low: float | None, high: float | None) -> int:
        if low is None:
            return TRUE if high is None else self._at_most(axis, high)
        above = -self._at_most(axis, low)
        return above if high is None else self.all([above, self._at_most(axis, high)])

    def _at_most(self, axis: _Axis, cut: float) -> int:
        at = bisect_left(axis.cuts, cut)
        if axis.cuts[at : at + 1] != [cut]:
            variable = self._new_variable()
            if at:
                self.forbid([axis.at_most[at - 1], -variable])
            if at < len(axis.cuts):
                self.forbid([variable, -axis.at_most[at]])
            axis.cuts.insert(at, cut)
            axis.at_most.insert(at, variable)
        return axis.at_most[at]


class Solution:
    """Whether each literal holds. A variable that is in no clause is false."""

    def __init__(self, signed: Sequence[int]) -> None:
        self._signed = signed

    def __getitem__(self, literal: int) -> bool:
        variable = abs(literal)
        return (variable <= len(self._signed) and self._signed[variable - 1] > 0) == (literal > 0)


def _natural(feature: Feature) -> ValueSet:
    return feature.values_of(feature.levels) if feature.levels else feature.all_values.with_missing(False)
