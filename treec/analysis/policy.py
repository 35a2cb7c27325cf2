"""The best policy: as a list of its decisions, and as a model from what has been observed to what to do next."""

from collections import Counter
from typing import NamedTuple

from treec.analysis.numbers import Number
from treec.analysis.rollback import Rollback
from treec.analysis.scenario import MAX_POINTS, Point
from treec.ir import Branch, Condition, Feature, Leaf, Model, Node, Subtree, Tree, UnsupportedError, validate

MAX_LISTED_PATHS = 200
"""With more paths than this, a decision in a shared subtree is listed once, and not once for each way to it."""
MAX_TRAIL = 12

Seen = tuple[tuple[str, int], ...]
"""How often each event that can still recur has been observed."""


class Decision(NamedTuple):
    after: tuple[str, ...]
    """The branches that lead to it. Of a very long path, only the last few, after `...`."""
    name: str
    best: tuple[str, ...]
    """More than one is a tie."""
    options: dict[str, Number]
    """Each option's value from here on, with its own cost but not those paid before."""


def extend(trail: tuple[str, ...], label: str) -> tuple[str, ...]:
    return (*trail, label) if len(trail) < MAX_TRAIL else ("...", *trail[2:], label)


def decisions(rollback: Rollback) -> list[Decision]:
    """Those that the policy can get to, in reading order."""
    counts, found, visited = _decisions_below(rollback), [], set()
    stack: list[tuple[Point, tuple[str, ...]]] = [(rollback.scenario.root, ())]
    once = counts[rollback.scenario.root] > MAX_LISTED_PATHS
    while stack:
        point, trail = stack.pop()
        if not counts[point] or (once and point in visited):
            continue
        visited.add(point)
        if point.step.kind == "decision":
            best = tuple(move.label for move in rollback.best[point])
            found.append(Decision(trail, point.step.name, best, {m.label: rollback.worth(m) for m in point.moves}))
        stack += [(m.target, extend(trail, m.label)) for m in reversed(rollback.followed(point)) if m.probability]
    return found


def first_choice(rollback: Rollback) -> str | None:
    """What to do at the first decision, unless that depends on how some chance before it turns out."""
    first, choices = {rollback.scenario.root}, set()
    for point in rollback.reached():
        if point in first and point.step.kind == "decision":
            choices.add(rollback.best[point][0].label)
        elif point in first:
            first.update(move.target for move in point.moves if move.probability)
    return choices.pop() if len(choices) == 1 else None


def _decisions_below(rollback: Rollback) -> dict[Point, int]:
    """How many paths lead from each point to a decision, as far as that needs counting."""
    counts: dict[Point, int] = {}
    for point in rollback.scenario.points:
        below = sum(counts[move.target] for move in rollback.followed(point))
        counts[point] = min(below + (point.step.kind == "decision"), MAX_LISTED_PATHS + 1)
    return counts


def policy_model(rollback: Rollback) -> Model:
    """Each event that comes before some decision is an optional input, which is missing until it has been observed."""
    problem, counts = rollback.scenario.problem, _decisions_below(rollback)
    states = _states(rollback, counts)
    events = {point.step.name for point in rollback.scenario.points if point.step.kind == "chance"}
    names, levels = {}, dict[str, dict[str, None]]()
    for point, seen in states:
        if point.step.kind == "chance":
            name = names[point, seen] = _input_name(point.step.name, dict(seen).get(point.step.name, 0), events)
            levels.setdefault(name, {}).update(dict.fromkeys(move.label for move in point.moves))
    features = {name: Feature(name, "category", tuple(labels), closed=True) for name, labels in levels.items()}
    # For each state: what to do at once, and the branches for what is observed next.
    plans: dict[tuple[Point, Seen], tuple[str | None, str | None, tuple[Branch, ...]]] = {}
    classes: set[str] = set()
    built: dict[tuple[Point, Seen], Subtree] = {}

    def subtree(state: tuple[Point, Seen], line: int | None) -> Subtree:
        if state not in plans:
            return Leaf(None, line=line)
        if state not in built:
            action, name, branches = plans[state]
            classes.update([action] if action else ())
            now = built[state] = Leaf(action, line=state[0].step.token.line)
            if name:
                waiting = Condition(name, features[name].values_of((), missing=True))
                built[state] = Node((Branch(waiting, now, now.line), *branches))
        return built[state]

    for (point, seen), following in reversed(states.items()):
        if point.step.kind == "decision":
            label = rollback.best[point][0].label
            action, name, branches = plans.get(following[0], (None, None, ()))
            plans[point, seen] = (f"{label}, then {action}" if action else label, name, branches)
            continue
        feature = features[names[point, seen]]
        plans[point, seen] = None, feature.name, tuple(
            Branch(_observed(feature, arm.label), subtree(state, arm.token.line), arm.token.line)
            for arm, state in zip(point.step.arms, following, strict=True)
        )  # fmt: skip
    trees = (Tree(subtree((rollback.scenario.root, ()), None)),)
    model = Model(
        tuple(features.values()), trees, tuple(sorted(classes)), None, problem.name, None, problem.description
    )
    return validate(model)


def _observed(feature: Feature, label: str) -> Condition:
    return Condition(feature.name, feature.values_of([label]), feature.unknown_values)


def _input_name(event: str, times: int, events: set[str]) -> str:
    """An event that recurs on a path is `Toss`, then `Toss 2`."""
    name = f"{event} {times + 1}" if times else event
    while times and name in events:
        name += "'"
    return name


def _states(rollback: Rollback, counts: dict[Point, int]) -> dict[tuple[Point, Seen], list[tuple[Point, Seen]]]:
    """From the root down, the points with a decision still to come, each with the states that its moves lead to."""
    points = rollback.scenario.points
    bit = {name: 1 << at for at, name in enumerate(dict.fromkeys(point.step.name for point in points))}
    ahead: dict[Point, int] = {}
    for point in points:
        ahead[point] = bit[point.step.name] if point.step.kind == "chance" else 0
        for move in rollback.followed(point):
            ahead[point] |= ahead[move.target]
    arrivals: dict[Point, dict[Seen, None]] = {points[-1]: {(): None}}
    states: dict[tuple[Point, Seen], list[tuple[Point, Seen]]] = {}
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
