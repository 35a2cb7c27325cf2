"""The best policy as a list of its decisions."""

from typing import NamedTuple

from treec.analysis.numbers import Number
from treec.analysis.rollback import Rollback
from treec.analysis.scenario import Point

MAX_LISTED_PATHS = 200
"""With more paths than this, a decision in a shared subtree is listed once, and not once for each way to it."""
MAX_TRAIL = 12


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
    counts, found, visited = decisions_below(rollback), [], set()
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


def decisions_below(rollback: Rollback) -> dict[Point, int]:
    """How many paths lead from each point to a decision, as far as that needs counting."""
    counts: dict[Point, int] = {}
    for point in rollback.scenario.points:
        below = sum(counts[move.target] for move in rollback.followed(point))
        counts[point] = min(below + (point.step.kind == "decision"), MAX_LISTED_PATHS + 1)
    return counts
