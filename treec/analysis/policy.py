"""The best policy as a model, from what has been observed to what to do next.

Each event that comes before some decision is an optional input, which is missing until it has been observed.
"""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from treec.analysis.decisions import decisions_below
from treec.analysis.rollback import Rollback
from treec.analysis.scenario import MAX_POINTS, Point
from treec.ir import Branch, Condition, Feature, Leaf, Model, Node, Subtree, Tree, UnsupportedError, bottom_up

Seen = tuple[tuple[str, int], ...]
"""How often each event that can still recur has been observed."""
State = tuple[Point, Seen]


class Plan(NamedTuple):
    now: Leaf
    """What to do at once: no answer if it is only to wait, or if nothing is left to decide."""
    awaited: Feature | None = None
    outcomes: tuple[Branch, ...] = ()

    def subtree(self) -> Subtree:
        if self.awaited is None:
            return self.now
        unobserved = Condition(self.awaited.name, self.awaited.values_of((), missing=True))
        return Node((Branch(unobserved, self.now, self.now.line), *self.outcomes))


def policy_model(rollback: Rollback) -> Model:
    problem, states = rollback.scenario.problem, _states(rollback)
    inputs = _inputs([state for state in states if state[0].step.kind == "chance"])
    plans: dict[State, Plan] = {}
    subtrees: dict[State, Subtree] = {}
    for state, following in reversed(states.items()):
        point, step = state[0], state[0].step
        if step.kind == "decision":
            rest, choice = plans.get(following[0], Plan(Leaf(None))), rollback.best[point][0].label
            action = f"{choice}, then {rest.now.value}" if rest.now.value else choice
            plans[state] = rest._replace(now=Leaf(action, line=step.token.line))
        else:
            outcomes = [
                Branch(_observed(inputs[state], arm.label), subtrees.get(after, Leaf(None)), arm.token.line)
                for arm, after in zip(step.arms, following, strict=True)
            ]
            plans[state] = Plan(Leaf(None, line=step.token.line), inputs[state], tuple(outcomes))
        subtrees[state] = plans[state].subtree()
    root = subtrees.get((rollback.scenario.root, ()), Leaf(None))
    actions = sorted({str(leaf.value) for leaf in bottom_up(root) if isinstance(leaf, Leaf) and leaf.value})
    features = tuple(dict.fromkeys(inputs.values()))
    return Model(features, (Tree(root),), tuple(actions), name=problem.name, description=problem.description)


def _observed(feature: Feature, label: str) -> Condition:
    return Condition(feature.name, feature.values_of([label]), feature.unknown_values)


def _inputs(states: Collection[State]) -> dict[State, Feature]:
    """The input that each chance node is observed through. An event that recurs on a path is `Toss`, then `Toss 2`."""
    events = {point.step.name for point, _ in states}
    names: dict[State, str] = {}
    levels: dict[str, dict[str, None]] = {}
    for point, seen in states:
        times = dict(seen).get(point.step.name, 0)
        name = f"{point.step.name} {times + 1}" if times else point.step.name
        while times and name in events:
            name += "'"
        names[point, seen] = name
        levels.setdefault(name, {}).update(dict.fromkeys(move.label for move in point.moves))
    features = {name: Feature(name, "category", tuple(labels), closed=True) for name, labels in levels.items()}
    return {state: features[name] for state, name in names.items()}


def _states(rollback: Rollback) -> dict[State, list[State]]:
    """From the root down, the points with a decision still to come, each with the states that its moves lead to."""
    points, counts = rollback.scenario.points, decisions_below(rollback)
    bit = {name: 1 << at for at, name in enumerate(dict.fromkeys(point.step.name for point in points))}
    ahead: dict[Point, int] = {}
    for point in points:
        ahead[point] = bit[point.step.name] if point.step.kind == "chance" else 0
        for move in rollback.followed(point):
            ahead[point] |= ahead[move.target]
    arrivals: dict[Point, dict[Seen, None]] = {points[-1]: {(): None}}
    states: dict[State, list[State]] = {}
    for point in reversed(points):
        for seen in arrivals.pop(point, ()) if counts[point] else ():
            if len(states) > MAX_POINTS:
                raise UnsupportedError(f"the policy has more than {MAX_POINTS:,} nodes, which is the limit")
            after = sorted((Counter(dict(seen)) + Counter([point.step.name] * (point.step.kind == "chance"))).items())
            states[point, seen] = []
            for move in rollback.followed(point):
                kept = tuple(entry for entry in after if bit[entry[0]] & ahead[move.target])
                arrivals.setdefault(move.target, {})[kept] = None
                states[point, seen].append((move.target, kept))
    return states
